// Rule 10: nothing goes from under what still runs.
import { describe, expect, it } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { isDelete, scenesIn } from "./support/scenes.ts";
import {
  changes,
  configMap,
  definitionMap,
  deployment,
  featureOf,
  MOCKED,
  networkPolicy,
  service,
  serviceAccount,
} from "../../dev/harness/builders.ts";
import { onFirst, status } from "../../dev/harness/proxy.ts";

const cluster = useCluster({ kusk: false });
const { running, withdraw, answering, mend } = scenesIn(cluster);
const NOW = { gracePeriod: "0s" };
const FINALIZER = ["example.test/operator"];

const passed = async () => changes(await cluster.pass());
const app = (name = "app") =>
  deployment(cluster.ns, name, {
    pod: { serviceAccountName: "account", volumes: [{ name: "files", configMap: { name: "files" } }] },
  });
const under = () => [
  serviceAccount(cluster.ns, "account"),
  configMap(cluster.ns, "files"),
  networkPolicy(cluster.ns, "fence", { matchExpressions: [{ key: "app", operator: "Exists" }] }),
];
const other = () => configMap(cluster.ns, "unrelated");
const declare = (...resources) => cluster.install({ features: [featureOf("f", resources)] });
const writesTo = (method) =>
  cluster.proxy.requests
    .filter((request) => request.method === method && request.path.includes(`/${cluster.ns}/`))
    .filter(({ path }) => !path.includes("/servicereports"))
    .map(({ path }) => path.split("/").at(-1));

describe("creating", () => {
  it("puts what a workload relies on before it, and deleting after it, whatever the declared order", async () => {
    const set = { ...deployment(cluster.ns, "set", { spec: { serviceName: "headless" } }), kind: "StatefulSet" };
    await running([featureOf("f", [app(), other(), ...under(), set, service(cluster.ns, "headless")])], NOW);
    expect(writesTo("PATCH")).toEqual(["account", "files", "fence", "app", "unrelated", "headless", "set"]);
    await withdraw("f");
    await cluster.pass();
    expect(writesTo("DELETE")).toEqual(["set", "headless", "app", "fence", "files", "account", "unrelated"]);
  });

  it("stops at a refusal only what relies on the refused object", async () => {
    await cluster.install({ catalogs: ["mocking"] });
    await cluster.apply(definitionMap(cluster.ns, "orders", MOCKED));
    answering(
      ({ method, path }) => method === "PATCH" && path.includes("/networkpolicies/"),
      status(403, "Forbidden", "denied by policy"),
    );
    const outcomes = async () =>
      (await cluster.pass()).changes.map(({ outcome, object }) => `${outcome} ${object.kind}`);
    expect(await outcomes()).toEqual([
      "done ConfigMap",
      "done Service",
      "done Service",
      "failed NetworkPolicy",
      "deferred Deployment",
    ]);
    expect(await cluster.list("apps/v1", "Deployment", "housekeeper-mocks")).toEqual([]);
    mend();
    expect(await outcomes()).toEqual(["done NetworkPolicy", "done Deployment"]);
  });

  it("waits while what it relies on is still being deleted", async () => {
    await running([featureOf("f", [...under(), app()])]);
    await cluster.patch(under()[1], { metadata: { finalizers: FINALIZER } });
    await cluster.remove(under()[1], app());
    expect(await passed()).toEqual(["create pending Terminating ConfigMap/files", "skip held Blocked Deployment/app"]);
    await cluster.patch(under()[1], { metadata: { finalizers: null } });
    expect(await passed()).toEqual(["create done Needed ConfigMap/files", "create done Needed Deployment/app"]);
  });
});

describe("whatever stays keeps what it relies on", () => {
  const names = async () =>
    (await Promise.all([...under(), app(), other()].map((one) => cluster.get(one)))).flatMap(
      (live) => live?.metadata.name ?? [],
    );

  it.each([
    ["is kept", () => cluster.patch(app(), { metadata: { labels: { "housekeeper.dev/keep": "true" } } })],
    ["is not ours", () => cluster.patch(app(), { metadata: { labels: { "housekeeper.dev/feature": null } } })],
    [
      "cannot be deleted",
      () => answering((request) => isDelete(request) && request.path.endsWith("/app"), status(403, "Forbidden")),
    ],
  ])("a workload that %s", async (_, stay) => {
    await running([featureOf("f", [...under(), app(), other()])], NOW);
    await stay();
    await withdraw("f");
    await cluster.pass();
    expect(await names()).toEqual(["account", "files", "fence", "app"]);
    await cluster.remove(app());
    await cluster.pass();
    expect(await names()).toEqual([]);
  });

  it("and is not marked for it, where the workload will never go", async () => {
    await running([featureOf("f", [...under(), app()])]);
    await cluster.patch(app(), { metadata: { labels: { "housekeeper.dev/feature": null } } });
    await withdraw("f");
    expect((await passed()).filter((change) => change.startsWith("mark"))).toEqual([]);
  });
});

describe("an object with an operator's finalizer", () => {
  const managed = () => service(cluster.ns, "managed", { selector: { app: "other" } });
  async function unusedOperator() {
    await running([featureOf("f", [managed(), ...under(), app()])], NOW);
    await cluster.patch(managed(), { metadata: { finalizers: FINALIZER } });
    await withdraw("f");
  }
  const finish = () => cluster.patch(managed(), { metadata: { finalizers: null } });

  it("keeps the operator and its account until it is gone", async () => {
    await unusedOperator();
    const waiting = ["Deployment/app", "NetworkPolicy/fence", "ConfigMap/files", "ServiceAccount/account"];
    expect(await passed()).toEqual([
      "delete pending Unused Service/managed",
      ...waiting.map((one) => `keep held DependentsRemain ${one}`),
    ]);
    await finish();
    expect(await passed()).toEqual(waiting.map((one) => `delete done Unused ${one}`));
  });

  it("goes in one pass with all the rest, if the operator is quick", async () => {
    await unusedOperator();
    cluster.proxy.intercept = onFirst(
      ({ method, path }) => method === "GET" && path.endsWith("/managed"),
      async () => {
        await finish();
      },
    );
    expect((await cluster.pass()).changes.map(({ action, outcome }) => `${action} ${outcome}`)).toEqual(
      Array(5).fill("delete done"),
    );
  });
});

describe("a dropped object", () => {
  it("stays, even through a cleanup, until its replacement is ready", async () => {
    await running([featureOf("f", [deployment(cluster.ns, "old")])], NOW);
    await declare(deployment(cluster.ns, "new"));
    const stays = "keep held ReplacementMissing Deployment/old";
    expect(changes(await cluster.pass({ dryRun: true }))).toEqual(["create planned Needed Deployment/new", stays]);
    expect(await passed()).toEqual(["create done Needed Deployment/new", stays]);
    expect((await cluster.cleanup({ skipGracePeriod: true })).changes).toMatchObject([
      { outcome: "held", message: expect.stringContaining("0 of 1 pods") },
    ]);
    await cluster.makeReady(deployment(cluster.ns, "new"));
    expect(await passed()).toEqual(["delete done Dropped Deployment/old"]);
  });

  it("stays while a workload names it, but a dropped NetworkPolicy goes", async () => {
    await running([featureOf("f", [...under(), app()])], NOW);
    await declare(under()[0], app());
    await cluster.pass();
    await cluster.makeReady(app());
    expect(await passed()).toEqual([
      "delete done Dropped NetworkPolicy/fence",
      "keep held DependentsRemain ConfigMap/files",
    ]);
  });

  it("that instances share stays while one of them still names it", async () => {
    const sharing = (name) => {
      const each = deployment(cluster.ns, "app-${instance}", { pod: { serviceAccountName: name } });
      return featureOf("f", [serviceAccount(cluster.ns, name), each], { perDefinition: true });
    };
    await running([sharing("old")], NOW);
    await cluster.install({ features: [sharing("new")] });
    answering(({ method, path }) => method === "PATCH" && path.includes("/deployments/"), status(403, "Forbidden"));
    expect(await passed()).toContain("keep held DependentsRemain ServiceAccount/old");
    mend();
    expect(await passed()).toContain("delete done Dropped ServiceAccount/old");
  });

  it("whose host port keeps its replacement's pods from starting goes in a cleanup", async () => {
    const onHost = (name) =>
      deployment(cluster.ns, name, { container: { ports: [{ containerPort: 80, hostPort: 80 }] } });
    await running([featureOf("f", [onHost("old")])], NOW);
    await declare(onHost("new"));
    expect(await passed()).toContain("keep held ReplacementMissing Deployment/old");
    expect(changes(await cluster.cleanup())).toEqual(["delete done Dropped Deployment/old"]);
  });

  it("that blocks its own replacement is named, and a cleanup swaps the two", async () => {
    const exposed = (name) => service(cluster.ns, name, { type: "NodePort", ports: [{ port: 80, nodePort: 30_080 }] });
    await running([featureOf("f", [exposed("old")])]);
    await declare(exposed("new"));
    const report = await cluster.markAndSweep();
    expect(changes(report)).toEqual(["skip held Blocked Service/new", "keep held ReplacementMissing Service/old"]);
    expect(report.problems).toMatchObject([
      { message: expect.stringMatching(/Service .*\/old still has the node port 30080.*cleanup/) },
    ]);
    expect(changes(await cluster.cleanup())).toEqual([
      "delete done Dropped Service/old",
      "create done Needed Service/new",
    ]);
  });
});
