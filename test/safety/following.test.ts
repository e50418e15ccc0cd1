// With followCallers, what only resting callers need goes to sleep, and is back as they come up.
import { describe, expect, it } from "vitest";
import {
  asCronJob,
  asJob,
  callerIn,
  calling,
  fromSecret,
  mounting,
  postgres,
  redis,
  resource,
  served,
  sleeper,
  sleepPolicy,
  withVariables,
} from "../../dev/harness/add-ons.ts";
import { configMap, deployment, MINUTE, namespaceOf } from "../../dev/harness/builders.ts";
import { withCount } from "../../shared/api/sleep.ts";
import { withMetadata } from "../../shared/kubernetes/objects/object.ts";
import { MemoryCluster } from "../support/memory-cluster.ts";
import { settingsOf } from "../support/snapshots.ts";

const DAY = 24 * 60 * MINUTE;
const [db, cache, web] = [postgres("shop"), redis("shop"), calling("shop", "web", "db")];
const stopped = (workload) => withCount(workload, 0);

function clusterOf(objects, spec = {}, settings = {}) {
  const namespaces = ["shop", "other"].map((name) => namespaceOf(name, { env: "preview" }));
  const policy = sleepPolicy("all", "preview", { followCallers: true, ...spec });
  return new MemoryCluster([settingsOf(settings), ...namespaces, namespaceOf("production"), policy, ...objects]);
}

/** Whether the store is asleep 10 minutes after a pass first sees these. */
async function sleepsBeside(others, spec?) {
  const cluster = clusterOf([...served(db), ...others], spec);
  await cluster.wait(10 * MINUTE);
  return !cluster.running("shop").includes("db");
}

describe("a store follows its caller", () => {
  it.for([
    ["that holds its address", [web]],
    ["that may have its address built in", [deployment("shop", "web")]],
    ["in another namespace", [calling("production", "web", "db.shop.svc"), stopped(deployment("shop", "idle"))]],
    [
      "through a ConfigMap",
      [deployment("shop", "web", mounting("settings")), configMap("shop", "settings", { url: "db:5432" })],
    ],
  ])("%s", async ([, [caller, ...others]]) => {
    const cluster = clusterOf([...served(db), caller, ...others]);
    await cluster.wait(2 * DAY);
    cluster.scale(caller, 0);
    await cluster.wait(9 * MINUTE);
    expect(cluster.scalings).toEqual([]);
    await cluster.wait(MINUTE);
    expect(cluster.scalings).toEqual(["sleep db"]);
    cluster.scale(caller, 2);
    await cluster.pass();
    expect(cluster.scalings).toEqual(["sleep db", "wake db"]);
  });

  it("under a feature too", async () => {
    const cluster = new MemoryCluster([
      settingsOf(),
      sleeper(db, { followCallers: true, findCallers: undefined }),
      ...served(db),
      stopped(web),
    ]);
    await cluster.wait(10 * MINUTE);
    cluster.apply(asJob(calling("shop", "migrate", "db")));
    await cluster.pass();
    expect(cluster.scalings).toEqual(["sleep db", "wake db"]);
  });

  it("but never wakes what someone else has scaled to zero", async () => {
    const cluster = clusterOf([...served(stopped(db)), web]);
    await cluster.wait(DAY);
    expect(cluster.scalings).toEqual([]);
  });
});

describe("a caller is at rest", () => {
  const done = { conditions: [{ type: "Complete", status: "True" }] };
  const owned = (object, kind, name) => ({
    ...object,
    metadata: { ...object.metadata, ownerReferences: [{ kind, name, controller: true }] },
  });
  const scaler = (apiVersion, kind, spec = {}) =>
    resource(apiVersion, kind, "shop", "scaler", { spec: { scaleTargetRef: { name: "web" }, ...spec } });
  const pod = owned(
    resource("v1", "Pod", "shop", "web-abc-x", { spec: web.spec.template.spec }),
    "ReplicaSet",
    "web-abc",
  );
  const application = (namespace) =>
    resource("argoproj.io/v1alpha1", "Application", "argocd", "shop", {
      spec: { destination: { namespace }, source: { helm: { values: "url: db.shop.svc:5432" } } },
    });

  it.for([
    ["at zero", [stopped(web)]],
    ["when it has finished", [asJob(web, done), stopped(deployment("shop", "idle"))]],
    ["when it is suspended", [asCronJob(web, true)]],
    [
      "under an autoscaler that leaves a zero alone",
      [stopped(web), scaler("autoscaling/v2", "HorizontalPodAutoscaler", { minReplicas: 1 })],
    ],
    ["with a ConfigMap that nothing mounts", [stopped(web), callerIn("shop", "db")]],
    ["with the Application that deploys it", [stopped(web), application("shop")]],
    [
      "beside production, which takes DATABASE_URL from a Secret",
      [stopped(web), withVariables("production", "api", { DATABASE_URL: fromSecret("api", "url") })],
    ],
  ])("%s", async ([, others]) => expect(await sleepsBeside(others)).toBe(true));

  it.for([
    ["while its status counts a pod", [{ ...stopped(web), status: { replicas: 1 } }]],
    ["while a Pod of it is still there", [stopped(web), pod]],
    ["before it has finished", [asJob(web)]],
    ["while it is scheduled", [asCronJob(web)]],
    ["while a Job of it runs", [asCronJob(web, true), owned(asJob(calling("shop", "web-1", "db")), "CronJob", "web")]],
    ["under KEDA", [stopped(web), scaler("keda.sh/v1alpha1", "ScaledObject")]],
    ["under KubeElasti", [stopped(web), scaler("elasti.truefoundry.com/v1alpha1", "ElastiService")]],
    [
      "under an autoscaler that scales to zero",
      [stopped(web), scaler("autoscaling/v2", "HorizontalPodAutoscaler", { minReplicas: 0 })],
    ],
    ["under Sablier", [withMetadata(stopped(web), { labels: { "sablier.enable": "true" } })]],
    ["under Knative", [owned(stopped(web), "Revision", "web-1")]],
    [
      "if an Application that names the store deploys something that runs",
      [stopped(web), application("production"), deployment("production", "api")],
    ],
    [
      "beside a selected namespace that takes DATABASE_URL from a Secret",
      [stopped(web), withVariables("other", "api", { DATABASE_URL: fromSecret("api", "url") })],
    ],
  ])("but not %s", async ([, others]) => expect(await sleepsBeside(others)).toBe(false));

  it("but not while the scalers cannot be listed", async () => {
    const cluster = clusterOf(
      [...served(db), stopped(web), scaler("keda.sh/v1alpha1", "ScaledObject")],
      {},
      { ignoredApiGroups: ["keda.sh"] },
    );
    cluster.unlistable = ["ScaledObject"];
    await cluster.wait(DAY);
    expect(cluster.scalings).toEqual([]);
  });
});

describe("what a policy covers", () => {
  const kafka = (replicas) =>
    postgres("shop", "db", {
      replicas,
      template: { ...db.spec.template, spec: { containers: [{ name: "main", image: "apache/kafka:4" }] } },
    });
  const sleeps = async (store, spec) => {
    const cluster = clusterOf(served(store), { ephemeralData: "Discard", ...spec });
    await cluster.wait(DAY);
    return cluster.running().length === 0;
  };
  it.for([
    ["no store without followCallers", db, { followCallers: undefined }, false],
    ["a store that runs names", db, { followCallers: undefined, runs: ["PostgreSQL"] }, true],
    ["a store of one replica", kafka(1), {}, true],
    [
      "no store that an operator owns",
      { ...db, metadata: { ...db.metadata, ownerReferences: [{ kind: "Cluster", name: "db", controller: true }] } },
      {},
      false,
    ],
    ["no store that needs a quorum", kafka(3), {}, false],
    ["such a store if runs names it", kafka(3), { runs: ["Kafka"] }, true],
  ])("%s", async ([, store, spec, expected]) => expect(await sleeps(store, spec)).toBe(expected));

  it("a caller at zero still counts without followCallers", async () => {
    const cluster = clusterOf([...served(cache), stopped(calling("shop", "web", "cache"))], {
      followCallers: undefined,
    });
    await cluster.wait(2 * DAY);
    expect(cluster.scalings).toEqual([]);
  });

  it("add-ons that may call each other go together, and a store that holds data stays alone", async () => {
    const hidden = { envFrom: [{ secretRef: { name: "settings" } }] };
    const lossy = deployment("shop", "mysql", { container: { image: "mysql:8", ...hidden } });
    const proxies = ["one", "two"].map((name) =>
      deployment("shop", name, { container: { image: "oauth2-proxy:7", ...hidden } }),
    );
    const cluster = clusterOf([...[db, lossy, ...proxies].flatMap((one) => served(one)), stopped(web)]);
    await cluster.wait(10 * MINUTE);
    expect(cluster.running()).toEqual(["mysql"]);
    cluster.scale(web, 1);
    await cluster.pass();
    expect(cluster.running()).toEqual(["db", "mysql", "one", "two", "web"]);
  });
});

describe("callers that are lost, and not at rest", () => {
  const previews = ["shop", "other"];
  const objects = previews.flatMap((name) => [
    ...served(postgres(name)),
    calling(name, "web", "db"),
    stopped(deployment(name, "idle")),
  ]);

  it("leave the whole grace period, and rule 7 counts them", async () => {
    const cluster = clusterOf(objects, {}, { maxRemovals: 1 });
    await cluster.pass();
    for (const name of previews) cluster.remove(calling(name, "web"));
    await cluster.wait(DAY - MINUTE);
    expect(cluster.report.changes.map(({ reason }) => reason)).toEqual(["GracePeriod", "GracePeriod"]);
    await cluster.wait(DAY);
    expect(cluster.report.changes.map(({ reason }) => reason)).toEqual(["TooManyRemovals", "TooManyRemovals"]);
  });

  it("unlike any number that come to rest together", async () => {
    const cluster = clusterOf(objects, {}, { maxRemovals: 1 });
    await cluster.pass();
    for (const name of previews) cluster.scale(calling(name, "web"), 0);
    await cluster.wait(10 * MINUTE);
    expect(cluster.running()).toEqual([]);
  });
});

it("a store that a person scales up gets the whole grace period", async () => {
  const cluster = clusterOf([...served(db), stopped(web)]);
  await cluster.wait(10 * MINUTE);
  cluster.scale(db, 1);
  await cluster.wait(DAY - MINUTE);
  expect(cluster.running()).toEqual(["db"]);
});

it("one failed read of the policy wakes nothing, and a caller that comes up meanwhile does", async () => {
  const cluster = clusterOf([...served(db), stopped(web)]);
  await cluster.wait(10 * MINUTE);
  cluster.unlistable = ["SleepPolicy"];
  await cluster.pass();
  expect(cluster.running()).toEqual([]);
  cluster.scale(web, 1);
  await cluster.pass();
  expect(cluster.running()).toEqual(["db", "web"]);
});

it("a report says where a CronJob alone keeps a store awake", async () => {
  const cluster = clusterOf([...served(db), stopped(web), asCronJob(calling("shop", "nightly", "db"))]);
  await cluster.pass();
  expect(cluster.report.features).toMatchObject([{ demand: "Needed", keptByCronJobs: [{ name: "nightly" }] }]);
  cluster.scale(web, 1);
  await cluster.pass();
  expect(cluster.report.features[0].keptByCronJobs).toBeUndefined();
});
