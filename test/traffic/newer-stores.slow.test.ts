// The made-up histories again, in newer versions of Prometheus than the everyday tests use.
import { describe, expect, it } from "vitest";
import { twinHistories, TWINS, verdictsOnTwins } from "../support/traffic-twins.ts";
import { CASES, verdictsFrom, weeks } from "../support/traffic-weeks.ts";
import { flooring, standInFor, usePrometheus } from "../support/traffic.ts";

const verdict = (state, words) => ({ state, reason: expect.stringContaining(words) });

// 2.53 puts remarks among its warnings. In 3, a range leaves out its first moment.
describe.for([
  ["2.53", "trixie"],
  ["3", "sid"],
])("Prometheus %s", ([version, suite]) => {
  const prometheus = usePrometheus(() => [...weeks(), ...twinHistories()], suite);

  it("is that version", async () => {
    const { data } = await (await fetch(`${prometheus.url}/api/v1/status/buildinfo`)).json();
    expect(data.version.slice(0, version.length + 1)).toBe(`${version}.`);
  });

  it("judges weeks of history, directly and behind a front end that floors a range", async () => {
    const expected = CASES.map(([, state, words]) => verdict(state, words));
    expect(await verdictsFrom(prometheus.url)).toMatchObject(expected);
    expect(await verdictsFrom((await standInFor(prometheus, flooring)).url)).toMatchObject(expected);
  });

  it.for(TWINS.map((twins, index) => [twins[0], twins[1], twins[2], index]))(
    "%s: %s",
    async ([, state, words, index]) => {
      expect(await verdictsOnTwins(index, prometheus.url)).toMatchObject([verdict(state, words), { state: "quiet" }]);
    },
  );
});
