import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PACKAGE_ROOT } from "../../../infra/build/package-root.js";
import { folder } from "./support.ts";

/** The limits that the project's lint configuration finds broken by one file. */
function breaches(path, source) {
  const project = folder({
    ".oxlintrc.json": readFileSync(join(PACKAGE_ROOT, ".oxlintrc.json"), "utf8"),
    [path]: source,
  });
  const { stdout } = spawnSync(join(PACKAGE_ROOT, "node_modules/.bin/oxlint"), ["--format=json"], {
    cwd: project,
    encoding: "utf8",
  });
  return JSON.parse(stdout)
    .diagnostics.map(({ code }) => code)
    .filter((code) => /no-restricted|node-protocol/.test(code));
}

const importing = (module) => `import { thing } from "${module}";\nexport const used = thing;`;

test.for(["model", "openapi", "demand", "render", "plan", "report"])("shared/%s is held to be pure", (stage) => {
  expect(breaches(`shared/${stage}/file.ts`, importing("node:fs"))).toEqual(["eslint(no-restricted-imports)"]);
});

test.for([
  "fs",
  "node:fs/promises",
  "@kubernetes/client-node/dist/config.js",
  "@aws-sdk/client-eks",
  "@aws-lambda-powertools/logger",
  ...["kubernetes", "aws", "observe", "execute", "reconcile", "admin"].map((name) => `../../${name}/file.ts`),
  "../../../cli/main.ts",
])("a pure stage may not import %s", (module) => {
  expect(breaches("shared/plan/nested/file.ts", importing(module))).toHaveLength(1);
});

test.for(["process.env.HOME", "fetch('/')", "setTimeout(() => {})", "Date.now()", "import('node:fs')"])(
  "a pure stage may not use %s",
  (expression) => {
    expect(breaches("shared/plan/file.ts", `export const used = ${expression};`)).toHaveLength(1);
  },
);

test.for(["cli", "functions", "infra", "test"])("nothing in shared may import from %s", (outer) => {
  expect(breaches("shared/observe/file.ts", importing(`../../${outer}/file.ts`))).toHaveLength(1);
});

test.for([
  ["shared/plan/file.ts", "node:crypto"],
  ["shared/plan/file.ts", "../model/names.ts"],
  ["shared/observe/file.ts", "node:https"],
  ["cli/main.ts", "../shared/kubernetes/client.ts"],
])("%s may import %s", ([path, module]) => {
  expect(breaches(path, importing(module))).toEqual([]);
});
