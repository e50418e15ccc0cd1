import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { PACKAGE_ROOT } from "../../../infra/build/package-root.js";
import { run } from "../../../dev/harness/cli.ts";

const COMMITS = { "0.1.0": "35ec825", "0.2.0": "e6141c2", "0.3.0": "b66d834" };
export const RELEASES = Object.keys(COMMITS);

export const fixturePath = (version, name = "") => join(import.meta.dirname, version, name);
export const readFixture = (version, name) => readFileSync(fixturePath(version, name), "utf8");

const BUNDLE = `
const { bundleCli } = await import("./infra/build/cli-bundle.js");
await bundleCli("cli/main.ts", "dist/cli");`;

/** Builds the command of a release from this repository's history. */
export function buildRelease(version) {
  const folder = mkdtempSync(join(tmpdir(), "housekeeper-release-"));
  const archive = execFileSync("git", ["archive", COMMITS[version]], { cwd: PACKAGE_ROOT, maxBuffer: 2 ** 26 });
  execFileSync("tar", ["-x", "-C", folder], { input: archive });
  symlinkSync(join(PACKAGE_ROOT, "node_modules"), join(folder, "node_modules"));
  execFileSync(process.execPath, ["--input-type=module", "-e", BUNDLE], { cwd: folder });
  return {
    version,
    chart: join(folder, "infra/chart"),
    housekeeper: (args, options) => run(process.execPath, [join(folder, "dist/cli/housekeeper.js"), ...args], options),
    /** Imports one of that release's own source files. */
    load: (path) => import(pathToFileURL(join(folder, path)).href),
    remove: () => rmSync(folder, { recursive: true, force: true }),
  };
}
