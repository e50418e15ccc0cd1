// Add-ons that call each other. Unused ones keep nothing alive, and nothing goes from under one that stays.
import { describe, expect, it } from "vitest";
import { pricesFrom } from "../../cli/operations/scan/cost.ts";
import { scanWith } from "../../cli/operations/scan/scan.ts";
import { emptyReader, overlayReader } from "../../cli/operations/files/overlay-reader.ts";
import { callerIn, mounting, redis, served, sleeper, sleepPolicy } from "../../dev/harness/add-ons.ts";
import { configMap, deployment, feature, MINUTE, namespaceOf } from "../../dev/harness/builders.ts";
import { keyOf, withMetadata } from "../../shared/kubernetes/objects/object.ts";
import { MemoryCluster } from "../support/memory-cluster.ts";
import { NOW, ownedBy, settingsOf } from "../support/snapshots.ts";
import { preview } from "../../shared/engine/index.ts";

const GRACE = 60 * MINUTE;
const POLICY = [
  settingsOf(),
  namespaceOf("shop", { env: "preview" }),
  sleepPolicy("all", "preview", { gracePeriod: "1h" }),
];
const calling = (name, callee) => redis("shop", name, { container: { args: ["--replicaof", callee, "6379"] } });
const last = redis("shop", "last");
const chain = [calling("first", "middle"), calling("middle", "last"), last];
const cycle = [calling("ping", "pong"), calling("pong", "ping")];
const holding = (workload) => {
  const [{ args, ...container }] = workload.spec.template.spec.containers;
  return deployment("shop", workload.metadata.name, { container: { ...container, args: args.slice(0, -2) } });
};
const objectsOf = (workloads, ...others) => [...workloads.flatMap((one) => served(one)), ...others];
const clusterOf = (...given) => new MemoryCluster([...POLICY, ...objectsOf(...given)]);
const namesAwake = (cluster) => cluster.awake().map((key) => key.split("/").at(-1));

async function scanOf(...given) {
  const reader = overlayReader(emptyReader(NOW), objectsOf(...given));
  const { candidates } = await scanWith(reader, { prices: pricesFrom([]), onProgress() {} });
  return Object.fromEntries(candidates.map((one) => [one.service.name, one]));
}
const statesOf = async (...given) => Object.values(await scanOf(...given)).map(({ state }) => state);

describe("unused add-ons", () => {
  const mounted = [redis("shop", "first", mounting("upstream")), last];
  it.for([
    ["a chain", chain],
    ["a cycle", cycle],
    ["a chain through the caller's own ConfigMap", mounted, configMap("shop", "upstream", { host: "last:6379" })],
  ])("in %s are idle, and sleep in one grace period", async ([, workloads, ...others]) => {
    expect(await statesOf(workloads, ...others)).toEqual(workloads.map(() => "idle"));
    const cluster = clusterOf(workloads, ...others);
    await cluster.wait(GRACE - MINUTE);
    expect(cluster.awake()).toHaveLength(workloads.length);
    await cluster.wait(MINUTE);
    expect([cluster.awake(), cluster.wakes]).toEqual([[], []]);
  });

  it.for([
    ["a chain", chain, "first"],
    ["a cycle", cycle, "ping"],
  ])("in %s all wake for one caller", async ([, workloads, name]) => {
    const cluster = clusterOf(workloads);
    await cluster.wait(GRACE);
    cluster.apply(callerIn("shop", name));
    await cluster.wait(2 * GRACE);
    expect(cluster.awake()).toEqual(workloads.map(keyOf).toSorted());
  });
});

describe("what an unused add-on calls", () => {
  it("waits for a later caller's grace period", async () => {
    const cluster = clusterOf([last]);
    await cluster.wait(GRACE / 2);
    for (const object of served(calling("first", "last"))) cluster.apply(object);
    await cluster.wait(GRACE / 2);
    expect([namesAwake(cluster), cluster.wakes]).toEqual([["first", "last"], []]);
    await cluster.wait(GRACE / 2);
    expect(cluster.awake()).toEqual([]);
  });

  it("is woken, and stays awake while the caller runs", async () => {
    const cluster = clusterOf([last]);
    await cluster.wait(GRACE);
    for (const object of served(calling("first", "last"))) cluster.apply(object);
    await cluster.pass();
    expect(namesAwake(cluster)).toEqual(["first", "last"]);
    await cluster.wait(GRACE);
    expect(cluster.awake()).toEqual([]);
  });

  it.for([
    ["a chain", [holding(chain[0]), ...chain.slice(1)], "last"],
    ["a cycle", [holding(cycle[0]), cycle[1]], "pong"],
  ])("stays in %s whose caller holds data, and scan promises no saving", async ([, workloads, name]) => {
    const cluster = clusterOf(workloads);
    await cluster.wait(2 * GRACE);
    expect([cluster.awake().length, cluster.wakes]).toEqual([workloads.length, []]);
    const { cautions, monthlySaving } = (await scanOf(workloads))[name];
    expect([cautions, monthlySaving]).toEqual([
      [expect.stringContaining("it stays awake, since it is a dependency of shop/")],
      0,
    ]);
  });

  it("is shown by scan with that caller", async () => {
    expect((await scanOf(chain)).last.unusedCallers).toMatchObject([{ kind: "Deployment", name: "middle" }]);
  });

  it("is used if the caller is marked keep", async () => {
    const kept = withMetadata(calling("first", "last"), { labels: { "housekeeper.dev/keep": "true" } });
    expect(await statesOf([kept, last])).toEqual(["idle", "used"]);
  });

  it("is used if its address is in a ConfigMap that several share", async () => {
    const sharing = ["first", "second"].map((name) => redis("shop", name, mounting("upstream")));
    const found = await scanOf([...sharing, last], configMap("shop", "upstream", { host: "last:6379" }));
    expect(found.last.state).toBe("used");
  });
});

describe("a caller that stays", () => {
  const top = holding(calling("top", "middle"));
  const asleep = async (...objects) => {
    const cluster = clusterOf([last]);
    await cluster.wait(GRACE);
    for (const object of objects) cluster.apply(object);
    return cluster;
  };

  it("has what its callee needs, also where that is an installed feature", async () => {
    const middle = served(calling("middle", "last"));
    const installed = feature("middle", { findCallers: true, resources: middle });
    const cluster = await asleep(...served(top), installed, ...middle.map((one) => ownedBy("middle", one)));
    await cluster.pass();
    expect(namesAwake(cluster)).toEqual(["last", "middle", "top"]);
  });

  it("wakes the rest of a cycle that it joins", async () => {
    const cluster = clusterOf([top, redis("shop", "middle"), calling("ping", "middle")]);
    await cluster.wait(GRACE);
    expect(namesAwake(cluster)).toEqual(["middle", "top"]);
    cluster.apply(calling("middle", "ping"));
    await cluster.wait(2 * GRACE);
    expect([namesAwake(cluster), cluster.wakes]).toEqual([["middle", "ping", "top"], ["Needed"]]);
  });

  it("may be a ConfigMap that would outlast the feature whose workload mounts it", async () => {
    const user = deployment("tools", "user", mounting("upstream"));
    const upstream = configMap("tools", "upstream", { host: "last.shop.svc" });
    const cluster = await asleep(feature("user", { resources: [user] }), ownedBy("user", user), upstream);
    await cluster.pass();
    expect(cluster.wakes).toEqual(["Needed"]);
  });

  it("may be an idle add-on that nothing covers, and scan says what the passes say", async () => {
    const outside = redis("other", "first", { container: { args: ["last.shop.svc:6379"] } });
    const found = await scanOf([outside, last], ...POLICY);
    expect([found.first.state, found.last.state]).toEqual(["idle", "used"]);
  });
});

describe("a preview of a chain", () => {
  const forecastFor = async (spec) => {
    const [first, soon] = [calling("first", "last"), { gracePeriod: "1h" }];
    const features = [sleeper(first, { ...soon, ...spec }), sleeper(last, soon)];
    const { report } = await preview(
      overlayReader(emptyReader(NOW), [settingsOf(), ...features, ...objectsOf([first, last])]),
    );
    const { thenHeld, proviso } = report.changes.find((change) => change.feature === "last");
    return thenHeld?.reason ?? proviso;
  };

  it.for([
    [{}, undefined],
    [{ gracePeriod: "7d" }, "DependentsRemain"],
    [{ traffic: {} }, "if first goes too"],
  ])("whose caller has %j says what the callee will wait for", async ([spec, expected]) => {
    expect(await forecastFor(spec)).toBe(expected);
  });
});
