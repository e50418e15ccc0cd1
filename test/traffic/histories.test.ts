// Verdicts on weeks of history in a real Prometheus.
import { expect, it } from "vitest";
import { CASES, verdictsFrom, weeks } from "../support/traffic-weeks.ts";
import { flooring, standInFor, usePrometheus } from "../support/traffic.ts";

const prometheus = usePrometheus(weeks);
let verdicts;
const allVerdicts = () => (verdicts ??= verdictsFrom(prometheus.url));

it.for(CASES.map(([name, state, words], index) => [name, state, words, index]))(
  "%s: %s",
  async ([, state, words, index]) => {
    expect((await allVerdicts())[index]).toMatchObject({ state, window: "7d", reason: expect.stringContaining(words) });
  },
);

it("tells a gap from silence in the history, and shows the queries that decided", async () => {
  const { history, checks } = (await allVerdicts())[CASES.findIndex(([name]) => name === "the same gap with no sleep")];
  expect(history.map((count) => count ?? "?").join("")).toMatch(/^0{11,12}\?{4,6}0{11,12}$/);
  expect(checks).toEqual([
    { query: expect.stringContaining('cmd="info"'), result: expect.stringContaining("of 28 periods") },
  ]);
});

it("gives the same verdicts and histories behind a front end that floors a range to its step", async () => {
  const withoutQueries = (all) => all.map((traffic) => ({ ...traffic, checks: undefined }));
  const { url } = await standInFor(prometheus, flooring);
  expect(withoutQueries(await verdictsFrom(url))).toEqual(withoutQueries(await allVerdicts()));
});
