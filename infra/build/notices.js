import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";

export const NOTICES_FILE = "THIRD-PARTY-NOTICES.txt";

const PACKAGE_FOLDER = /^(.*node_modules\/(?:@[^/]+\/)?[^/]+)\//;
const LEGAL_FILE = /^(licen[cs]e|copying|notice)/i;

/**
 * The licences and notices of the packages that have code in a bundle.
 *
 * @param {import("esbuild").Metafile} metafile
 */
export function noticesOf({ outputs }) {
  const inputs = Object.values(outputs).flatMap((output) => Object.keys(output.inputs));
  const folders = new Set(inputs.flatMap((path) => PACKAGE_FOLDER.exec(path)?.[1] ?? []).map((path) => resolve(path)));
  const entries = [...folders].map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const texts = readdirSync(folder)
      .filter((file) => LEGAL_FILE.test(file))
      .map((file) => readFileSync(join(folder, file), "utf8").trim());
    return [`== ${name} ${version} (${license})`, ...texts].join("\n\n");
  });
  return `The code beside this file includes these packages.\n\n${[...new Set(entries)].toSorted().join("\n\n")}\n`;
}
