// Each gateway's catalog, with its CRDs and under the functions' own rights.
import { describe, expect, it } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { scenesIn } from "../safety/support/scenes.ts";
import {
  configMap,
  definition,
  definitionMap,
  feature,
  MINUTE,
  namespaceOf,
  serviceAccount,
} from "../../dev/harness/builders.ts";
import { guessResource } from "../../cli/operations/files/known-kinds.ts";
import { gatewayCrds, GATEWAYS, policiesOf, SERVICES_NAMESPACE } from "../support/gateways.ts";
import { looseCrd } from "../../dev/control-plane/loose-crds.ts";
import { withMetadata } from "../../shared/kubernetes/objects/object.ts";

const cluster = useCluster({ kusk: false, audit: false });
const { standing } = scenesIn(cluster);
const messageOn = async (name) => (await cluster.get(feature(name))).status.conditions[1].message;

/** Whether the namespace's Pod Security level admits each Deployment's pod. */
async function expectRestricted(namespace) {
  expect((await cluster.get(namespaceOf(namespace))).metadata.labels["pod-security.kubernetes.io/enforce"]).toBe(
    "restricted",
  );
  await cluster.apply(serviceAccount(namespace, "default"));
  for (const { metadata, spec } of await cluster.list("apps/v1", "Deployment", namespace)) {
    const pod = {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: metadata.name, namespace },
      spec: spec.template.spec,
    };
    const admitted = await cluster.admin.create(guessResource(pod), pod, { dryRun: true });
    expect(admitted.spec.containers).toMatchObject([
      { livenessProbe: {}, readinessProbe: {}, resources: { requests: {} } },
    ]);
  }
}

// This comes first, while no gateway's CRDs are there.
it("gateways that are absent cost an idle pass next to no requests", async () => {
  await cluster.install({ catalogs: GATEWAYS });
  await cluster.pass();
  cluster.proxy.requests.length = 0;
  expect(await cluster.pass()).toMatchObject({ problems: [], warnings: [], changes: [] });
  expect(cluster.proxy.requests.filter(({ path }) => /envoy|kong|apisix|traefik/.test(path))).toEqual([]);
  expect(cluster.proxy.requests.length).toBeLessThan(30);
});

describe.each(GATEWAYS)("the catalog %s", (gateway) => {
  it("installs, marks and removes its services, even if the gateway comes after Housekeeper", async () => {
    await cluster.install({ catalogs: [gateway] });
    await cluster.addCrds(...gatewayCrds(gateway));
    const policies = policiesOf(gateway, cluster.ns);
    await cluster.apply(...policies);
    expect(await cluster.pass()).toMatchObject({ problems: [], warnings: [] });
    expect(await standing(SERVICES_NAMESPACE)).toEqual(policies.map(({ metadata }) => metadata.name));
    await expectRestricted(SERVICES_NAMESPACE);
    // Nobody has supplied the policies, the destination or the Secret.
    const findings = (await cluster.json("doctor")).findings.filter(({ check }) => check !== "Askers");
    const faults = findings.filter(({ status }) => status !== "ok");
    expect(new Set(faults.map(({ check }) => check))).toEqual(new Set(["Workloads' needs"]));

    await cluster.remove(...policies);
    await cluster.markAndSweep();
    expect(await standing(SERVICES_NAMESPACE)).toHaveLength(policies.length);
    cluster.advance(24 * 60 * MINUTE);
    expect((await cluster.pass()).problems).toEqual([]);
    expect(await standing(SERVICES_NAMESPACE)).toEqual([]);
  });
});

describe("catalogs that are installed together", () => {
  it("share one copy of each service, and leave the operator's grace period alone", async () => {
    await cluster.install({ catalogs: ["kong"] });
    await cluster.patch(feature("valkey"), { spec: { gracePeriod: "5m" } });
    await cluster.install({ catalogs: ["traefik"] });
    const { spec } = await cluster.get(feature("valkey"));
    expect(spec.gracePeriod).toBe("5m");
    expect(spec.neededWhen.map(({ object }) => object?.kind)).toEqual(
      expect.arrayContaining(["KongPlugin", "Middleware"]),
    );
  });

  it("name in the status what the user must still supply", async () => {
    const catalogs = ["envoy-gateway", "traefik"];
    await cluster.install({ catalogs });
    await cluster.addCrds(...catalogs.flatMap(gatewayCrds));
    const policies = catalogs.flatMap((gateway) => policiesOf(gateway, cluster.ns));
    await cluster.apply(...policies);
    await cluster.pass();
    expect(await messageOn("opa")).toMatch(
      /ConfigMap gateway-services\/opa-policies, which is missing.*SecurityPolicy in test-\d+ needs a ReferenceGrant/,
    );
    expect(await messageOn("otel-collector")).toContain("ConfigMap gateway-services/otel-collector-destination");
    expect(await messageOn("oauth2-proxy")).toContain("Secret gateway-services/oauth2-proxy");

    const group = "gateway.networking.k8s.io";
    const crd = looseCrd(group, "ReferenceGrant", "referencegrants", { version: "v1beta1" });
    await cluster.addCrds(
      withMetadata(crd, { annotations: { "api-approved.kubernetes.io": "unapproved, for a test" } }),
    );
    const spec = {
      from: [{ group: "gateway.envoyproxy.io", kind: "SecurityPolicy", namespace: cluster.ns }],
      to: [{ group: "", kind: "Service" }],
    };
    await cluster.apply(configMap(SERVICES_NAMESPACE, "opa-policies"), {
      apiVersion: `${group}/v1beta1`,
      kind: "ReferenceGrant",
      metadata: { name: "a", namespace: SERVICES_NAMESPACE },
      spec,
    });
    await cluster.pass();
    await cluster.remove(...policies);
    expect(await messageOn("opa")).not.toContain("needs");
  });
});

it("api-docs gives a definition that asks by name a Swagger UI, which calls no validator", async () => {
  expect((await cluster.install({ catalogs: ["api-docs"] })).warnings).toEqual([]);
  expect((await cluster.pass()).warnings).toEqual([]);
  const asking = definitionMap(cluster.ns, "orders", definition({}, { "x-housekeeper": { features: ["api-docs"] } }));
  await cluster.apply(asking, definitionMap(cluster.ns, "private", definition()));
  await cluster.pass();
  await expectRestricted("housekeeper-docs");
  expect(await cluster.list("v1", "Service", "housekeeper-docs")).toMatchObject([{ spec: { type: "ClusterIP" } }]);
  const shared = (await cluster.list("v1", "ConfigMap", "housekeeper-docs")).find(
    ({ metadata }) => metadata.name === "swagger-ui",
  );
  expect(shared.data["swagger-initializer.js"]).toContain("validatorUrl: null");
  await cluster.remove(asking);
  await cluster.markAndSweep();
  expect(await standing("housekeeper-docs")).toEqual([]);
});
