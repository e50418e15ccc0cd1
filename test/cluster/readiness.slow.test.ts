// Ready means that it works for this asker.
import { afterEach, expect, it } from "vitest";
import { configMap, definitionMap, deployment, feature, MINUTE, MOCKED, reasons } from "../../dev/harness/builders.ts";
import { folderWith } from "../../dev/harness/cli.ts";
import { useCluster } from "../support/cluster.ts";
import { gatewayCrds, policiesOf, SERVICES_NAMESPACE } from "../support/gateways.ts";
import { asking, gatewayApiCrd, teamsIn } from "../support/teams.ts";
import { WatchMetrics } from "../../cli/operations/watch/metrics.ts";

const cluster = useCluster({ kusk: false, audit: false });
const { mockOf, servicesOf, eventsOn, otherNamespace } = teamsIn(cluster);
const policyFor = (name, namespace = cluster.ns) =>
  policiesOf("envoy-gateway", namespace).find(({ metadata }) => metadata.name === name);
const grants = () => cluster.list("gateway.networking.k8s.io/v1beta1", "ReferenceGrant", SERVICES_NAMESPACE);
const passTwice = () => cluster.pass().then(() => cluster.pass());

async function gauges() {
  const metrics = new WatchMetrics();
  metrics.note(await cluster.runPass(), 1);
  return (await metrics.registry.metrics()).match(/^housekeeper_feature_ready.*/gm);
}

// The harness leaves a gateway's own kinds in place.
afterEach(async () => {
  for (const { apiVersion, kind } of policiesOf("envoy-gateway", ""))
    await cluster.remove(...(await cluster.list(apiVersion, kind).catch(() => [])));
});

async function envoyGateway() {
  await cluster.addCrds(...gatewayCrds("envoy-gateway"), gatewayApiCrd("ReferenceGrant", "v1beta1"));
  await cluster.install({ catalogs: ["envoy-gateway"] });
  await cluster.remove(configMap(SERVICES_NAMESPACE, "opa-policies"), ...(await grants()));
}

async function opaRunning(...namespaces) {
  await envoyGateway();
  await cluster.apply(configMap(SERVICES_NAMESPACE, "opa-policies"), ...namespaces.map((one) => policyFor("opa", one)));
  await cluster.pass();
  await cluster.makeReady(deployment(SERVICES_NAMESPACE, "opa"));
}

it("a missing ConfigMap is a failure, which the asker is told once", async () => {
  await envoyGateway();
  await cluster.apply(policyFor("otel-collector"));
  await passTwice();
  expect(await servicesOf("otel-collector")).toMatchObject([
    { state: "MissingConfigMap", message: expect.stringContaining("otel-collector-destination") },
  ]);
  expect(await eventsOn("otel-collector")).toEqual(["Warning FeatureFailed"]);
});

it("a rollout past its deadline is a failure", async () => {
  await cluster.install({ catalogs: ["mocking"] });
  await cluster.apply(asking(cluster.ns, "stock"));
  await cluster.pass();
  const mock = await mockOf("stock");
  const conditions = [
    { type: "Progressing", status: "False", reason: "ProgressDeadlineExceeded", message: "too slow" },
  ];
  await cluster.patch(mock, { status: { observedGeneration: mock.metadata.generation, conditions } }, "/status");
  await passTwice();
  expect(await servicesOf("stock")).toMatchObject([{ state: "RolloutFailed" }]);
  expect(await eventsOn("stock")).toEqual(["Warning FeatureFailed"]);
});

it("a service that stops being ready is a failure, until it is ready again", async () => {
  const valkey = deployment(SERVICES_NAMESPACE, "valkey");
  await envoyGateway();
  await cluster.apply(policyFor("valkey"));
  await cluster.pass();
  await cluster.makeReady(valkey);
  await cluster.pass();
  await cluster.patch(valkey, { status: { readyReplicas: 0, availableReplicas: 0 } }, "/status");
  await passTwice();
  expect(await servicesOf("valkey")).toMatchObject([{ state: "Degraded" }]);
  expect((await cluster.report()).status.conditions).toMatchObject([{ status: "False", reason: "Degraded" }]);
  expect(await gauges()).toEqual(['housekeeper_feature_ready{feature="valkey"} 0']);
  await cluster.makeReady(valkey);
  expect(await gauges()).toEqual(['housekeeper_feature_ready{feature="valkey"} 1']);
  expect(await eventsOn("valkey")).toEqual(["Normal FeatureReady", "Normal FeatureReady", "Warning FeatureFailed"]);
});

it("a missing ReferenceGrant fails only the namespace that lacks it, in every view", async () => {
  const granted = await otherNamespace();
  await opaRunning(cluster.ns, granted);
  const from = [{ group: "gateway.envoyproxy.io", kind: "SecurityPolicy", namespace: granted }];
  await cluster.apply({
    apiVersion: "gateway.networking.k8s.io/v1beta1",
    kind: "ReferenceGrant",
    metadata: { name: "by-hand", namespace: SERVICES_NAMESPACE },
    spec: { from, to: [{ group: "", kind: "Service" }] },
  });
  await passTwice();
  expect([await servicesOf("opa"), await servicesOf("opa", granted)]).toMatchObject([
    [{ state: "MissingReferenceGrant" }],
    [{ state: "Ready" }],
  ]);
  expect(await eventsOn("opa")).not.toContain("Normal FeatureReady");
  const waitFor = (namespace) => cluster.cli(`reconcile --wait --timeout 1s --for securitypolicy/${namespace}/opa`);
  expect([(await waitFor(cluster.ns)).status, (await waitFor(granted)).status]).toEqual([1, 0]);
  expect(await gauges()).toEqual(['housekeeper_feature_ready{feature="opa"} 0']);
  for (const command of ["status", "doctor"])
    expect((await cluster.cli(command)).stdout, command).toContain("ReferenceGrant");
});

it("the manual's per-namespace feature makes each namespace's ReferenceGrant, and takes it away", async () => {
  const other = await otherNamespace();
  await opaRunning(cluster.ns, other);
  expect(await cluster.cli("install -f docs/examples/opa-grants.yaml")).toMatchObject({ status: 0 });
  await cluster.rbacInForce();
  await cluster.apply({ ...policyFor("opa"), metadata: { name: "second", namespace: cluster.ns } });
  expect((await cluster.pass()).problems).toEqual([]);
  const granted = async () => (await grants()).map(({ spec }) => spec.from[0].namespace).toSorted();
  expect(await granted()).toEqual([cluster.ns, other].toSorted());
  expect((await servicesOf("opa")).map((one) => `${one.feature} ${one.state}`)).toEqual([
    "opa Ready",
    "opa-grants Ready",
  ]);

  await cluster.remove(policyFor("opa"), policyFor("opa", other));
  await cluster.pass();
  cluster.advance(14 * MINUTE);
  await cluster.pass();
  expect(await granted()).toHaveLength(2);
  await cluster.markAndSweep();
  expect(await granted()).toEqual([cluster.ns]);
});

it("what a pass installs itself is never told as missing", async () => {
  await envoyGateway();
  await cluster.cli("install -f docs/examples/opa-grants.yaml");
  await cluster.rbacInForce();
  await cluster.apply(configMap(SERVICES_NAMESPACE, "opa-policies"), policyFor("opa"));
  await cluster.pass();
  expect(await grants()).toHaveLength(1);
  expect(await eventsOn("opa")).toEqual(["Normal FeatureReady"]);
});

it("a name that is no feature's fails validate and --wait, and gives an Event", async () => {
  const validate = (name) => cluster.cli(["validate", folderWith({ "api.yaml": asking("shop", "stock", [name]) })]);
  expect([(await validate("mocks")).status, (await validate("mocking")).status]).toEqual([1, 0]);
  await cluster.install({ catalogs: ["mocking"] });
  await cluster.apply(asking(cluster.ns, "stock", ["mockign"]));
  expect(reasons(await cluster.json("reconcile --wait --timeout 1s"))).toEqual(["NoSuchFeature"]);
  expect(await servicesOf("stock")).toMatchObject([
    { state: "NoSuchFeature", message: expect.stringContaining("mocking") },
  ]);
  expect(await eventsOn("stock")).toEqual(["Warning FeatureFailed"]);
});

it("an input that one instance lacks fails that instance alone, and no other team learns its name", async () => {
  const [other, home] = [await otherNamespace(), await otherNamespace()];
  const envFrom = [
    { configMapRef: { name: "${source.name}-settings" } },
    { secretRef: { name: "${source.name}-token" } },
  ];
  const resources = [deployment(home, "w-${instance}", { container: { envFrom } })];
  await cluster.install({ features: [feature("w", { perDefinition: true, resources })] });
  await cluster.apply(
    configMap(home, "stock-settings"),
    asking(cluster.ns, "stock", ["w"]),
    asking(other, "hidden", ["w"]),
  );
  await passTwice();
  expect([await servicesOf("stock"), await servicesOf("hidden", other)]).toMatchObject([
    [{ state: "Progressing", message: expect.stringContaining("stock-token") }],
    [{ state: "MissingConfigMap" }],
  ]);
  expect(JSON.stringify(await cluster.report())).not.toContain("hidden");
});

it("a service that is down stays a failure through an edit, and becomes one for a newcomer", async () => {
  const valkey = deployment(SERVICES_NAMESPACE, "valkey");
  await envoyGateway();
  await cluster.apply(policyFor("valkey"));
  await cluster.pass();
  await cluster.makeReady(valkey);
  await cluster.pass();
  const conditions = [{ type: "Progressing", status: "True", reason: "NewReplicaSetAvailable" }];
  await cluster.patch(valkey, { status: { readyReplicas: 0, availableReplicas: 0, conditions } }, "/status");
  await cluster.pass();
  await cluster.patch(policyFor("valkey"), { metadata: { labels: { release: "2" } } });
  await cluster.apply({ ...policyFor("valkey"), metadata: { name: "newcomer", namespace: cluster.ns } });
  await cluster.markAndSweep();
  expect([await servicesOf("valkey"), await servicesOf("newcomer")]).toMatchObject([
    [{ state: "Degraded" }],
    [{ state: "RolloutFailed" }],
  ]);
});

it("a feature that turns invalid is a failure for those that asked by rule", async () => {
  await cluster.install({
    catalogs: ["mocking"],
    features: [feature("w", { resources: [configMap(cluster.ns, "w")] })],
  });
  await cluster.apply(
    asking(cluster.ns, "both", ["w"], { "x-kusk": { mocking: { enabled: true } } }),
    definitionMap(cluster.ns, "one", MOCKED),
  );
  await cluster.pass();
  await cluster.patch(feature("mocking"), { spec: { gracePeriod: "soon" } });
  await passTwice();
  expect([await servicesOf("both"), await servicesOf("one")]).toMatchObject([
    [{ feature: "mocking", state: "InvalidFeature" }, { state: "Ready" }],
    [{ state: "InvalidFeature" }],
  ]);
  cluster.proxy.requests.length = 0;
  await cluster.pass();
  expect(cluster.proxy.requests.filter(({ method }) => method !== "GET")).toEqual([]);
});
