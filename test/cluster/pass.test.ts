import { describe, expect, it } from "vitest";
import { stamped } from "../../shared/api/version.ts";
import { jsonClone } from "../../shared/util/json.ts";
import {
  changes,
  configMap,
  definition,
  definitionMap,
  demandFor,
  demands,
  deployment,
  feature,
  featureOf,
  MINUTE,
  reasons,
  service,
  UNREADABLE,
} from "../../dev/harness/builders.ts";
import { useCluster } from "../support/cluster.ts";
import { looseCrd } from "../../dev/harness/outside-data.ts";
import { NO_CHOICES } from "../../cli/operations/catalog/choices.ts";
import { install } from "../../cli/operations/install/install.ts";
import { thisRelease } from "../../infra/catalog/index.ts";

const cluster = useCluster({ kusk: false });
const simple = (name, spec) => featureOf(name, [service(cluster.ns, name)], spec);
const conditions = async (name) =>
  Object.fromEntries((await cluster.get(feature(name))).status.conditions.map((item) => [item.type, item]));

/** Both features are installed, and then nothing asks for either. */
async function twoUnused() {
  await cluster.install({ features: [simple("a"), simple("b")] });
  await cluster.apply(demandFor(cluster.ns, "a", "b"));
  await cluster.pass();
  await cluster.remove(demandFor(cluster.ns, "a", "b"));
}

describe("a pass", () => {
  it("installs on demand, marks, waits out the grace period, and sweeps", async () => {
    await cluster.install({ features: [simple("a")] });
    await cluster.apply(demandFor(cluster.ns, "a"));
    expect(changes(await cluster.pass({ dryRun: true }))).toEqual(["create planned Needed Service/a"]);
    expect(changes(await cluster.pass())).toEqual(["create done Needed Service/a"]);
    expect((await cluster.get(service(cluster.ns, "a"))).metadata).toMatchObject({
      labels: { "housekeeper.dev/feature": "a" },
      annotations: { "housekeeper.dev/owned": `/Service/${cluster.ns}/a` },
    });

    await cluster.remove(demandFor(cluster.ns, "a"));
    expect(changes(await cluster.pass())).toEqual(["mark done Unused Service/a"]);
    cluster.advance(14 * MINUTE);
    expect(
      await cluster.writesDuring(async () =>
        expect(changes(await cluster.pass())).toEqual(["keep held GracePeriod Service/a"]),
      ),
    ).toEqual([]);
    cluster.advance(2 * MINUTE);
    expect(changes(await cluster.pass())).toEqual(["delete done Unused Service/a"]);
    expect(await cluster.exists(service(cluster.ns, "a"))).toBe(false);
  });

  it("sends manifests as they are written: a NetworkPolicy keeps its `from`", async () => {
    const ingress = [{ from: [{ podSelector: { matchLabels: { app: "x" } } }] }];
    const policy = {
      apiVersion: "networking.k8s.io/v1",
      kind: "NetworkPolicy",
      metadata: { name: "p", namespace: cluster.ns },
      spec: { podSelector: {}, ingress },
    };
    await cluster.install({ features: [feature("a", { mode: "Enabled", resources: [policy] })] });
    await cluster.pass();
    expect((await cluster.get(policy)).spec.ingress).toEqual(ingress);
  });

  it("reads definitions from a configured source, as text or as an object", async () => {
    await cluster.addCrds(looseCrd("example.test", "Spec", "specs"));
    const spec = (name, content) => ({
      apiVersion: "example.test/v1",
      kind: "Spec",
      metadata: { name, namespace: cluster.ns },
      spec: { content },
    });
    const sources = [{ apiVersion: "example.test/v1", kind: "Spec", path: "spec.content" }];
    await cluster.install({ features: [simple("a"), simple("b"), simple("c")], settings: { sources } });
    await cluster.apply(
      spec("text", definition({ "x-a": true })),
      spec("inline", JSON.parse(definition({ "x-b": true }))),
    );
    expect(demands(await cluster.pass())).toEqual({ a: "Needed", b: "Needed", c: "Unused" });

    await cluster.apply(spec("misplaced", undefined));
    const report = await cluster.pass();
    expect(demands(report).c).toBe("Unknown");
    expect(report.problems).toMatchObject([
      { subject: { name: "misplaced" }, message: expect.stringContaining("it has no spec.content") },
    ]);
  });

  it("blocks the dependents of a Disabled feature, and says so", async () => {
    await cluster.install({ features: [simple("app", { dependsOn: ["base"] }), simple("base", { mode: "Disabled" })] });
    await cluster.apply(demandFor(cluster.ns, "app", "base"));
    const report = await cluster.pass();
    expect(demands(report)).toEqual({ app: "Needed", base: "Unused" });
    expect(changes(report)).toEqual(["skip held Blocked Service/app"]);
    expect((await conditions("app")).Ready).toMatchObject({
      status: "False",
      reason: "Blocked",
      message: expect.stringContaining("base, which is Disabled"),
    });
  });

  it("says to run install again when a new feature is outside the functions' rights, and installs the rest", async () => {
    await cluster.install({ features: [simple("a")] });
    const elsewhere = service(await cluster.freshNamespace(), "b");
    await cluster.apply(featureOf("b", [elsewhere]), demandFor(cluster.ns, "a", "b"));
    const report = await cluster.pass();
    expect(report.problems).toMatchObject([{ message: expect.stringContaining("run `housekeeper install` again") }]);
    expect(await cluster.exists(service(cluster.ns, "a"))).toBe(true);

    await cluster.install();
    expect((await cluster.pass()).problems).toEqual([]);
    expect(await cluster.exists(elsewhere)).toBe(true);
  });

  it("works with a definition of 900 KiB, and copies it nowhere", async () => {
    await cluster.install({ features: [simple("a")] });
    const huge = definition({ "x-a": true, description: "padding ".repeat(115_200) });
    await cluster.apply(definitionMap(cluster.ns, "huge", huge));
    const report = await cluster.pass();
    expect(changes(report)).toEqual(["create done Needed Service/a"]);
    const written = cluster.proxy.requests.map(({ body }) => body).join();
    expect(written + JSON.stringify(report)).not.toContain("padding");
  });

  it("passes none of a demanding object's labels on", async () => {
    await cluster.install({ features: [simple("a")] });
    const demand = await cluster.apply(demandFor(cluster.ns, "a"));
    await cluster.patch(demand, {
      metadata: {
        labels: { "app.kubernetes.io/instance": "shop" },
        annotations: { "argocd.argoproj.io/tracking-id": "shop" },
      },
    });
    await cluster.pass();
    const { labels, annotations } = (await cluster.get(service(cluster.ns, "a"))).metadata;
    expect(Object.keys({ ...labels, ...annotations }).filter((key) => !key.startsWith("housekeeper.dev/"))).toEqual([]);
  });
});

describe("bad input", () => {
  it("names an unreadable definition and its line, holds removal, and goes on installing", async () => {
    await twoUnused();
    await cluster.apply(definitionMap(cluster.ns, "broken", UNREADABLE), simple("c"), demandFor(cluster.ns, "c"));
    const report = await cluster.markAndSweep();
    expect(jsonClone(stamped(report).problems)).toEqual([
      {
        subject: { group: "", kind: "ConfigMap", namespace: cluster.ns, name: "broken" },
        reason: "UnreadableDefinition",
        message: "openapi.yaml: line 3: a tab is used as indentation",
      },
    ]);
    expect(demands(report)).toEqual({ a: "Unknown", b: "Unknown", c: "Needed" });
    expect((await cluster.list("v1", "Service", cluster.ns)).map(({ metadata }) => metadata.name)).toEqual([
      "a",
      "b",
      "c",
    ]);
  });

  it.each([
    [{ neededWen: [] }, 'spec.neededWen: unknown field "neededWen" (did you mean "neededWhen"?)'],
    [{ neededWhen: [{ operation: { pth: "x-a" } }] }, 'operation.pth: unknown field "pth" (did you mean "path"?)'],
    [{ neededWhen: [{ operation: { path: "x" }, document: { path: "x" } }] }, "exactly one of"],
    [{ gracePeriod: "15 minutes" }, "spec.gracePeriod: must be a duration"],
    [{ resources: [{ apiVersion: "v1", kind: "Secret", metadata: { name: "s" } }] }, "must not be Secret"],
  ])("holds a FeatureService with %j, and collects the rest", async (spec, message) => {
    await twoUnused();
    await cluster.patch(feature("a"), { spec });
    const report = await cluster.markAndSweep();
    expect(report.problems).toMatchObject([
      { subject: { kind: "FeatureService", name: "a" }, message: expect.stringContaining(message) },
    ]);
    expect(changes(report)).toEqual(["delete done Unused Service/b", "keep held Unknown Service/a"]);
    expect((await conditions("a")).Ready.reason).toBe("InvalidFeature");
  });

  it("holds what an invalid feature may have meant to depend on", async () => {
    await twoUnused();
    await cluster.apply(feature("c", { dependOn: ["a"] }));
    expect(changes(await cluster.markAndSweep())).toEqual([
      "delete done Unused Service/b",
      "keep held Unknown Service/a",
    ]);
  });

  it("names a dependency cycle, and holds only its members", async () => {
    await twoUnused();
    await cluster.apply(simple("a", { dependsOn: ["c"] }), simple("c", { dependsOn: ["a"] }));
    const report = await cluster.markAndSweep();
    expect(report.problems[0]).toMatchObject({
      reason: "DependencyCycle",
      message: expect.stringContaining("a -> c -> a"),
    });
    expect(changes(report)).toEqual(["delete done Unused Service/b", "keep held Unknown Service/a"]);
  });

  it("neither writes nor removes an object that two features claim", async () => {
    await twoUnused();
    const before = await cluster.get(service(cluster.ns, "a"));
    const rival = [service(cluster.ns, "a", { ports: [{ port: 9 }] }), configMap(cluster.ns, "c")];
    await cluster.install({ features: [feature("c", { mode: "Enabled", resources: rival })] });
    const report = await cluster.markAndSweep();
    expect(report.problems[0]).toMatchObject({
      reason: "ClaimedTwice",
      message: `Service ${cluster.ns}/a is declared by a and c`,
    });
    expect(await cluster.get(before)).toEqual(before);
    expect([await cluster.exists(service(cluster.ns, "b")), await cluster.exists(configMap(cluster.ns, "c"))]).toEqual([
      false,
      true,
    ]);
  });

  it.each([
    ["a misspelt kind", (object) => ({ ...object, kind: "Deploymnet" }), "does not serve Deploymnet"],
    ["a forgotten namespace", (object) => ({ ...object, metadata: { name: "a" } }), "needs metadata.namespace"],
  ])("keeps the running object after %s", async (_, spoil, message) => {
    const workload = deployment(cluster.ns, "a");
    await cluster.install({ features: [feature("a", { mode: "Enabled", resources: [workload] })] });
    await cluster.pass();
    const files = [feature("a", { mode: "Enabled", resources: [spoil(workload)] })];
    await install(cluster.admin, thisRelease(), { choices: NO_CHOICES, files });
    await cluster.rbacInForce();
    const report = await cluster.markAndSweep();
    expect(report.problems).toMatchObject([{ reason: "CannotCreate", message: expect.stringContaining(message) }]);
    expect(changes(report)).toContain("keep held ReplacementMissing Deployment/a");
    expect(
      await cluster.functionsMay({ group: "apps", resource: "deployments", verb: "delete", namespace: "default" }),
    ).toBe(false);
  });

  it("reports an unreachable cluster once, by its address", async () => {
    cluster.proxy.intercept = () => "drop";
    const report = await cluster.pass();
    expect(reasons(report)).toEqual(["ClusterUnreachable"]);
    expect(report.problems[0].message).toContain(cluster.proxy.url);
  });
});
