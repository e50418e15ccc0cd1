// The chart alone, with no `install`, under each Helm. The tests of one Helm run in order, on one release.
import { cpSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { chartCatalogs } from "../../../dev/chart/catalogs.ts";
import { sleepPolicy } from "../../../dev/harness/add-ons.ts";
import { feature, service } from "../../../dev/harness/builders.ts";
import { folderWith } from "../../../dev/harness/cli.ts";
import { keepWorkloadsReady } from "../../../dev/control-plane/stand-in-nodes.ts";
import { TestCluster } from "../../../dev/harness/test-cluster.ts";
import { thisRelease } from "../../../infra/catalog/index.ts";
import { eventually } from "../../support/cluster.ts";
import { SERVICES_NAMESPACE } from "../../support/gateways.ts";
import { aliasOf, asking, teamsIn } from "../../support/teams.ts";
import { ASLEEP, AWAKE, wholePreviewsIn } from "../../support/whole-previews.ts";
import { helm, HELMS, helmUninstall } from "./helm.ts";
import { CHART, POD, startPod } from "./pod.ts";
import { terminal } from "../../support/terminal.ts";

const AS_POD = "--as system:serviceaccount:housekeeper-system:housekeeper";
const CATALOGS = ["mocking", "envoy-gateway"];

/** The chart as a later release would have it, with another default image. */
function laterChart() {
  const chart = folderWith({});
  cpSync(CHART, chart, { recursive: true });
  const later = JSON.stringify(chartCatalogs()).replaceAll(thisRelease().images.prism, "example.test/prism:99");
  writeFileSync(join(chart, "generated/catalogs.json"), later);
  return chart;
}

describe.for(HELMS)("under $name", ({ version, flags }) => {
  const cluster = new TestCluster();
  const { addPreview, counts } = wholePreviewsIn(cluster);
  const { mockOf, teamWith } = teamsIn(cluster);
  let stopNodes;
  beforeAll(async () => {
    await cluster.start({ kusk: false, audit: false });
    await cluster.reset();
    stopNodes = keepWorkloadsReady(cluster.admin);
  });
  afterAll(async () => {
    await stopNodes?.();
    await cluster.stop();
  });

  const deploy = (values, chart = CHART) =>
    helm(cluster, `upgrade --install housekeeper ${chart} --namespace default${flags}`, values, version);
  const specsOf = async (kind) =>
    Object.fromEntries(
      (await cluster.list("housekeeper.dev/v1alpha1", kind)).map((one) => [one.metadata.name, one.spec]),
    );

  it("the policies are what the values say, from their first change on", async () => {
    const first = sleepPolicy("any", "preview", { possibleCallers: "Ignore" }).spec;
    await deploy({ catalogs: CATALOGS, policies: { previews: first, dropped: first } });
    expect(await specsOf("SleepPolicy")).toEqual({ previews: first, dropped: first });

    const policies = { previews: { namespaceSelector: { matchLabels: { tier: "test" } } } };
    await deploy({ catalogs: CATALOGS, policies });
    expect(await specsOf("SleepPolicy")).toEqual(policies);
  });

  it("a team gets its mock, doctor finds no fault, and the pod's wider rights are confined", async () => {
    await startPod(cluster);
    await cluster.apply(asking(cluster.ns, "orders"), service(cluster.ns, "theirs"));
    const waited = await cluster.cli(`wait configmap/${cluster.ns}/orders --timeout 1m`, await teamWith("view"));
    expect(waited).toMatchObject({ status: 0, stdout: expect.stringContaining("orders-mock") });
    const { findings } = await cluster.json("doctor");
    expect(findings.filter(({ status }) => status !== "ok")).toEqual([]);
    await expect(cluster.kubectl(`delete service theirs -n ${cluster.ns} ${AS_POD}`)).rejects.toThrow(
      "housekeeper-pod-aliases",
    );
  });

  it("a later catalog advances the image, and keeps what an operator set in the values or in the cluster", async () => {
    await cluster.patch(feature("valkey"), { spec: { mode: "Enabled" } });
    await deploy({ catalogs: [...CATALOGS, "kong"], features: { mocking: { gracePeriod: "7h" } } }, laterChart());
    expect(await specsOf("FeatureService")).toMatchObject({
      mocking: { gracePeriod: "7h" },
      valkey: { mode: "Enabled" },
    });
    await startPod(cluster);
    await eventually(async () => (await mockOf("orders")).spec.template.spec.containers[0].image).toBe(
      "example.test/prism:99",
    );
  });

  it("a catalog that leaves the values leaves its services running, and says so", async () => {
    const notes = await deploy({ catalogs: ["envoy-gateway"] });
    expect(notes).toMatch(
      /mocking is in no catalog any more. What it installed keeps running.*opa loses the rules of the catalog kong/s,
    );
    expect(Object.keys(await specsOf("FeatureService"))).toEqual(["opa", "otel-collector", "valkey"]);
    const pod = await startPod(cluster);
    await eventually(() => pod.statusOf("/readyz")).toBe(200);
    expect([Boolean(await mockOf("orders")), await cluster.exists(aliasOf(cluster.ns, "orders"))]).toEqual([
      true,
      true,
    ]);

    // Helm tells a chart no context, so these steps are for the current one.
    const { shell, follow } = terminal({ path: [dirname(cluster.plane.kubectl)] });
    await shell(`cp ${cluster.plane.admin.kubeconfig} current`);
    expect((await follow("kubectl get featureservices,sleeppolicies", notes)).text).toContain("valkey");
    await follow("housekeeper cleanup --feature ? --yes", notes, { having: "mocking" });
    expect(await mockOf("orders")).toBeUndefined();
  });

  it("uninstalling wakes a sleeping preview first, and is refused while it cannot", async () => {
    const preview = await addPreview();
    const { spec } = sleepPolicy("any", cluster.ns, { gracePeriod: "0s", applications: { unchangedFor: "1s" } });
    await deploy({ catalogs: CATALOGS, policies: { previews: spec } });
    const pod = await startPod(cluster);
    await eventually(() => counts(preview)).toEqual(ASLEEP);
    await eventually(() => mockOf("orders")).toBeDefined();
    await pod.stop();

    const role = {
      apiVersion: "rbac.authorization.k8s.io/v1",
      kind: "ClusterRole",
      metadata: { name: "housekeeper-pod" },
    };
    const { rules } = await cluster.get(role);
    await cluster.patch(role, { rules: rules.filter(({ resources }) => resources[0] !== "statefulsets/scale") });
    await expect(helmUninstall(cluster, "default", version)).rejects.toThrow(/failed/i);
    expect([(await counts(preview))[0], (await cluster.get(POD)).spec.replicas]).toEqual([0, 2]);

    await cluster.patch(role, { rules });
    expect(await helmUninstall(cluster, "default", version)).toContain("keep running");
    expect([await counts(preview), await cluster.exists(POD), await cluster.exists(role)]).toEqual([
      AWAKE,
      false,
      false,
    ]);
    expect(await mockOf("orders")).toBeDefined();
    expect(await cluster.exists(service(SERVICES_NAMESPACE, "valkey"))).toBe(true);
  });
});
