// Finds the commands that Housekeeper prints, in an output and in the source.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { transform } from "esbuild";
import { parseAst } from "vitest/node";
import { PACKAGE_ROOT } from "../../../infra/build/package-root.js";

/** The commands in an output: between backticks, or to the end of a line. */
export function commandsIn(text) {
  const found = text.matchAll(/`((?:housekeeper|kubectl) [^`]+)`|(?:^ *|: )((?:housekeeper|kubectl) [^`\n]+)$/gm);
  return [...found].map(([, inline, whole]) => inline ?? whole);
}

/** Each command in the source. A word that is not known until it is printed is `?`, and a list of them `...`. */
export async function commandsInSource() {
  const files = ["cli", "shared", "functions", "infra"].flatMap((folder) =>
    readdirSync(join(PACKAGE_ROOT, folder), { recursive: true })
      .filter((file) => file.endsWith(".ts"))
      .map((file) => join(PACKAGE_ROOT, folder, file)),
  );
  const found = new Set();
  const visit = (node) => {
    const text = node.type === "TemplateElement" ? node.value.cooked : node.type === "Literal" && node.value;
    if (typeof text === "string") for (const line of commandsIn(text)) found.add(line);
    if (node.type === "CallExpression" && /^(inlineCommand|fleetCommand|command)$/.test(node.callee.name)) {
      const words = node.arguments.map(({ type, value = "?" }) => (type === "SpreadElement" ? "..." : value));
      const [, subcommand, ...rest] = words;
      found.add(
        (node.callee.name === "fleetCommand" ? ["housekeeper fleet", subcommand, "--fleet ?", ...rest] : words).join(
          " ",
        ),
      );
    }
    // A next step that stands alone.
    if (node.type === "Property" && node.key.name === "words" && node.value.elements)
      found.add(
        node.value.elements.map(({ type, value = "?" }) => (type === "SpreadElement" ? "..." : value)).join(" "),
      );
    for (const child of Object.values(node).flat()) if (child && typeof child === "object") visit(child);
  };
  for (const file of files) visit(parseAst((await transform(readFileSync(file, "utf8"), { loader: "ts" })).code));
  return [...found].filter((line) => /^(housekeeper|kubectl) /.test(line)).toSorted();
}
