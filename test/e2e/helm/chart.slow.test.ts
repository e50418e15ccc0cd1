// Our own chart, with real Helm 4 and a real Prometheus. The tests run in order, on one cluster.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadAll } from "js-yaml";
import { expect, it, onTestFinished } from "vitest";
import { callerIn, served, sleeper } from "../../../dev/harness/add-ons.ts";
import { changes, configMap, crdOf, custom, featureOf, namespaceOf, service } from "../../../dev/harness/builders.ts";
import { run } from "../../../dev/harness/cli.ts";
import { serveOnLoopback } from "../../../dev/local-aws/loopback.ts";
import { startPrometheus } from "../../../dev/local-prometheus/index.ts";
import { findPrometheus } from "../../../dev/toolchain/prometheus.ts";
import { thisRelease } from "../../../infra/catalog/index.ts";
import { eventually, useCluster } from "../../support/cluster.ts";
import { asIfRemote } from "../../support/guarded-store.ts";
import { cacheIn, previewsIn } from "../../support/previews.ts";
import { aliasOf, asking, teamsIn } from "../../support/teams.ts";
import { helm, helmUninstall } from "./helm.ts";
import { CHART, POD, startPod } from "./pod.ts";

const cluster = useCluster({ kusk: false, audit: false });
const { policy, addPreviews, counts } = previewsIn(cluster);
const { mockOf } = teamsIn(cluster);
const SETTINGS = configMap("housekeeper-system", "housekeeper");
const { crds } = thisRelease();

const deploy = (values?) =>
  helm(cluster, `upgrade --install housekeeper ${CHART} --namespace housekeeper-system --create-namespace`, values);
const may = (right) =>
  cluster.kubectl(`auth can-i ${right} --as system:serviceaccount:housekeeper-system:housekeeper`).then(
    () => true,
    () => false,
  );

it("Helm and one policy put an add-on to sleep and wake it, the other replica carries on, and Prometheus shows it", async () => {
  await cluster.addCrds(crdOf("Client", "clients"));
  await deploy();
  const [ns] = await addPreviews(1);
  const pods = [await startPod(cluster), await startPod(cluster)];
  for (const pod of pods) await eventually(() => pod.statusOf("/readyz")).toBe(200);
  const targets = pods.map(({ address }) => address);
  const job = { job_name: "housekeeper", scrape_interval: "300ms", honor_labels: true, static_configs: [{ targets }] };
  const prometheus = await startPrometheus({ config: { scrape_configs: [job] } });
  onTestFinished(prometheus.stop);
  const ask = async (query) => {
    const answer = await fetch(`${prometheus.url}/api/v1/query?${new URLSearchParams({ query })}`);
    return (await answer.json()).data.result.map(({ value }) => Number(value[1]));
  };
  const asleep = () => ask(`max(housekeeper_workload_asleep{namespace="${ns}",name="cache"})`);
  await eventually(() => ask("sum(up)")).toEqual([2]);

  await cluster.kubectl("apply -f -", [policy({ gracePeriod: "1s" })]);
  await eventually(() => counts([ns])).toEqual([0]);
  await eventually(asleep).toEqual([1]);
  const { panels } = JSON.parse(readFileSync(join(CHART, "monitoring/dashboard.json"), "utf8"));
  for (const { expr } of panels.flatMap((panel) => panel.targets))
    await eventually(async () => [expr, (await ask(expr)).some(Number.isFinite)]).toEqual([expr, true]);
  const metrics = await (await fetch(`http://${pods[0].address}/metrics`)).text();
  expect(await run((await findPrometheus()).promtool, ["check", "metrics"], { input: metrics })).toMatchObject({
    status: 0,
  });

  pods[0].child.kill("SIGKILL");
  await cluster.apply(custom("Client", ns, "late", { url: "cache:6379" }), configMap(ns, "unrelated"));
  await eventually(() => counts([ns])).toEqual([3]);
  await eventually(asleep).toEqual([0]);
  await eventually(() => ask('sum(housekeeper_changes_total{action="wake",outcome="done"})')).toEqual([1]);
  expect(pods[1].log).not.toMatch(/warning|Problems/);
  pods[1].child.kill("SIGTERM");
  expect(await pods[1].ended).toEqual([0, null]);
});

it("its pod is admitted as restricted, may read no Secret and create no workload, and serves a feature that only sleeps", async () => {
  const asked = [];
  const store = await serveOnLoopback((request) => {
    asked.push(request.headers.authorization);
    return { status: 503, body: "" };
  });
  onTestFinished(store.stop);
  await cluster.apply({ ...configMap("housekeeper-system", "mimir"), kind: "Secret", data: { token: btoa("s3cret") } });
  const prometheus = { url: asIfRemote(store.url), labels: { cluster: "prod" }, tokenSecret: { name: "mimir" } };
  await deploy({ prometheus: { ...prometheus, url: store.url } });
  await expect(deploy({ prometheus })).rejects.toThrow("prometheus.allowHttp");
  await deploy({ prometheus: { ...prometheus, allowHttp: true } });
  await cluster.apply(namespaceOf("restricted", { "pod-security.kubernetes.io/enforce": "restricted" }));
  await cluster.kubectl("create serviceaccount housekeeper --namespace restricted");
  const { spec } = (await cluster.get(POD)).spec.template;
  await cluster.kubectl("create --dry-run=server -f -", [
    { apiVersion: "v1", kind: "Pod", metadata: { name: "a", namespace: "restricted" }, spec },
  ]);
  for (const right of [
    "list secrets -A",
    "get secrets -n housekeeper-system",
    "create deployments -n housekeeper-system",
    "patch deployments -A",
  ])
    expect(await may(right), right).toBe(false);

  const [measured] = await addPreviews(1);
  const cache = cacheIn(cluster.ns);
  await cluster.apply(
    ...served(cache),
    sleeper(cache, { gracePeriod: "0s" }),
    policy({ gracePeriod: "0s", traffic: {} }),
  );
  await startPod(cluster);
  await eventually(() => counts([cluster.ns, measured])).toEqual([0, 3]);
  await eventually(() => asked[0]).toBe("Bearer s3cret");
  await cluster.apply(callerIn(cluster.ns));
  await eventually(() => counts([cluster.ns])).toEqual([3]);
});

it("install after Helm gives the pod a feature's rights, and leaves the CRDs for the chart to upgrade and to keep", async () => {
  await deploy();
  const owned = service(cluster.ns, "owned");
  await cluster.install({ features: [featureOf("owner", [owned], { mode: "Enabled" })], settings: { maxRemovals: 7 } });
  await deploy();
  expect((await cluster.get(SETTINGS)).data["settings.yaml"]).toContain("maxRemovals: 7");
  expect(changes(await cluster.install())).toEqual([]);
  const fields = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties";
  await cluster.patch(crds[2], [
    { op: "replace", path: "/metadata/labels/housekeeper.dev~1chart", value: "0.3.0" },
    { op: "remove", path: `${fields}/gracePeriod` },
  ]);
  await startPod(cluster);
  await eventually(() => cluster.exists(owned)).toBe(true);
  expect((await cluster.get(crds[2])).spec.versions).toEqual(crds[2].spec.versions);

  expect((await cluster.json("uninstall --yes")).problems).toMatchObject([{ reason: "Refused" }]);
  await helmUninstall(cluster);
  expect(await Promise.all([...crds, SETTINGS, POD].map((one) => cluster.exists(one)))).toEqual([
    ...crds.map(() => true),
    true,
    false,
  ]);
  for (const { metadata } of crds) await cluster.removeCrd(metadata.name);
});

it("Helm after install leaves what install made, before and after it is uninstalled", async () => {
  await cluster.install({ features: [policy()], settings: { maxRemovals: 7 } });
  const before = await cluster.essences([...crds, SETTINGS, policy()]);
  await deploy({ policies: { other: policy().spec } });
  await expect(deploy({ settings: { maxRemovals: 3 } })).rejects.toThrow("is not this release's");
  await helmUninstall(cluster);
  expect(await cluster.essences([...crds, SETTINGS, policy()])).toEqual(before);
  expect(changes(await cluster.install())).toEqual([]);
});

it("a catalog moves from install to the chart as the changelog says, and its mock is not made again", async () => {
  await cluster.json("install --catalog mocking");
  await cluster.apply(asking(cluster.ns, "orders"));
  await cluster.pass();
  const { uid } = (await mockOf("orders")).metadata;
  await expect(deploy({ catalogs: ["mocking"] })).rejects.toThrow("delete it first");
  await cluster.kubectl("delete featureservice mocking");
  await cluster.pass();
  await deploy({ catalogs: ["mocking"] });
  expect((await cluster.json("install")).notes).toContain("mocking belongs to the Helm chart, and is left to it.");
  await cluster.apply(asking(cluster.ns, "later"));
  await startPod(cluster);
  await eventually(() => cluster.exists(aliasOf(cluster.ns, "later"))).toBe(true);
  expect((await mockOf("orders")).metadata.uid).toBe(uid);
  await helmUninstall(cluster);
});

it("works as helm template renders it, with install's own CRDs and no hook", async () => {
  const [ns] = await addPreviews(1);
  const monitoring = {
    serviceMonitor: { enabled: true, labels: { release: "kps" } },
    alerts: { enabled: true },
    dashboard: { enabled: true },
  };
  const values = {
    policies: { previews: policy({ gracePeriod: "0s" }).spec },
    settings: { maxRemovals: 5 },
    ...monitoring,
  };
  const text = await helm(
    cluster,
    `template housekeeper ${CHART} --include-crds --api-versions example.test/v1`,
    values,
  );
  const objects = loadAll(text).filter(Boolean);
  const ofKind = (kind) => objects.filter((one) => one.kind === kind);
  expect(text).not.toContain("helm.sh/hook");
  expect(new Set(ofKind("CustomResourceDefinition").map(({ spec }) => spec))).toEqual(
    new Set(crds.map(({ spec }) => spec)),
  );
  expect(ofKind("ServiceMonitor")[0].metadata.labels.release).toBe("kps");
  expect(ofKind("PrometheusRule")[0].spec).toEqual(
    loadAll(readFileSync(join(CHART, "monitoring/alerts.yaml"), "utf8"))[0],
  );

  for (const { metadata } of crds) await cluster.removeCrd(metadata.name);
  await cluster.kubectl(`apply -f ${CHART}/crds`);
  await cluster.kubectl("wait --for condition=Established crd --all");
  await cluster.kubectl(
    "apply -f -",
    objects.filter(({ apiVersion }) => !apiVersion.startsWith("monitoring.")),
  );
  await cluster.rbacInForce();
  await startPod(cluster);
  await eventually(() => counts([ns])).toEqual([0]);
});
