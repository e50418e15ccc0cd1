// A preview that nobody changes sleeps whole, callers first, and wakes stores first.
import { describe, expect, it } from "vitest";
import {
  asCronJob,
  asJob,
  calling,
  postgres,
  resource,
  served,
  sleeper,
  sleepPolicy,
} from "../../dev/harness/add-ons.ts";
import { deployment, MINUTE, namespaceOf, statefulSet } from "../../dev/harness/builders.ts";
import { withCount } from "../../shared/api/sleep.ts";
import { readPolicy } from "../../shared/features/policy.ts";
import { withMetadata } from "../../shared/kubernetes/objects/object.ts";
import { MemoryCluster } from "../support/memory-cluster.ts";
import { settingsOf } from "../support/snapshots.ts";

const DAY = 24 * 60 * MINUTE;
const [db, api, web] = [postgres("shop"), calling("shop", "api", "db"), withCount(calling("shop", "web", "api"), 3)];
const nightly = asCronJob(calling("shop", "nightly", "api"));
const ALL = ["api", "db", "nightly", "web"];
const policy = (spec = {}) => sleepPolicy("all", "preview", { applications: { unchangedFor: "3d" }, ...spec });
const preview = (name) => namespaceOf(name, { env: "preview" });
const changed = (workload) => calling("shop", workload.metadata.name, "db", "api", "new");

function clusterOf(others = [], settings = {}) {
  const shop = [preview("shop"), ...[db, api, web].flatMap((one) => served(one)), nightly];
  return new MemoryCluster([settingsOf(settings), policy(), ...shop, ...others]);
}

async function abandon(cluster) {
  await cluster.wait(3 * DAY);
  // A caller elsewhere is given 10 minutes to come back, and so are the applications.
  for (const _ of [1, 2]) await cluster.wait(10 * MINUTE);
  return cluster;
}

async function asleep(others?) {
  const cluster = await abandon(clusterOf(others));
  expect(cluster.running("shop")).toEqual([]);
  cluster.scalings.length = 0;
  return cluster;
}

describe("a namespace that nobody changes", () => {
  it("sleeps after unchangedFor, callers first, as its report said", async () => {
    const cluster = clusterOf();
    await cluster.wait(3 * DAY - MINUTE);
    const { sleepsAt } = cluster.report.features.find(({ applications }) => applications).applications;
    expect([cluster.scalings, Date.parse(sleepsAt)]).toEqual([[], cluster.now + MINUTE]);
    await cluster.wait(MINUTE);
    await cluster.wait(10 * MINUTE);
    expect(cluster.scalings).toEqual(["sleep nightly", "sleep web", "sleep api", "sleep db"]);
  });

  it("gets one grace period after it is first covered", async () => {
    const cluster = clusterOf();
    cluster.now += 30 * DAY;
    await cluster.wait(DAY - MINUTE);
    expect(cluster.scalings).toEqual([]);
    await cluster.wait(MINUTE);
    expect(cluster.running()).toEqual(["db"]);
  });

  it("is not changed by scaling, or by its own schedule", async () => {
    const cluster = clusterOf();
    await cluster.wait(2 * DAY);
    const run = asJob(calling("shop", "nightly-1"), { conditions: [{ type: "Complete", status: "True" }] });
    cluster.apply({ ...run, metadata: { ...run.metadata, ownerReferences: [{ kind: "CronJob", name: "nightly" }] } });
    cluster.scale(web, 5);
    await cluster.wait(DAY);
    expect(cluster.running()).toEqual(["db"]);
  });

  it("is held with many others that fall due together", async () => {
    const cluster = await abandon(clusterOf([preview("other"), deployment("other", "web")], { maxRemovals: 1 }));
    expect([cluster.scalings, cluster.report.problems]).toMatchObject([[], [{ reason: "TooManyRemovals" }]]);
  });

  it("never fights a scaler that brings it up in the morning", async () => {
    const cluster = new MemoryCluster([settingsOf(), policy(), preview("shop"), withCount(web, 0)]);
    await cluster.wait(4 * DAY);
    cluster.scale(web, 3);
    await cluster.wait(DAY);
    expect(cluster.scalings).toEqual([]);
  });
});

const KEEPERS = [
  ["a keep directive", [withMetadata(deployment("shop", "kept"), { labels: { "housekeeper.dev/keep": "true" } })]],
  ["a DaemonSet", [{ ...deployment("shop", "agent"), kind: "DaemonSet" }]],
  ["a StatefulSet that would lose data", [statefulSet("shop", "ledger")]],
  [
    "a workload that KEDA scales",
    [resource("keda.sh/v1alpha1", "ScaledObject", "shop", "web", { spec: { scaleTargetRef: { name: "web" } } })],
  ],
  ["a workload elsewhere", [calling("production", "portal", "api.shop.svc")]],
  [
    "a webhook",
    [
      resource("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "", "check", {
        webhooks: [{ clientConfig: { service: { namespace: "shop", name: "api" } } }],
      }),
    ],
  ],
  ["a Job that has not finished", [asJob(deployment("shop", "import"))]],
];

describe("the whole namespace is kept by", () => {
  it.for(KEEPERS)("%s", async ([, others]) => expect((await abandon(clusterOf(others))).scalings).toEqual([]));

  it.for(KEEPERS)("%s that comes later", async ([, others]) => {
    const cluster = await asleep();
    for (const one of others) cluster.apply(one);
    await cluster.pass();
    expect(cluster.running("shop")).toEqual(expect.arrayContaining(ALL));
  });

  it("an export to other clusters", async () => {
    const cluster = await abandon(
      clusterOf([resource("multicluster.x-k8s.io/v1alpha1", "ServiceExport", "shop", "api", {})]),
    );
    expect(cluster.scalings).toEqual([]);
  });
});

describe("nothing is kept by", () => {
  const route = resource("gateway.networking.k8s.io/v1", "HTTPRoute", "edge", "web", {
    spec: { rules: [{ backendRefs: [{ name: "web", namespace: "shop", port: 80 }] }] },
  });
  it.for([
    ["a route", [route]],
    ["a LoadBalancer", served(web, { type: "LoadBalancer" })],
    ["a caller elsewhere that is at rest", [withCount(calling("production", "portal", "api.shop.svc"), 0)]],
    [
      "another abandoned preview that it calls in turn",
      [
        preview("other"),
        ...served(calling("other", "peer", "api.shop.svc")),
        calling("shop", "client", "peer.other.svc"),
      ],
    ],
  ])("%s", async ([, others]) => expect((await abandon(clusterOf(others))).running()).toEqual([]));

  it("a store that is called from elsewhere, which stays up alone", async () => {
    expect((await abandon(clusterOf([calling("production", "reports", "db.shop.svc")]))).running("shop")).toEqual([
      "db",
    ]);
  });
});

describe("a sleeping namespace", () => {
  const done = { conditions: [{ type: "Complete", status: "True" }] };
  it.for([
    ["a new pod template", (cluster) => cluster.apply(withCount(changed(api), 0))],
    ["a new workload", (cluster) => cluster.apply(withCount(deployment("shop", "new"), 0))],
    ["a hook, even one that is over", (cluster) => cluster.apply(asJob(deployment("shop", "migrate"), done))],
    ["an application that is scaled up", (cluster) => cluster.scale(web, 3)],
    ["a store that is scaled up", (cluster) => cluster.scale(db, 1)],
    ["a CronJob that is resumed", (cluster) => cluster.scale(nightly, 1)],
  ])("wakes whole for %s, and stays awake for a new unchangedFor", async ([, act]) => {
    const cluster = await asleep();
    act(cluster);
    await cluster.wait(3 * DAY - MINUTE);
    expect([cluster.running(), cluster.get(web).spec.replicas]).toEqual([ALL, 3]);
    await cluster.wait(MINUTE);
    expect(cluster.running()).toEqual(["db"]);
  });

  it("wakes its stores, then its applications once those are ready, and its CronJobs last", async () => {
    const cluster = await asleep();
    cluster.startsAtOnce = false;
    cluster.apply(withCount(changed(web), 0));
    await cluster.wait(MINUTE);
    expect(cluster.scalings).toEqual(["wake db"]);
    cluster.makeReady(db);
    await cluster.pass();
    expect(cluster.scalings).toEqual(["wake db", "wake api", "wake web"]);
    cluster.makeReady(api);
    await cluster.pass();
    expect(cluster.running()).toEqual(ALL);
  });

  it("waits no more than 2 minutes for a store", async () => {
    const cluster = await asleep();
    cluster.startsAtOnce = false;
    cluster.apply(withCount(changed(web), 0));
    await cluster.wait(2 * MINUTE);
    expect(cluster.scalings).toEqual(["wake db", "wake api", "wake web", "wake nightly"]);
  });

  it.for(["Deployment", "CronJob", "SleepPolicy", "Namespace", "ConfigMap"])(
    "sleeps on while each %s is out of sight",
    async (kind) => {
      const cluster = await asleep();
      cluster.unlistable = [kind];
      await cluster.wait(DAY);
      cluster.unlistable = [];
      await cluster.pass();
      expect(cluster.scalings).toEqual([]);
    },
  );

  it("wakes for a change while its policy is invalid", async () => {
    const cluster = await asleep();
    cluster.apply(policy({ gracePeriod: "soon" }));
    await cluster.wait(DAY);
    expect(cluster.scalings).toEqual([]);
    cluster.apply(withCount(changed(api), 0));
    await cluster.pass();
    expect(cluster.running()).toEqual(ALL);
  });

  it("still needs what it calls, where that does not follow its callers", async () => {
    const shared = postgres("data");
    const cluster = await asleep([sleeper(shared), ...served(shared), calling("shop", "client", "db.data.svc")]);
    await cluster.wait(DAY);
    expect(cluster.running()).toEqual(["db"]);
  });

  it("gets every count back when the policy is deleted", async () => {
    const cluster = await asleep([withCount(deployment("shop", "theirs"), 0)]);
    cluster.remove(policy());
    await cluster.pass();
    expect([cluster.running(), cluster.get(web).spec.replicas]).toEqual([ALL, 3]);
  });

  it.for([
    ["a sync that was under way", "argocd-controller", 0, ALL],
    ["a sync much later", "argocd-controller", 3 * MINUTE, ["nightly"]],
    ["a person", "kubectl", 0, ["nightly"]],
  ])("wakes again only from a zero that a running sync wrote back: %s", async ([, writer, later, running]) => {
    const cluster = await asleep();
    for (const one of [db, changed(api), web]) cluster.apply(withCount(one, 0), "argocd-controller");
    await cluster.pass();
    expect(cluster.running()).toEqual(ALL);
    await cluster.wait(later);
    for (const one of [db, api, web]) cluster.scale(one, 0, writer);
    await cluster.pass();
    expect([cluster.running(), cluster.get(web).spec.replicas]).toEqual([running, running === ALL ? 3 : 0]);
  });

  it("is left awake once Argo CD has put a count back, and the policy gives the setting once", async () => {
    const cluster = await asleep();
    for (const one of [api, web]) cluster.scale(one, 1, "argocd-controller");
    await cluster.wait(10 * DAY);
    expect(cluster.running()).toEqual(ALL);
    expect(JSON.stringify(cluster.report).match(/ignoreDifferences/g)).toHaveLength(1);
  });
});

it("a namespace that a killed pass left half asleep wakes if something would now hold its sleep", async () => {
  const cluster = clusterOf();
  await cluster.pass();
  cluster.now += 3 * DAY;
  await cluster.pass(2);
  cluster.makeReady(api);
  const run = asJob(deployment("shop", "backup"));
  cluster.apply({ ...run, metadata: { ...run.metadata, ownerReferences: [{ kind: "Backup", name: "daily" }] } });
  await cluster.pass();
  expect(cluster.scalings).toEqual(["sleep nightly", "sleep web", "wake web", "wake nightly"]);
});

it.for([
  [{ namespaceSelector: {} }, "spec.namespaceSelector"],
  [
    { namespaceSelector: { matchExpressions: [{ key: "env", operator: "NotIn", values: ["prod"] }] } },
    "spec.namespaceSelector",
  ],
  [{ applications: { unchangedFor: "3d", traffic: { counter: "requests" } } }, "spec.applications.traffic.alive"],
  [
    { applications: { unchangedFor: "3d", traffic: { counter: 'requests{a="${ns}"}', alive: "up" } } },
    "spec.applications.traffic.counter",
  ],
  [{ applications: {} }, "spec.applications.unchangedFor"],
  [{ followCallers: false }, "spec.followCallers"],
])("a policy with %j is refused, and %s is named", ([spec, field]) => {
  expect(readPolicy(policy(spec)).fault.message).toMatch(new RegExp(`^${field}: `));
});
