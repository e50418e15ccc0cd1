import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createProgram } from "../../../cli/program.ts";
import { PACKAGE_ROOT } from "../../../infra/build/package-root.js";

export const PAGES = [
  "README.md",
  ...readdirSync(join(PACKAGE_ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

export const textOf = (path) => readFileSync(join(PACKAGE_ROOT, path), "utf8");

export function blocksOf(page, language) {
  return [...textOf(page).matchAll(/^```(\w*)\n(.*?)^```$/gms)]
    .filter(([, name]) => name === language)
    .map(([, , body]) => body);
}

/** The `housekeeper` and `kubectl` lines of a page's shell blocks. */
export function commandsOf(page) {
  const lines = blocksOf(page, "sh").flatMap((block) => block.split("\n"));
  return lines.filter((line) => /^(housekeeper|kubectl) /.test(line)).map((line) => line.replace(/\s+#.*/, ""));
}

const withSubcommands = (command) => [command, ...command.commands.flatMap(withSubcommands)];

/** Throws if the command line would be refused. Nothing is run. */
export async function parseCommandLine(line) {
  const program = await createProgram();
  for (const command of withSubcommands(program)) command.action(() => {}).configureOutput({ writeErr: () => {} });
  program.parse(line.replace(/ > .*/, "").split(" ").slice(1), { from: "user" });
}
