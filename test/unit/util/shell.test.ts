import { execFileSync } from "node:child_process";
import * as fc from "fast-check";
import { expect, it } from "vitest";
import { wrapCommand } from "../../../cli/output/wrap.ts";
import { nextStep } from "../../../shared/util/shell.ts";

const command = (...words) => nextStep(...words).line;
const readBy = (shell, words) =>
  execFileSync(shell, ["-c", command("printf", String.raw`%s\0`, ...words)], { encoding: "utf8" })
    .split("\0")
    .slice(0, -1);

const PRINTABLE = [
  "",
  "cache; echo SECOND",
  "$(echo a)",
  "it's",
  '"',
  "\\",
  "*",
  "~",
  "#a",
  "{a,b}",
  "a|b",
  "=ls",
  "é",
];

it("leaves ordinary words as they are", () => {
  expect(command("kubectl", "--selector", "owner=helm,name=a", "shop/cache")).toBe(
    "kubectl --selector owner=helm,name=a shop/cache",
  );
});

it("sh reads back each printable word", () => {
  expect(readBy("sh", PRINTABLE)).toEqual(PRINTABLE);
});

it("bash reads back any word, from one printable line with no backtick", async () => {
  const random = await fc.sample(fc.string({ unit: "binary-ascii" }), { numRuns: 500, seed: 1 });
  const words = [...PRINTABLE, "`echo a`", "a\n'b", "\u202Eé1", ...random.filter((word) => !word.includes("\0"))];
  expect(readBy("bash", words)).toEqual(words);
  expect(command(...words)).not.toMatch(/[\p{Cc}\p{Cf}`]/u);
});

it("a command that is wrapped to fit a terminal still has the same words", () => {
  const words = ["--name", "it's a --long name", "-n", "a > b", "--last"];
  const lines = wrapCommand(command("printf", "%s,", ...words), 10);
  expect(lines).toHaveLength(4);
  expect(execFileSync("sh", ["-c", lines.join("\n")], { encoding: "utf8" })).toBe(`${words.join(",")},`);
});
