// Finds the commands that Housekeeper prints, and those that the tests follow.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { transform } from "esbuild";
import { parseAst } from "vitest/node";
import { PACKAGE_ROOT } from "../../../infra/build/package-root.js";
import { commandsIn } from "../../support/terminal.ts";
import { CHART } from "../helm/pod.ts";

/** Each command in the source. A word that is not known until it is printed is `?`, and a list of them `...`. */
export async function commandsInSource() {
  const files = ["cli", "shared", "functions", "infra"].flatMap((folder) =>
    readdirSync(join(PACKAGE_ROOT, folder), { recursive: true })
      .filter((file) => file.endsWith(".ts"))
      .map((file) => join(PACKAGE_ROOT, folder, file)),
  );
  const ofChart = ["monitoring/alerts.yaml", "templates/NOTES.txt"].map((file) =>
    readFileSync(join(CHART, file), "utf8"),
  );
  const found = new Set(commandsIn(ofChart.join("\n").replaceAll(/\{\{.*?\}\}/g, "?")));
  const visit = (node) => {
    const text = node.type === "TemplateElement" ? node.value.cooked : node.type === "Literal" && node.value;
    if (typeof text === "string") for (const line of commandsIn(text)) found.add(line);
    if (node.type === "CallExpression" && /^(nextStep|fleetCommand)$/.test(node.callee.name)) {
      const words = node.arguments.map(({ type, value = "?" }) => (type === "SpreadElement" ? "..." : value));
      const [, subcommand, ...rest] = words;
      found.add(
        (node.callee.name === "fleetCommand" ? ["housekeeper fleet", subcommand, "--fleet ?", ...rest] : words).join(
          " ",
        ),
      );
    }
    for (const child of Object.values(node).flat()) if (child && typeof child === "object") visit(child);
  };
  for (const file of files) visit(parseAst((await transform(readFileSync(file, "utf8"), { loader: "ts" })).code));
  return [...found].filter((line) => /^(housekeeper|kubectl|aws) /.test(line)).toSorted();
}

/** Each step that a test gives to a terminal's `follow` by name. */
export function stepsFollowed() {
  const folder = join(PACKAGE_ROOT, "test", "e2e");
  const tests = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith(".test.ts"));
  const source = tests.map((file) => readFileSync(join(folder, file), "utf8")).join("\n");
  return [...source.matchAll(/\bfollow\(\s*"([^"]+)"/g)].map(([, step]) => step);
}
