import { beforeEach, describe, expect, it } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { DEPLOYMENTS } from "../../shared/kubernetes/objects/resources.ts";
import {
  changes,
  definitionMap,
  demandFor,
  deployment,
  feature,
  featureOf,
  listed,
  MINUTE,
  reasons,
  statefulSet,
  UNREADABLE,
} from "../../dev/harness/builders.ts";
import { onFirst, status } from "../../dev/harness/proxy.ts";
import { RECORD, reportOf } from "./support/scenes.ts";

const cluster = useCluster();
let ns, cache, sessions, demand;

const count = async (workload = cache) => (await cluster.get(workload)).spec.replicas;
const scale = (replicas) => cluster.patch(cache, { spec: { replicas } }, "/scale");
const applyAs = (manager, object = cache) => cluster.admin.apply(DEPLOYMENTS, object, { manager });
const pass = async () => changes(await cluster.pass());
const install = (spec = {}) => cluster.install({ features: [{ ...sessions, spec: { ...sessions.spec, ...spec } }] });

beforeEach(async () => {
  ({ ns } = cluster);
  cache = deployment(ns, "cache", { spec: { replicas: 3 }, container: { resources: { requests: { cpu: "100m" } } } });
  sessions = featureOf("sessions", undefined, { scaleToZero: [listed(cache)] });
  demand = demandFor(ns, "sessions");
  await cluster.apply(cache);
  await install();
});

describe("a listed workload", () => {
  it("sleeps after its grace period, and wakes with its count", async () => {
    const marked = await cluster.pass();
    expect(changes(marked)).toEqual(["mark done Unused Deployment/cache"]);
    expect(marked.features[0].cost).toMatchObject({ pods: 3, cpuMillis: 300 });
    cluster.advance(16 * MINUTE);
    const slept = await cluster.pass();
    expect(changes(slept)).toEqual(["sleep done Unused Deployment/cache"]);
    expect(slept.features[0]).toMatchObject({ state: "Asleep", saving: { pods: 3, cpuMillis: 300 } });
    expect(await count()).toBe(0);
    expect(await cluster.writesDuring(pass)).toEqual([]);

    await cluster.apply(demand);
    expect(await pass()).toEqual(["wake done Needed Deployment/cache"]);
    expect(await count()).toBe(3);
    expect((await cluster.memory()).sleeping).toBeUndefined();
    await cluster.makeReady(cache);
    expect((await cluster.pass()).features[0].state).toBe("Ready");
    const events = (await cluster.list("v1", "Event", "default")).map(({ reason }) => reason);
    expect(events).toEqual(expect.arrayContaining(["Marked", "Asleep", "Woken"]));
  });

  it("is written only through /scale, to which the functions alone have the right", async () => {
    const requests = await cluster.requestsDuring(() => cluster.markAndSweep());
    const writes = requests.filter(
      ({ verb, objectRef }) =>
        objectRef?.namespace === ns && objectRef.resource !== "servicereports" && !["get", "list"].includes(verb),
    );
    expect(writes.map(({ verb, objectRef }) => `${verb} ${objectRef.subresource}`)).toEqual(["patch scale"]);
    const may = (more) =>
      cluster.functionsMay({
        group: "apps",
        resource: "deployments",
        namespace: ns,
        name: "cache",
        verb: "patch",
        ...more,
      });
    const answers = [
      may({ subresource: "scale" }),
      may({}),
      may({ verb: "delete" }),
      may({ subresource: "scale", name: "other" }),
    ];
    expect(await Promise.all(answers)).toEqual([true, false, false, false]);
  });

  it("stays awake while its count cannot be stored", async () => {
    await cluster.pass();
    cluster.advance(16 * MINUTE);
    cluster.proxy.intercept = ({ method, path }) =>
      method === "PUT" && path.includes("/servicereports/") ? status(403, "Forbidden") : undefined;
    expect(await pass()).toEqual(["sleep failed Unused Deployment/cache"]);
    expect(await count()).toBe(3);
  });

  it("is woken with the count that a person set just before it slept", async () => {
    cluster.proxy.intercept = onFirst(
      ({ path }) => path.endsWith("/scale"),
      () => scale(5).then(() => undefined),
    );
    await cluster.markAndSweep();
    await cluster.apply(demand);
    await cluster.pass();
    expect(await count()).toBe(5);
  });

  it("is woken after a scaling that got no answer and arrived late", async () => {
    let arrive;
    cluster.proxy.intercept = ({ path }, forward) =>
      path.endsWith("/scale") ? ((arrive ??= forward), "drop") : undefined;
    await cluster.markAndSweep();
    cluster.proxy.intercept = undefined;
    cluster.advance(2 * MINUTE);
    await cluster.apply(demand);
    await cluster.pass();
    await arrive();
    expect(await count()).toBe(0);
    expect(await pass()).toEqual(["wake done Needed Deployment/cache"]);
  });

  it("sleeps and wakes beside an autoscaler", async () => {
    const spec = {
      scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "cache" },
      minReplicas: 2,
      maxReplicas: 9,
    };
    await cluster.apply({
      apiVersion: "autoscaling/v2",
      kind: "HorizontalPodAutoscaler",
      metadata: cache.metadata,
      spec,
    });
    await scale(7);
    await cluster.markAndSweep();
    expect(await count()).toBe(0);
    await cluster.apply(demand);
    await cluster.pass();
    expect(await count()).toBe(7);
  });

  it("sleeps after what depends on it", async () => {
    const login = await cluster.apply(deployment(ns, "login"));
    await cluster.install({
      features: [featureOf("login", undefined, { scaleToZero: [listed(login)], dependsOn: ["sessions"] })],
    });
    expect(changes(await cluster.markAndSweep())).toEqual([
      "sleep done Unused Deployment/login",
      "sleep done Unused Deployment/cache",
    ]);
    await cluster.apply(demandFor(ns, "login"));
    expect(await pass()).toEqual(["wake done Needed Deployment/cache", "wake done Needed Deployment/login"]);
  });

  it("is not deleted when its feature turns from owning it to listing it", async () => {
    const owned = deployment(ns, "owned");
    await cluster.apply(demand);
    await install({ resources: [owned] });
    await cluster.pass();
    await install({ scaleToZero: [listed(cache), listed(owned)] });
    await Promise.all([cluster.makeReady(cache), cluster.makeReady(owned)]);
    expect(changes(await cluster.markAndSweep())).toEqual([]);
    expect(await count(owned)).toBe(1);
  });
});

describe("what keeps it awake", () => {
  const owner = { apiVersion: "example.test/v1", kind: "Operator", name: "redis", uid: "1", controller: true };
  it.for([
    ["a controller", () => cluster.patch(cache, { metadata: { ownerReferences: [owner] } }), "Protected"],
    ["a keep label", () => cluster.patch(cache, { metadata: { labels: { "housekeeper.dev/keep": "true" } } }), "Kept"],
    ["an unreadable definition", () => cluster.apply(definitionMap(ns, "broken", UNREADABLE)), "Unknown"],
    ["suspend", () => install({ suspend: true }), "Suspended"],
    ["maxRemovals", () => cluster.setSettings({ maxRemovals: 0 }), "TooManyRemovals"],
    ["a second claim", () => cluster.apply(feature("rival", sessions.spec)), "Unknown"],
  ])("%s", async ([, arrange, reason]) => {
    await arrange();
    expect(changes(await cluster.markAndSweep())).toContain(`keep held ${reason} Deployment/cache`);
    expect(await count()).toBe(3);
  });

  it.for([
    [{ whenScaled: "Delete" }, 1],
    [{ whenDeleted: "Delete" }, 0],
  ])("a StatefulSet's policy %j, only if scaling deletes its volumes", async ([policy, replicas]) => {
    const store = statefulSet(ns, "store", { spec: { persistentVolumeClaimRetentionPolicy: policy } });
    await cluster.apply(store);
    await install({ scaleToZero: [listed(store)], ephemeralData: "Discard" });
    await cluster.markAndSweep();
    expect(await count(store)).toBe(replicas);
  });

  it("a slip in its rule, even under a new name", async () => {
    await cluster.apply(demand);
    await cluster.pass();
    await cluster.remove(sessions);
    await cluster.apply(featureOf("renamed", undefined, { scaleToZero: [listed(cache)] }));
    expect(changes(await cluster.markAndSweep())).toEqual(["keep held ConfigurationChanged Deployment/cache"]);
    await cluster.remove(demand);
    expect(changes(await cluster.markAndSweep())).toEqual(["sleep done Unused Deployment/cache"]);
  });
});

describe("once it is asleep", () => {
  beforeEach(() => cluster.markAndSweep());

  it("a person who scales it up gets a whole grace period", async () => {
    await scale(1);
    expect(await pass()).toEqual(["mark done Unused Deployment/cache"]);
    cluster.advance(16 * MINUTE);
    expect(await pass()).toEqual(["sleep done Unused Deployment/cache"]);
    await cluster.apply(demand);
    await cluster.pass();
    expect(await count()).toBe(1);
  });

  it.for([
    ["the record and its report are both lost", () => cluster.remove(RECORD, reportOf(ns))],
    [
      "a person scales it up, and later down",
      () =>
        scale(1)
          .then(pass)
          .then(() => scale(0)),
    ],
  ])("is reported, and not woken, if %s", async ([, arrange]) => {
    await arrange();
    await cluster.apply(demand);
    expect((await cluster.pass()).problems).toMatchObject([
      { reason: "ScaledToZero", message: expect.stringContaining(`kubectl scale deployment cache --namespace ${ns}`) },
    ]);
    expect(await count()).toBe(0);
  });

  it("a deleted one is reported, and its successor starts afresh", async () => {
    await cluster.remove(cache);
    expect(await cluster.pass()).toMatchObject({ problems: [], warnings: [{ reason: "WorkloadMissing" }] });
    await cluster.apply(demand);
    expect(reasons(await cluster.pass())).toEqual(["WorkloadMissing"]);
    await cluster.remove(demand);
    await cluster.apply(cache);
    expect(await pass()).toEqual(["mark done Unused Deployment/cache"]);
  });

  it("neither a brief doubt nor a briefly invalid feature wakes it or loses its count", async () => {
    await cluster.apply(definitionMap(ns, "broken", UNREADABLE));
    expect(await pass()).toEqual([]);
    await cluster.patch(sessions, { spec: { gracePeriod: "soon" } });
    expect(await pass()).toEqual([]);
    await cluster.patch(sessions, { spec: { gracePeriod: null, mode: "Enabled" } });
    expect(await pass()).toEqual(["wake done Needed Deployment/cache"]);
  });

  it.for([
    ["its entry is dropped", () => install({ scaleToZero: undefined }), "Dropped"],
    ["its FeatureService is deleted", () => cluster.remove(sessions).then(() => cluster.install()), "Orphaned"],
  ])("is woken if %s, and the right to it then goes", async ([, arrange, reason]) => {
    await arrange();
    expect(await pass()).toEqual([`wake done ${reason} Deployment/cache`]);
    expect(await count()).toBe(3);
    await cluster.install();
    expect(await cluster.list("rbac.authorization.k8s.io/v1", "Role", ns)).toEqual([]);
  });

  it("release wakes it for good", async () => {
    expect(changes(await cluster.json("release sessions"))).toContain("wake done Requested Deployment/cache");
    expect(changes(await cluster.markAndSweep())).toEqual([]);
    expect(await count()).toBe(3);
  });

  it.for([
    ["argocd-controller", 1, "RespectIgnoreDifferences=true"],
    ["kustomize-controller", 1, "set spec.ignore: [{paths: [/spec/replicas]"],
    ["helm-controller", 2, "spec.driftDetection.ignore"],
    ["keda", 1, "it is left to KEDA"],
    ["some-operator", 3, "some-operator puts its replica count back"],
  ])("stops fighting %s after %i returns", async ([manager, returns, advice]) => {
    let report;
    for (let round = 1; round <= returns; round++) {
      expect(await count()).toBe(0);
      await applyAs(manager);
      report = await cluster.markAndSweep();
    }
    expect(changes(report)).toEqual(["keep held PutBack Deployment/cache"]);
    expect(report.warnings).toMatchObject([{ reason: "PutBack", message: expect.stringContaining(advice) }]);
    expect(await cluster.writesDuring(pass)).toEqual([]);
    expect(changes(await cluster.cleanup({ features: ["sessions"], skipGracePeriod: true }))).toEqual([
      "sleep done Unused Deployment/cache",
    ]);
  });

  it("upgrades that come days apart are no fight", async () => {
    for (let upgrade = 0; upgrade < 4; upgrade++) {
      cluster.advance(24 * 60 * MINUTE);
      await applyAs("helm");
      expect(changes(await cluster.markAndSweep())).toEqual(["sleep done Unused Deployment/cache"]);
    }
  });
});
