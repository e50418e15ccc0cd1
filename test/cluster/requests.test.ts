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
import { useCluster } from "../support/cluster.ts";

const cluster = useCluster({ controllers: false, kusk: false });

async function idleRequests(count, neededCount) {
  const names = Array.from({ length: count }, (_, index) => `f${index}`);
  const account = (name) => ({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace: cluster.ns } });
  const objects = (name) => [
    account(name),
    configMap(cluster.ns, name),
    service(cluster.ns, name),
    deployment(cluster.ns, name),
  ];
  await cluster.install({ features: names.map((name) => featureOf(name, objects(name))) });
  await cluster.apply(demandFor(cluster.ns, ...names.slice(0, neededCount)));
  await cluster.pass();
  cluster.proxy.requests.length = 0;
  expect(await cluster.pass()).toMatchObject({ changes: [], problems: [] });
  return cluster.proxy.requests.map(({ method }) => method);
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
    await cluster.install({ features: [featureOf("a", [])] });
    const indexes = Array.from({ length: 120 }, (_, index) => index);
    await mapInParallel(indexes, (index) =>
      cluster.apply(definitionMap(cluster.ns, `d${index}`, definition({ "x-a": true }))),
    );
    const [feature] = (await cluster.pass({ dryRun: true })).features;
    expect([feature.neededByCount, feature.neededBy.length]).toEqual([120, 20]);
    expect(cluster.proxy.requests.some(({ query }) => query.has("continue"))).toBe(true);
  });
});
