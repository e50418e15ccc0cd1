import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { PACKAGE_ROOT } from "../../../infra/build/package-root.js";
import { folderWith } from "../../../dev/harness/cli.ts";

const read = (path) => readFileSync(join(PACKAGE_ROOT, path), "utf8");
const importing = (module) => `import { thing } from "${module}";\nexport const used = thing;`;
const using = (expression) => `export const used = ${expression};`;

const LINT_FILES = [".oxlintrc.json", "dev/lint/layers.js", "dev/lint/commands.js", "package.json"];

const PURE = "pure-stages";
const DOWN = "imports-point-down";
const PLAN = "shared/engine/plan";

/** Each case is a folder, the source of a file in it, and the rules that the file breaks. */
const CASES = [
  ...["util", "api", "features", "openapi", "kubernetes/objects", "kubernetes/apply"].map((name) => [
    `shared/${name}`,
    importing("node:fs"),
    PURE,
  ]),
  ...["judge", "units", "sources", "drivers", "plan", "report"].map((name) => [
    `shared/engine/${name}`,
    importing("node:fs"),
    PURE,
  ]),
  ...[
    "node:fs/promises",
    "@kubernetes/client-node",
    "@aws-sdk/client-eks",
    "../observe/observe.ts",
    "../../kubernetes/client/client.ts",
  ].map((module) => [PLAN, importing(module), PURE]),
  ...[
    "process.env.HOME",
    "fetch('/')",
    "setTimeout(() => {})",
    "import('node:fs')",
    "Math.random()",
    "Date.now()",
    "new Date()",
    "Date()",
  ].map((code) => [PLAN, using(code), PURE]),
  ["shared/engine/observe", importing("../units/units.ts"), DOWN],
  ["shared/engine/execute", importing("../pass/pass.ts"), DOWN],
  ["shared/engine", importing("../aws/sdk.ts"), DOWN],
  ["shared/kubernetes/client", importing("../../api/names.ts"), DOWN],
  ["shared/aws", using("import('../../cli/main.ts')"), DOWN],
  ["infra/stack", 'export * from "../../cli/program.ts";', DOWN],
  ["cli", importing("../dev/demo/main.ts"), DOWN],
  ["dev/demo", importing("../../test/support/cli.ts"), DOWN],
  ["dev/bench", importing("../../test/support/cluster.ts"), DOWN],
  ["cli", importing("../shared/engine/plan/decide.ts"), "one-door"],
  ["cli", importing("../shared/engine/index.ts")],
  ["cli", using("`kubectl delete service ${name}`"), "quoted"],
  ["cli", using('"helm status " + name'), "quoted"],
  [PLAN, using("`it is held; \\`housekeeper why ${name}\\` says why`"), "quoted"],
  [PLAN, using("`\\`housekeeper cleanup\\` removes ${name}`")],
  [PLAN, importing("node:crypto")],
  [PLAN, 'import type { V1Pod } from "@kubernetes/client-node";\nexport type Used = V1Pod;'],
  [PLAN, 'import { type V1Pod } from "@kubernetes/client-node";\nexport type Used = V1Pod;', PURE],
  [PLAN, importing("../snapshot/snapshot.ts")],
  [PLAN, using("new Date(0)")],
  ["shared/engine/observe", importing("node:https")],
  ["cli", importing("../infra/catalog/index.ts")],
];

function sourcesIn(folder) {
  const files = readdirSync(join(PACKAGE_ROOT, folder), { recursive: true });
  return files.filter((file) => file.endsWith(".ts")).map((file) => join(folder, file));
}

describe("the layout", () => {
  it("is enforced by the linter", () => {
    const cwd = folderWith({
      ...Object.fromEntries(LINT_FILES.map((path) => [path, read(path)])),
      ...Object.fromEntries(CASES.map(([folder, source], index) => [`${folder}/case-${index}.ts`, source])),
    });
    const { stdout } = spawnSync(join(PACKAGE_ROOT, "node_modules/.bin/oxlint"), ["--format=json"], { cwd });
    const found = JSON.parse(stdout).diagnostics.filter(({ code }) => /^(layers|commands)\(/.test(code));
    const broken = (index) =>
      found
        .filter(({ filename }) => filename.endsWith(`/case-${index}.ts`))
        .map(({ code }) => code.slice(code.indexOf("(") + 1, -1));
    expect(CASES.map(([folder, source], index) => [folder, source, ...broken(index)])).toEqual(CASES);
  });

  it("has no two folders that import each other", () => {
    const imports = ["cli", "functions", "infra", "shared"]
      .flatMap(sourcesIn)
      .flatMap((file) =>
        [...read(file).matchAll(/(?:from |import\()"(\.[^"]+)"/g)].map(([, path]) => [
          dirname(file),
          dirname(join(dirname(file), path)),
        ]),
      );
    const known = new Set(imports.map((pair) => pair.join()));
    expect(imports.filter(([from, to]) => from !== to && known.has([to, from].join()))).toEqual([]);
  });

  it("has no file in shared/ that the functions do not import", () => {
    const reached = new Set(sourcesIn("functions"));
    for (const file of reached) {
      for (const [, path] of read(file).matchAll(/(?:from |import\()"(\.[^"]+)"/g))
        reached.add(join(dirname(file), path));
    }
    expect(sourcesIn("shared").filter((file) => !reached.has(file))).toEqual([]);
  });

  it("has no function or class in shared/ that only others use", () => {
    const words = [...sourcesIn("shared"), ...sourcesIn("functions")].flatMap((file) => read(file).match(/\w+/g));
    const counts = Map.groupBy(words, (word) => word);
    const declared = sourcesIn("shared").flatMap(
      (file) => read(file).match(/(?<=^export (async )?(function\*?|class) )\w+/gm) ?? [],
    );
    expect(declared.filter((name) => counts.get(name).length === 1)).toEqual([]);
  });

  it("has an engine that names no gateway, and not flagd", () => {
    const naming = ["shared/engine", "shared/features", "shared/reading"]
      .flatMap(sourcesIn)
      .filter((file) => /kusk|kong|apisix|traefik|envoy|flagd(?!\.ts)/i.test(read(file)));
    expect(naming).toEqual([]);
  });
});
