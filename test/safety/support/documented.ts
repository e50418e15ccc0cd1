import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { PACKAGE_ROOT } from "../../../infra/build/package-root.js";

/** Holds the manual to the truth: the row of a table that begins with `label` has `count` in its next cell. */
export function expectDocumented(label, count) {
  const rows = readFileSync(join(PACKAGE_ROOT, "docs/safety.md"), "utf8")
    .split("\n")
    .map((line) => line.split("|").map((cell) => cell.trim()));
  expect(rows.find(([, first]) => first === label)?.[2], `docs/safety.md on "${label}"`).toBe(String(count));
}
