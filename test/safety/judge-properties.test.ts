// The judge, beside a model that knows only how to walk a graph.
import * as fc from "fast-check";
import { expect, it } from "vitest";
import { Graph } from "../../shared/engine/judge/graph.ts";
import { judge } from "../../shared/engine/judge/judge.ts";
import { modeOf } from "../../shared/engine/judge/mode.ts";
import { parseUnitKey } from "../../shared/api/unit-id.ts";
import { propertyRuns } from "../support/properties.ts";

const KEYS = ["a", "b", "c", "d", "SleepPolicy/p/n/e", "SleepPolicy/p/n/f", "SleepPolicy/p/n/g"];
const key = fc.constantFrom(...KEYS);
const rarely = (...values) => fc.constantFrom(undefined, undefined, undefined, undefined, undefined, ...values);
const worlds = fc.record({
  calls: fc.array(fc.tuple(key, key), { maxLength: 10 }),
  roots: fc.array(key, { maxLength: 1 }),
  unread: fc.array(key, { maxLength: 1 }),
  suspected: fc.array(key, { maxLength: 2 }),
  holdingData: fc.array(key, { maxLength: 1 }),
  traffic: fc.tuple(...KEYS.map(() => rarely("used", "unknown", "quiet"))),
});

function verdictsOn({ calls, roots, unread, suspected, holdingData, traffic }) {
  const nodes = KEYS.map((one) => ({
    id: parseUnitKey(one),
    key: one,
    feature: one,
    unusedReason: "Unused",
    dependsOn: [],
    isRunning: true,
    isWhole: true,
    isDue: true,
  }));
  const suspicion = { listed: [], count: 1, fingerprints: ["x"], message: "" };
  const edges = [
    ...calls.map(([from, to]) => ({ to, via: [from], why: "calls", isRunning: true })),
    ...roots.map((to) => ({ to, via: [], why: "rule" })),
    ...unread.map((to) => ({ to, via: [], why: "rule", doubt: "a list failed" })),
    ...suspected.map((to) => ({ to, via: [], why: "mayCall", suspicion })),
  ];
  const findings = [
    ...holdingData.map((unit) => ({ unit, hold: { says: "kept", reason: "HoldsData" } })),
    ...KEYS.map((unit, index) => {
      const says = traffic[index];
      return says === "quiet"
        ? { unit, rulesOut: ["mayCall"] }
        : { unit, hold: says && { says, reason: "RecentTraffic" } };
    }),
  ];
  return judge(new Graph(nodes, edges), findings, modeOf({}), { now: 0, passBeganAt: 0 });
}

function reachedFrom(starts, calls) {
  const reached = new Set(starts);
  for (const one of reached) for (const [from, to] of calls) if (from === one) reached.add(to);
  return reached;
}

it("stops exactly what nothing live, doubted or held can reach, callers first", async () => {
  const seen = new Set();
  await fc.assert(
    fc.asyncProperty(worlds, async (world) => {
      const { calls, roots, unread, suspected, holdingData, traffic } = world;
      const isHeld = (one, index) => (traffic[index] ? traffic[index] !== "quiet" : suspected.includes(one));
      const [needed, doubted, held] = [roots, unread, [...holdingData, ...KEYS.filter(isHeld)]].map((starts) =>
        reachedFrom(starts, calls),
      );
      for (const [unit, { demand, want, after, together, holds }] of verdictsOn(world)) {
        expect(demand).toBe(needed.has(unit) ? "Needed" : doubted.has(unit) ? "Unknown" : "Unused");
        expect(want).toBe(needed.has(unit) ? "up" : doubted.has(unit) || held.has(unit) ? "leave" : "down");
        expect(holds.length > 0).toBe(want === "leave");
        seen.add(want);
        if (want !== "down") continue;
        const callers = new Set(calls.flatMap(([from, to]) => (to === unit && from !== unit ? from : [])));
        const inCycle = callers.intersection(reachedFrom([unit], calls));
        expect([new Set(after), new Set(together)]).toEqual([callers.difference(inCycle), inCycle]);
        if (inCycle.size > 0) seen.add("cycle");
      }
    }),
    propertyRuns(5000),
  );
  expect([...seen].toSorted()).toEqual(["cycle", "down", "leave", "up"]);
});

it("follows a chain of any length", () => {
  const keys = Array.from({ length: 30_000 }, (_, index) => `unit-${index}`);
  const nodes = keys.map((one) => ({ id: {}, key: one, feature: one, unusedReason: "Unused", dependsOn: [] }));
  const edges = keys.map((to, index) => ({ to, via: keys.slice(Math.max(index - 1, 0), index), why: "calls" }));
  expect(judge(new Graph(nodes, edges.toReversed()), [], modeOf({}), {}).get(keys.at(-1)).demand).toBe("Needed");
});
