import { describe, expect, it } from "vitest";
import { eventually, runControllers, useCluster } from "../support/cluster.ts";
import {
  changes,
  configMap,
  definition,
  definitionMap,
  deployment,
  feature,
  kuskApi,
  namespaceOf,
  reasons,
  service,
  UNREADABLE,
} from "../../dev/harness/builders.ts";

const cluster = useCluster();
const MOCKS = "housekeeper-mocks";
const mocked = (note = "") => definition({ "x-kusk": { mocking: { enabled: true } }, description: note });
const api = (name, text = mocked()) => kuskApi(cluster.ns, name, text);
const instances = async () => (await cluster.get(feature("mocking"))).status.instances ?? [];
const sources = async () => (await instances()).map(({ source }) => source?.name);
const mockOf = async (name) => `mock-${(await instances()).find(({ source }) => source?.name === name).name}`;
const acts = (report) =>
  report.changes.filter(({ outcome }) => outcome === "done").map(({ action, object }) => `${action} ${object.kind}`);

async function running(...objects) {
  await cluster.install({ catalogs: ["mocking"] });
  await cluster.apply(...objects);
  const report = await cluster.pass();
  expect(report.problems).toEqual([]);
  return report;
}

describe("the mocking feature", () => {
  it("keeps Prism to the one architecture that its image has", async () => {
    await running(api("orders"));
    const [{ spec }] = await cluster.list("apps/v1", "Deployment", MOCKS);
    expect(spec.template.spec.nodeSelector).toEqual({ "kubernetes.io/arch": "amd64" });
  });

  it("gives each definition that asks a mock of its own, and its address in the status", async () => {
    const byName = definitionMap(cluster.ns, "by-name", definition({}, { "x-housekeeper": { features: ["mocking"] } }));
    const report = await running(api("orders"), api("plain", definition()), byName);
    expect(await sources()).toEqual(["by-name", "orders"]);
    const name = await mockOf("orders");
    expect(report.changes.filter(({ object }) => object.name === name).map(({ object }) => object.kind)).toEqual([
      "NetworkPolicy",
      "ConfigMap",
      "Deployment",
      "Service",
    ]);
    expect((await instances())[1].address).toBe(`${name}.${MOCKS}.svc:80`);

    const { spec } = await cluster.get({
      apiVersion: "networking.k8s.io/v1",
      kind: "NetworkPolicy",
      metadata: { name, namespace: MOCKS },
    });
    const { template } = (await cluster.get(deployment(MOCKS, name))).spec;
    expect(spec).toEqual({ podSelector: { matchLabels: template.metadata.labels }, policyTypes: ["Egress"] });
    expect((await cluster.get(service(MOCKS, name))).spec.selector).toEqual(template.metadata.labels);
    expect((await cluster.pass()).changes.filter(({ outcome }) => outcome !== "held")).toEqual([]);
  });

  it("gets its pod into a namespace that enforces `restricted`, with no service account token", async (context) => {
    await runControllers(context, cluster);
    await running(api("orders"));
    expect((await cluster.get(namespaceOf(MOCKS))).metadata.labels["pod-security.kubernetes.io/enforce"]).toBe(
      "restricted",
    );
    const selector = `app.kubernetes.io/instance=${(await instances())[0].name}`;
    await eventually(() => cluster.list("v1", "Pod", MOCKS, selector)).toHaveLength(1);
    const [pod] = await cluster.list("v1", "Pod", MOCKS, selector);
    expect(pod.spec.volumes.map(({ name }) => name)).toEqual(["definition"]);
    await expect(cluster.kubectl(`-n ${MOCKS} run plain --image=x`)).rejects.toThrow("violates PodSecurity");
  });

  it("delivers a definition byte for byte, whatever is in it", async () => {
    const text = [
      "\uFEFF---",
      "openapi: 3.0.3   ",
      "x-housekeeper: { features: [mocking] }",
      "info:",
      '  title: "${instance} ${definition} ${source.name} ${image:prism} $& $1 $$ \\" \'"',
      "  description: |",
      "    ---\r\n    ...\n    &a *b !c %d {{e}} \\n\t# é 😀 \u2028 \u2029 \u0085 end",
      "...",
      "",
    ].join("\n");
    await running(api("orders", text));
    expect((await cluster.get(configMap(MOCKS, await mockOf("orders")))).data["openapi.yaml"]).toBe(text);
  });

  it("rolls only the mock whose definition changed", async () => {
    await running(api("a"), api("b"));
    const templates = () =>
      Promise.all(
        ["a", "b"].map(async (name) => (await cluster.get(deployment(MOCKS, await mockOf(name)))).spec.template),
      );
    const before = await templates();
    await cluster.apply(api("a", mocked("changed")));
    expect(acts(await cluster.pass())).toEqual(["update ConfigMap", "update Deployment"]);
    const after = await templates();
    expect(after[0]).not.toEqual(before[0]);
    expect(after[1]).toEqual(before[1]);
  });

  it("collects each mock by itself, and an unreadable definition holds only its own", async () => {
    await running(api("broken"), api("deleted"), api("stays"), api("switched-off"));
    const held = await cluster.get(configMap(MOCKS, await mockOf("broken")));
    await cluster.apply(api("broken", UNREADABLE), api("switched-off", definition()));
    await cluster.remove(api("deleted"));
    const report = await cluster.markAndSweep();
    expect(reasons(report)).toEqual(["UnreadableDefinition"]);
    expect(acts(report).filter((act) => act === "delete Deployment")).toHaveLength(2);
    expect(await instances()).toMatchObject([
      { source: { name: "broken" }, demand: "Unknown" },
      { source: { name: "stays" }, demand: "Needed" },
    ]);
    expect(await cluster.get(held)).toEqual(held);
  });

  it("holds every mock while the definitions cannot be listed", async () => {
    await running(api("a"));
    cluster.proxy.intercept = ({ path }) => (path.endsWith("v1alpha1/apis") ? { status: 500, body: "" } : undefined);
    expect(acts(await cluster.markAndSweep())).toEqual([]);
    expect(await instances()).toMatchObject([{ demand: "Unknown" }]);
  });

  it("reports newcomers past the cap, keeps the running ones, and admits one when a place is free", async () => {
    await running(api("x"), api("y"));
    await cluster.patch(feature("mocking"), { spec: { maxInstances: 2 } });
    await cluster.apply(api("a"), api("b"), api("c"));
    const report = await cluster.pass();
    expect(report.problems).toMatchObject([
      { reason: "TooManyInstances", message: expect.stringContaining(`API ${cluster.ns}/a`) },
    ]);
    expect(await sources()).toEqual(["x", "y"]);

    await cluster.remove(api("y"));
    await cluster.markAndSweep();
    expect(await sources()).toEqual(["a", "x"]);
  });

  it("keeps the definition and the egress policy of a mock whose Deployment is kept", async () => {
    await running(api("a"));
    await cluster.patch(deployment(MOCKS, await mockOf("a")), {
      metadata: { labels: { "housekeeper.dev/keep": "true" } },
    });
    await cluster.remove(api("a"));
    const report = await cluster.markAndSweep();
    expect([acts(report), report.features[0].state]).toEqual([["delete Service", "delete Service"], "PartlyInstalled"]);
  });

  it("leaves released mocks alone", async () => {
    await running(api("a"));
    await cluster.cli("release mocking");
    const report = await cluster.pass();
    expect([report.problems, new Set(report.changes.map(({ reason }) => reason))]).toEqual([[], new Set(["NotOurs"])]);
  });
});

describe("any per-definition feature", () => {
  const perDefinition = (resources) =>
    feature("each", { perDefinition: true, neededWhen: [{ operation: { path: "x-each" } }], resources });
  const asks = () => api("a", definition({ "x-each": true }));

  it("shares the manifests without a placeholder, first in and last out", async () => {
    const own = configMap(cluster.ns, "${instance}", { from: "${source.namespace}/${source.name}", shell: "${HOME}" });
    await cluster.install({ features: [perDefinition([own, configMap(cluster.ns, "shared")])] });
    await cluster.apply(asks());
    const [shared, first] = (await cluster.pass()).changes;
    expect(shared.object.name).toBe("shared");
    expect((await cluster.get(configMap(cluster.ns, first.object.name))).data).toEqual({
      from: `${cluster.ns}/a`,
      shell: "${HOME}",
    });
    await cluster.remove(asks());
    expect((await cluster.markAndSweep()).changes.map(({ object }) => object.name)).toEqual([
      first.object.name,
      "shared",
    ]);
  });

  it("makes no instance for a definition that an instance made", async () => {
    await cluster.install({
      features: [perDefinition([definitionMap(cluster.ns, "copy-${instance}", "${definition}")])],
    });
    await cluster.apply(asks());
    expect(acts(await cluster.pass())).toEqual(["create ConfigMap"]);
    await cluster.remove(asks());
    expect(acts(await cluster.markAndSweep())).toEqual(["delete ConfigMap"]);
  });

  it("is refused if a definition's text would go anywhere but into a ConfigMap", async () => {
    await cluster.install();
    await cluster.apply(
      perDefinition([deployment(cluster.ns, "${instance}", { container: { args: ["${definition}"] } })]),
      asks(),
    );
    const report = await cluster.pass();
    expect(report.problems).toMatchObject([
      { message: expect.stringContaining("a whole value in a ConfigMap's data") },
    ]);
    expect(changes(report)).toEqual([]);
  });
});
