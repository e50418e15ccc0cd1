import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { CLI } from "../../../dev/harness/cli.ts";
import { NOTICES_FILE } from "../../../infra/build/notices.js";
import { PACKAGE_ROOT } from "../../../infra/build/package-root.js";

it("the built command carries the licence of each package in it, and the lock file that is audited has them all", () => {
  const entries = readFileSync(join(dirname(CLI), NOTICES_FILE), "utf8")
    .split(/^== /m)
    .slice(1);
  const names = entries.map((entry) => entry.split(" ")[0]);
  expect(names).toEqual(expect.arrayContaining(["zod", "commander", "js-yaml", "@aws-sdk/client-eks"]));
  expect(
    entries
      .filter((entry) => !/\((MIT|ISC|Apache-2.0|BSD-\d-Clause|0BSD|BlueOak-1.0.0|Python-2.0)\)/.test(entry))
      .map((entry) => entry.split("\n")[0]),
  ).toEqual([]);
  expect(entries[names.indexOf("zod")]).toContain("Permission is hereby granted");
  const locked = Object.keys(JSON.parse(readFileSync(join(PACKAGE_ROOT, "package-lock.json"), "utf8")).packages);
  expect(names.filter((name) => !locked.some((folder) => folder.endsWith(`node_modules/${name}`)))).toEqual([]);
});
