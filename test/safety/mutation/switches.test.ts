import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { PACKAGE_ROOT } from "../../../infra/build/package-root.js";
import { SWITCHES } from "./switches.ts";

it("has switches that each still fit one place in the source", () => {
  const switches = Object.values(SWITCHES).flat();
  const fits = ({ file, from }) => readFileSync(join(PACKAGE_ROOT, "shared", file), "utf8").split(from).length === 2;
  expect(switches.filter((one) => !fits(one))).toEqual([]);
});
