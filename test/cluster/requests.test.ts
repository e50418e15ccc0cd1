import { describe, expect, it } from "vitest";
import { mapInParallel } from "../../shared/util/parallel.ts";
import {
  configMap,
  definition,
  definitionMap,
  demandFor,
  deployment,
  featureOf,
  service,
} from "../support/builders.ts";
import { useWorld } from "../support/world.ts";

const world = useWorld({ controllers: false, kusk: false });

async function idleRequests(count, neededCount) {
  const names = Array.from({ length: count }, (_, index) => `f${index}`);
  const account = (name) => ({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace: world.ns } });
  const objects = (name) => [
    account(name),
    configMap(world.ns, name),
    service(world.ns, name),
    deployment(world.ns, name),
  ];
  await world.install({ features: names.map((name) => featureOf(name, objects(name))) });
  await world.apply(demandFor(world.ns, ...names.slice(0, neededCount)));
  await world.pass();
  world.proxy.requests.length = 0;
  expect(await world.pass()).toMatchObject({ changes: [], problems: [] });
  return world.proxy.requests.map(({ method }) => method);
}

describe("a pass with nothing to do", () => {
  it("only reads, and as often for 200 objects as for 4", async () => {
    const few = await idleRequests(1, 1);
    expect(await idleRequests(50, 50)).toEqual(few);
    expect(few.length).toBeLessThanOrEqual(25);
    expect(new Set(few)).toEqual(new Set(["GET"]));
  });

  it("stays within 25 requests when half of the features are not installed", async () => {
    expect((await idleRequests(20, 10)).length).toBeLessThanOrEqual(25);
  });

  it("reads many definitions in pages, and misses none", async () => {
    await world.install({ features: [featureOf("a", [])] });
    const indexes = Array.from({ length: 120 }, (_, index) => index);
    await mapInParallel(indexes, (index) =>
      world.apply(definitionMap(world.ns, `d${index}`, definition({ "x-a": true }))),
    );
    const [feature] = (await world.pass({ dryRun: true })).features;
    expect([feature.neededByCount, feature.neededBy.length]).toEqual([120, 20]);
    expect(world.proxy.requests.some(({ query }) => query.has("continue"))).toBe(true);
  });
});
