// Rule 13: what would hold a sleep ends it. The passes run with the functions' own rights.
import { beforeEach, describe, expect, it } from "vitest";
import { callerIn, fromSecret, redis, served, sleeper, withVariables } from "../../dev/harness/add-ons.ts";
import {
  changes,
  configMap,
  crdOf,
  custom,
  deployment,
  feature,
  MINUTE,
  namespaceOf,
  reasons,
  service,
} from "../../dev/harness/builders.ts";
import { status } from "../../dev/harness/proxy.ts";
import { eventually, useCluster } from "../support/cluster.ts";
import { cacheIn, previewsIn } from "../support/previews.ts";
import { addUnlistableKind } from "../support/unlistable.ts";
import { scenesIn } from "./support/scenes.ts";

const cluster = useCluster({ kusk: false, audit: false });
const { answering, mend } = scenesIn(cluster);
const { asleep, counts } = previewsIn(cluster);
const KEEP = { metadata: { labels: { "housekeeper.dev/keep": "true" } } };
const woken = (reason) => [`wake done ${reason} Deployment/cache`, "mark done Unused Deployment/cache"];
const pass = async () => changes(await cluster.pass());
const count = async (workload = cache) => (await cluster.get(workload)).spec.replicas;
const hiding = (version = "1") => withVariables(team, "app", { REDIS_URL: fromSecret("app", "url"), version });
let cache, team;

async function sleeping(spec = {}, ...features) {
  await cluster.apply(...served(cache));
  await cluster.install({ features: [sleeper(cache, spec), ...features] });
  await cluster.cleanup({ features: ["cache"], skipGracePeriod: true });
  expect(await count()).toBe(0);
}

beforeEach(async () => {
  cache = cacheIn(cluster.ns);
  team = await cluster.freshNamespace();
  cluster.leftovers.push(team);
});

describe("a possible caller that comes after the sleep", () => {
  it.for([
    ["an application with a Secret", () => cluster.apply(hiding())],
    ["a neighbour", () => cluster.apply(deployment(cluster.ns, "app"))],
    ["a LoadBalancer", () => cluster.apply(service(cluster.ns, "cache", { type: "LoadBalancer" }))],
  ])("wakes it, with a new grace period: %s", async ([, arrive]) => {
    await sleeping();
    await cluster.apply(withVariables(team, "other", { DATABASE_URL: fromSecret("app", "url") }));
    expect(await pass()).toEqual([]);
    await arrive();
    expect([await pass(), await count()]).toEqual([expect.arrayContaining(woken("PossibleCallers")), 3]);
    expect(changes(await cluster.markAndSweep())).toEqual(["keep held PossibleCallers Deployment/cache"]);
    const events = await cluster.list("v1", "Event", cluster.ns);
    expect(events.find(({ reason }) => reason === "Woken").message).toContain("it may be in use through");
  });

  it("wakes it when Ignore is taken back", async () => {
    await sleeping({ possibleCallers: "Ignore" });
    await cluster.apply(hiding());
    expect(await pass()).toEqual([]);
    await cluster.patch(sleeper(cache), { spec: { possibleCallers: null } });
    expect(await pass()).toEqual(expect.arrayContaining(woken("PossibleCallers")));
  });

  it("is not one that was overruled, until its pod template changes", async () => {
    await cluster.apply(hiding(), deployment(cluster.ns, "leaving"));
    await sleeping();
    await cluster.patch(hiding(), { metadata: { labels: { owner: "a" } }, spec: { replicas: 5 } });
    await cluster.remove(deployment(cluster.ns, "leaving"));
    expect(await pass()).toEqual([]);
    await cluster.apply(hiding("2"));
    expect(await pass()).toEqual(expect.arrayContaining(woken("PossibleCallers")));
  });

  it("is no fight with another tool, however often it comes", async () => {
    await sleeping();
    for (let round = 0; round < 4; round++) {
      await cluster.apply(hiding());
      await cluster.pass();
      await cluster.remove(hiding());
      expect(changes(await cluster.markAndSweep())).toEqual(["sleep done Unused Deployment/cache"]);
    }
  });

  it("brings back what the add-on depends on", async () => {
    const settings = configMap(cluster.ns, "settings");
    await sleeping({ dependsOn: ["settings"] }, feature("settings", { resources: [settings] }));
    await cluster.pass();
    expect(await cluster.exists(settings)).toBe(false);
    await cluster.apply(hiding());
    await cluster.pass();
    await cluster.markAndSweep();
    expect([await count(), await cluster.exists(settings)]).toEqual([3, true]);
  });
});

describe("another hold that comes after the sleep", () => {
  it("a keep directive wakes it", async () => {
    await sleeping();
    await cluster.patch(cache, KEEP);
    expect(await pass()).toContain("wake done Kept Deployment/cache");
  });

  it("taking Discard back wakes it", async () => {
    cache = deployment(cluster.ns, "cache", { container: { image: "valkey/valkey:9" } });
    await sleeping({ ephemeralData: "Discard" });
    expect(await pass()).toEqual([]);
    await cluster.patch(sleeper(cache), { spec: { ephemeralData: null } });
    expect(await pass()).toEqual(["wake done HoldsData Deployment/cache", "keep held HoldsData Deployment/cache"]);
  });

  it("a dependent that runs wakes it", async () => {
    const dependent = redis(team, "front");
    await sleeping();
    await cluster.apply(...served(dependent));
    await cluster.install({ features: [sleeper(cache), sleeper(dependent, { dependsOn: ["cache"] })] });
    expect(await pass()).toContain("wake done DependentsRemain Deployment/cache");
  });
});

describe("a doubt", () => {
  const refusePods = () => answering(({ path }) => path === "/api/v1/pods", status(500, "InternalError"));

  it.for([
    ["15m", 10],
    ["3m", 3],
  ])("with a grace period of %s wakes it after %i minutes", async ([gracePeriod, minutes]) => {
    await sleeping({ gracePeriod });
    refusePods();
    await cluster.pass();
    cluster.advance((minutes - 1) * MINUTE);
    expect(await pass()).toEqual([]);
    cluster.advance(MINUTE);
    expect(await pass()).toEqual(["wake done Unknown Deployment/cache", "keep held Unknown Deployment/cache"]);
  });

  it("that passes wakes nothing, and the next one starts afresh", async () => {
    await sleeping();
    for (const change of [refusePods, mend, refusePods, mend]) {
      change();
      expect(await pass()).toEqual([]);
      cluster.advance(9 * MINUTE);
    }
  });

  it("about a kind that came after install wakes it for a caller of that kind", async (context) => {
    await sleeping();
    await cluster.addCrds(crdOf("Limit", "limits"));
    context.onTestFinished(() => cluster.removeCrd("limits.example.test"));
    await cluster.apply(custom("Limit", team, "orders", { store: `cache.${cluster.ns}` }));
    await cluster.markAndSweep();
    expect(await count()).toBe(3);
  });

  it("about its own invalid feature wakes it", async () => {
    await sleeping();
    await cluster.patch(sleeper(cache), { spec: { gracePeriod: "soon" } });
    expect(changes(await cluster.markAndSweep())).toEqual(["wake done Unknown Deployment/cache"]);
  });

  it("about a group that is down for good ends with ignoredApiGroups", async (context) => {
    await cluster.apply(...served(cache));
    context.onTestFinished(await addUnlistableKind(cluster, team));
    await cluster.install({ features: [sleeper(cache)] });
    const held = await cluster.markAndSweep();
    expect([changes(held), held.problems[0].message]).toEqual([
      ["keep held Unknown Deployment/cache"],
      expect.stringContaining("ignoredApiGroups"),
    ]);
    await cluster.setSettings({ ignoredApiGroups: ["example.test"] });
    const report = await cluster.markAndSweep();
    expect([changes(report), report.problems]).toEqual([["sleep done Unused Deployment/cache"], []]);
  });

  it("is acted on by a watcher when its time is up", async (context) => {
    await sleeping({ gracePeriod: "2s" });
    const watch = cluster.cli("watch", { env: { KUBECONFIG: cluster.proxiedKubeconfig } });
    await eventually(() => watch.output.stdout).not.toBe("");
    await cluster.addCrds(crdOf("Limit", "limits"));
    context.onTestFinished(() => cluster.removeCrd("limits.example.test"));
    context.onTestFinished(() => (watch.child.kill(), watch));
    await eventually(count).toBe(3);
  });
});

describe("no fault stops a wake", () => {
  it.for([
    ["is marked keep", (ns) => cluster.patch(cacheIn(ns), KEEP)],
    ["has left the policy", (ns) => cluster.patch(namespaceOf(ns), { metadata: { labels: { env: null } } })],
    ["may have a new caller", (ns) => cluster.apply(deployment(ns, "app"))],
  ])("with a typo in the settings, an add-on that %s wakes", async ([, change]) => {
    const namespaces = await asleep(2);
    await cluster.setSettings("gracePerod: 1h");
    await change(namespaces[0]);
    expect([reasons(await cluster.pass()), await counts(namespaces)]).toEqual([["InvalidSettings"], [3, 0]]);
  });

  it.for([
    [
      "settings that cannot be read",
      () => answering(({ path }) => path.endsWith("/configmaps/housekeeper"), status(500, "InternalError")),
      3,
    ],
    ["a dependency that is missing", () => cluster.patch(sleeper(cache), { spec: { dependsOn: ["gone"] } }), 3],
    ["suspend, which is no fault", () => cluster.setSettings({ suspend: true }), 0],
  ])("with %s", async ([, spoil, expected]) => {
    await sleeping();
    await spoil();
    await cluster.apply(callerIn(cluster.ns));
    await cluster.pass();
    expect(await count()).toBe(expected);
  });
});

it("holds an add-on that has had more callers than it can remember", async () => {
  const callers = Array.from({ length: 201 }, (_, index) =>
    custom("Limit", team, `c${index}`, { store: `cache.${cluster.ns}` }),
  );
  await cluster.addCrds(crdOf("Limit", "limits"));
  await cluster.apply(...served(cache), ...callers);
  await cluster.install({ features: [sleeper(cache)] });
  await cluster.pass();
  await cluster.removeCrd("limits.example.test");
  const report = await cluster.markAndSweep();
  expect(report.features[0].possibleCallers).toMatchObject([{ reason: "MovedToSecret" }]);
  await cluster.cleanup({ features: ["cache"] });
  expect([await pass(), await count()]).toEqual([[], 0]);
});
