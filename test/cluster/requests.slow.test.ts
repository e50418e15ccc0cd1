import { describe, expect, it } from "vitest";
import { mapInParallel } from "../../shared/util/collections.ts";
import {
  configMap,
  crdOf,
  custom,
  definition,
  definitionMap,
  demandFor,
  deployment,
  featureOf,
  service,
  changes,
  demands,
} from "../../dev/harness/builders.ts";
import { eventually, useCluster } from "../support/cluster.ts";
import { RECORD, isDelete, listsDefinitions, scenesIn } from "../safety/support/scenes.ts";
import { SourceCache } from "../../shared/reading/source-cache.ts";
import { onFirst } from "../../dev/harness/proxy.ts";

const cluster = useCluster({ kusk: false });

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

describe("a pass beside many definitions", () => {
  const padded = (index, extensions = {}) =>
    definitionMap(cluster.ns, `d${index}`, definition({ description: "x".repeat(20_000), ...extensions }));
  const wholeLists = () =>
    cluster.proxy.requests.filter((request) => listsDefinitions(request) && !request.accept.includes("Metadata"));

  async function warmCache() {
    await cluster.install({ features: [featureOf("a", [service(cluster.ns, "a")])] });
    await mapInParallel(Array(40).keys(), (index) => cluster.apply(padded(index)));
    const sourceCache = new SourceCache();
    await cluster.pass({ sourceCache });
    return sourceCache;
  }

  it("reads them once and gzipped, and then only the one that changed", async () => {
    const sourceCache = await warmCache();
    expect(wholeLists().map(({ answerBytes }) => answerBytes < 100_000)).toEqual([true]);
    await cluster.apply(padded(7, { "x-a": true }));
    cluster.proxy.requests.length = 0;
    expect(changes(await cluster.pass({ sourceCache }))).toEqual(["create done Needed Service/a"]);
    expect(wholeLists()).toEqual([]);
  });

  it("takes the fresher one if it changes between the list and its own read", async () => {
    const sourceCache = await warmCache();
    await cluster.apply(padded(7, { summary: "edited" }));
    cluster.proxy.requests.length = 0;
    cluster.proxy.intercept = onFirst(
      ({ query }) => query.get("fieldSelector") === "metadata.name=d7",
      () => cluster.apply(padded(7, { "x-a": true })).then(() => undefined),
    );
    expect(demands(await cluster.pass({ sourceCache, dryRun: true }))).toEqual({ a: "Needed" });
    expect(wholeLists()).toEqual([]);
  });
});

// A default changes what is read of an object, and leaves the object's version as it is.
it.for([
  ["before its list of versions", "Gadget", 32, (request) => request.accept.includes("Metadata")],
  ["between that and a whole list", "Widget", 0, (request) => !request.accept.includes("Metadata")],
])("a warm pass sees demand in a default that a CRD gets %s", async ([, kind, maxChanged, isMoment]) => {
  const plural = `${kind.toLowerCase()}s`;
  const crdWith = (on) => crdOf(kind, plural, { type: "object", properties: { on: { type: "boolean", ...on } } });
  const asker = custom(kind, cluster.ns, "asker");
  const neededWhen = [{ object: { apiVersion: asker.apiVersion, kind, path: "spec.on" } }];
  await cluster.addCrds(crdWith({}));
  await cluster.install({ features: [featureOf("a", [], { neededWhen })] });
  await cluster.apply(asker);
  const warm = { sourceCache: new SourceCache(0, maxChanged), dryRun: true };
  expect(demands(await cluster.pass(warm))).toEqual({ a: "Unused" });

  await cluster.apply(custom(kind, cluster.ns, "other", { on: false }));
  cluster.proxy.intercept = onFirst(
    (request) => request.path.endsWith(`/v1/${plural}`) && isMoment(request),
    async () => {
      await cluster.apply(crdWith({ default: true }));
      await eventually(async () => (await cluster.get(asker)).spec.on).toBe(true);
    },
  );
  expect(demands(await cluster.pass(warm))).toEqual({ a: "Needed" });
});

describe("a dormant feature", () => {
  const looksForIt = async (options = {}) => {
    cluster.proxy.requests.length = 0;
    await cluster.pass(options);
    return cluster.proxy.requests.some(({ path }) => path.includes(`${cluster.ns}/services`));
  };

  it("is looked for by its first pass, a preview, a cleanup and a pass with no record, and by no other", async () => {
    await cluster.install({ features: [featureOf("a", [service(cluster.ns, "a")])] });
    expect([await looksForIt(), await looksForIt()]).toEqual([true, false]);
    expect([await looksForIt({ dryRun: true }), await looksForIt({ cleanup: {} })]).toEqual([true, true]);
    await cluster.remove(RECORD);
    expect([await looksForIt(), await looksForIt()]).toEqual([true, false]);
  });

  it("holds its dependency with an object that someone else has made since", async () => {
    const { running, plain, makeDue, standing, serviceOf } = scenesIn(cluster);
    const other = await cluster.freshNamespace();
    await running(["base"]);
    await cluster.install({ features: [plain("a", { dependsOn: ["base"], resources: [service(other, "a")] })] });
    await makeDue("base");
    await cluster.apply(service(other, "a"));
    await cluster.pass();
    expect(await standing()).toEqual(["base"]);
    await cluster.remove(service(other, "a"));
    await cluster.pass();
    expect(await cluster.exists(serviceOf("base"))).toBe(false);
  });
});

it("many deletes read each namespace a few times, and stop for demand that returns between batches", async () => {
  const homes = await mapInParallel(Array(60).keys(), () => cluster.freshNamespace());
  const objectsIn = (home) => ["a", "b", "c", "d"].map((name) => configMap(home, name));
  await cluster.install({
    features: homes.map((home) => featureOf(home, objectsIn(home))),
    settings: { gracePeriod: "0s", maxRemovals: 99 },
  });
  const demand = (...names) =>
    definitionMap(cluster.ns, "all", definition(Object.fromEntries(names.map((name) => [`x-${name}`, true]))));
  await cluster.apply(demand(...homes));
  await cluster.pass();
  const last = homes.toSorted().at(-1);
  const uid = await cluster.uid(objectsIn(last)[0]);

  await cluster.apply(demand());
  cluster.proxy.requests.length = 0;
  cluster.proxy.intercept = onFirst(isDelete, () => cluster.apply(demand(last)).then(() => undefined));
  const report = await cluster.pass();
  expect([report.problems, report.changes.filter(({ action }) => action === "delete").length]).toEqual([[], 236]);
  expect(await cluster.uid(objectsIn(last)[0])).toBe(uid);
  expect((await cluster.record()).places.map(({ namespace }) => namespace)).toEqual([last]);
  const lists = cluster.proxy.requests.filter(({ query }) => query.get("labelSelector") === "housekeeper.dev/feature");
  expect(lists.length).toBeLessThan(5 * homes.length);
});
