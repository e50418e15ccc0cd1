import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { patchBetween } from "../../../cli/operations/adoption/differences.ts";
import { diffOfValues } from "../../../cli/operations/inspect/diff.ts";
import { applyPatch } from "../../../shared/kubernetes/apply/patch.ts";
import { formatDuration, parseDuration } from "../../../shared/util/duration.ts";

describe("a patch", () => {
  const base = {
    map: { a: 1, b: 2 },
    args: ["x"],
    named: [
      { name: "a", v: 1 },
      { name: "b", v: 2 },
    ],
  };

  it.each([
    [{ map: { a: null, c: 3 } }, { map: { b: 2, c: 3 } }],
    [{ map: { a: { $patch: "delete" } } }, { map: { b: 2 } }],
    [{ map: { $patch: "replace", c: 3 } }, { map: { c: 3 } }],
    [{ args: ["y"] }, { args: ["y"] }],
    [{ named: [] }, { named: [] }],
    [
      { named: [{ name: "b", w: 1 }, { name: "c" }] },
      { named: [{ name: "a", v: 1 }, { name: "b", v: 2, w: 1 }, { name: "c" }] },
    ],
    [{ named: [{ name: "a", $patch: "delete" }] }, { named: [{ name: "b", v: 2 }] }],
    [{ named: [{ $patch: "replace" }, { name: "b" }] }, { named: [{ name: "b" }] }],
  ])("%j", (patch, changed) => expect(applyPatch(base, patch)).toEqual({ ...base, ...changed }));

  it("made from a difference turns the one into the other, order included", async () => {
    const { map } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom(0, "", "x", false),
        tie("map"),
        fc.array(tie("item"), { maxLength: 3 }),
        fc.array(fc.nat(2), { maxLength: 2 }),
      ),
      map: fc.dictionary(fc.constantFrom("a", "b", "constructor"), tie("value"), { noNullPrototype: true }),
      item: fc.tuple(fc.constantFrom("p", "q", "r"), tie("map")).map(([name, rest]) => ({ name, ...rest })),
    }));
    const property = fc.property(map, map, (from, to) => {
      expect(applyPatch(from, patchBetween(from, to) ?? {})).toEqual(to);
    });
    await fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});

describe("a diff", () => {
  it.each([
    { env: [{ name: "API_TOKEN", value: "hunter2" }] },
    { data: { clientSecret: "hunter2" } },
    { args: ["--password=hunter2"] },
    { args: ["--api-key", "hunter2"] },
    { url: "postgres://user:hunter2@db/x" },
    { args: ['[{"authHeader":"Bearer hunter2"}]'] },
    { data: { file: "line\nhunter2" } },
    { data: { "a.json": '{"openapi":"3.0.0","hunter2":1}' } },
  ])("does not show the value in %j", (value) => {
    const diff = diffOfValues({}, value);
    expect(diff).toHaveLength(1);
    expect(JSON.stringify(diff)).not.toContain("hunter2");
  });
});

describe("a duration", () => {
  it.each([
    ["0", 0],
    ["1h30m", 5_400_000],
    ["1.5s", 1500],
    ["300ms", 300],
    ["1d12h", 129_600_000],
    ...["", "15", "-1m", "1w", "1 m", "9999999h"].map((text) => [text, undefined]),
  ])("%j is read as Go reads it, with days", (text, ms) => expect(parseDuration(text)).toBe(ms));

  it.each([
    [0, "0s"],
    [-5, "0s"],
    [899_000, "14m59s"],
    [900_000, "15m"],
    [3_725_000, "1h2m"],
  ])("%i ms is shown as %s", (ms, text) => expect(formatDuration(ms)).toBe(text));
});
