// The names by which a team reaches its instance.
import { load } from "js-yaml";
import { describe, expect, it } from "vitest";
import {
  changes,
  configMap,
  definition,
  definitionMap,
  feature,
  reasons,
  service,
  UNREADABLE,
} from "../../dev/harness/builders.ts";
import { withMetadata } from "../../shared/kubernetes/objects/object.ts";
import { useCluster } from "../support/cluster.ts";
import { planFiles } from "../support/offline.ts";
import { aliasOf, asking, gatewayApiCrd, MOCKS, teamsIn } from "../support/teams.ts";
import { blocksOf } from "../e2e/manual/pages.ts";
import { status } from "../../dev/harness/proxy.ts";

const cluster = useCluster({ kusk: false });
const { mockOf, servicesOf, eventsOn, otherNamespace } = teamsIn(cluster);
const alias = (name = "stock", namespace = cluster.ns) => cluster.get(aliasOf(namespace, name));

async function passWith(...objects) {
  await cluster.install({ catalogs: ["mocking"] });
  await cluster.apply(...objects);
  return cluster.pass();
}

describe("an alias", () => {
  it("leads to the mock, is repaired, is held with it, and goes with it", async () => {
    expect((await passWith(asking(cluster.ns, "stock"))).problems).toEqual([]);
    const target = `${(await mockOf("stock")).metadata.name}.${MOCKS}.svc.cluster.local`;
    await cluster.patch(await alias(), { spec: { externalName: "elsewhere.test" } });
    await cluster.pass();
    expect((await alias()).spec).toMatchObject({ type: "ExternalName", externalName: target });
    await cluster.apply(definitionMap(cluster.ns, "stock", UNREADABLE));
    await cluster.markAndSweep();
    expect(await alias()).toBeDefined();
    await cluster.remove(asking(cluster.ns, "stock"));
    expect((await cluster.markAndSweep()).problems).toEqual([]);
    expect([await alias(), await mockOf("stock")]).toEqual([undefined, undefined]);
  });

  it("can be patched for a cluster with another domain, as the manual says", async () => {
    await passWith(asking(cluster.ns, "stock"));
    await cluster.patch(feature("mocking"), load(blocksOf("docs/mocks.md", "yaml")[0]));
    expect((await cluster.pass()).problems).toEqual([]);
    expect((await alias()).spec.externalName).toBe(
      `${(await mockOf("stock")).metadata.name}.${MOCKS}.svc.example.internal`,
    );
  });

  it("stays if the team marks it to be kept", async () => {
    await passWith(asking(cluster.ns, "stock"));
    await cluster.patch(await alias(), { metadata: { labels: { "housekeeper.dev/keep": "true" } } });
    await cluster.remove(asking(cluster.ns, "stock"));
    expect(changes(await cluster.markAndSweep())).toContain("keep held Kept Service/stock-mock");
  });

  it("follows a definition whose key is renamed", async () => {
    const map = asking(cluster.ns, "stock");
    await passWith(map);
    await cluster.apply({ ...map, data: { "api.json": map.data["openapi.yaml"] } });
    await cluster.markAndSweep();
    expect((await cluster.markAndSweep()).problems).toEqual([]);
    expect((await alias()).spec.externalName).toContain((await mockOf("stock")).metadata.name);
  });

  const quota = (namespace) => ({
    apiVersion: "v1",
    kind: "ResourceQuota",
    metadata: { name: "none", namespace },
    spec: { hard: { services: "0" } },
  });
  const withQuota = async (namespace) => {
    await cluster.apply(quota(namespace));
    await cluster.patch(quota(namespace), { status: { hard: { services: "0" }, used: { services: "0" } } }, "/status");
  };
  it.for([
    ["a Service of the team's", "stock", (ns) => cluster.apply(aliasOf(ns, "stock")), "another Service has that name"],
    ["a quota", "stock", withQuota, "quota"],
    ["a name that no Service can have", "v1.stock", () => {}, "no valid name"],
  ])("fails alone beside %s, and the team is told", async ([, name, arrange, cause]) => {
    const other = await otherNamespace();
    await arrange(other);
    const theirs = await cluster.list("v1", "Service", other);
    expect(reasons(await passWith(asking(other, name), asking(cluster.ns, "stock")))).toEqual(["AliasFailed"]);
    expect(await alias()).toBeDefined();
    await cluster.makeReady(await mockOf(name, other));
    await cluster.pass();
    expect(await servicesOf(name, other)).toMatchObject([
      { state: "Ready", addresses: [expect.stringContaining(MOCKS)], warnings: [expect.stringContaining(cause)] },
    ]);
    expect(await eventsOn(name, other)).toEqual(["Normal FeatureReady", "Warning NameFailed"]);
    await cluster.remove(asking(other, name));
    await cluster.markAndSweep();
    expect([await mockOf(name, other), await cluster.list("v1", "Service", other)]).toEqual([undefined, theirs]);
  });

  it("is not what adopt takes over, and a copy of its labels is never removed", async () => {
    await passWith(asking(cluster.ns, "stock"));
    const copy = withMetadata(service(cluster.ns, "copy"), (await alias()).metadata);
    await cluster.apply(copy, aliasOf(cluster.ns, "orders"), asking(cluster.ns, "orders"));
    const before = await Promise.all([cluster.get(copy), alias("orders")]);
    await cluster.cli("adopt mocking --yes");
    await cluster.remove(asking(cluster.ns, "stock"), asking(cluster.ns, "orders"));
    await cluster.markAndSweep();
    expect(await Promise.all([cluster.get(copy), alias("orders")])).toEqual(before);
  });

  it.for([
    ["a ConfigMap", configMap("${source.namespace}", "copy")],
    ["a Service with pods", service("${source.namespace}", "name")],
  ])("is all that may go into an asker's namespace, and not %s", async ([, manifest]) => {
    const { problems } = await planFiles({ "a.yaml": feature("a", { perNamespace: true, resources: [manifest] }) });
    expect(problems).toMatchObject([{ message: expect.stringContaining("only an ExternalName Service") }]);
  });
});

describe("a route", () => {
  const host = "${source.name}.${source.namespace}.mocks.example.com";
  const publish = async (name, spec) => {
    await cluster.patch(feature(name), { spec });
    await cluster.install({ catalogs: [name] });
    return cluster.pass();
  };

  it("publishes each mock under a host of its own, outlasts install, and goes with the mock", async () => {
    await cluster.addCrds(gatewayApiCrd("HTTPRoute"));
    await passWith(asking(cluster.ns, "stock"));
    const routes = () => cluster.list("gateway.networking.k8s.io/v1", "HTTPRoute", MOCKS);
    expect(await routes()).toEqual([]);
    expect(
      (await publish("mocking", { httpRoute: { parentRefs: [{ name: "internal" }], hostnames: [host] } })).problems,
    ).toEqual([]);
    const hostnames = [`stock.${cluster.ns}.mocks.example.com`];
    const backendRefs = [{ name: (await mockOf("stock")).metadata.name, port: 80 }];
    expect(await routes()).toMatchObject([{ spec: { hostnames, rules: [{ backendRefs }] } }]);
    expect(await servicesOf("stock")).toMatchObject([{ hosts: hostnames }]);
    expect(await cluster.writesDuring(() => cluster.pass())).toEqual([]);
    await cluster.apply(definitionMap(cluster.ns, "stock", definition()));
    await cluster.markAndSweep();
    expect(await routes()).toEqual([]);
  });

  it("publishes docs through an Ingress, and a host that is not valid fails alone", async () => {
    await cluster.install({ catalogs: ["api-docs"] });
    await cluster.apply(asking(cluster.ns, "stock", ["api-docs"]), asking(cluster.ns, "a".repeat(70), ["api-docs"]));
    expect(reasons(await publish("api-docs", { ingress: { hosts: [host] } }))).toEqual(["RouteFailed"]);
    expect(await cluster.list("networking.k8s.io/v1", "Ingress", "housekeeper-docs")).toMatchObject([
      { spec: { rules: [{ host: `stock.${cluster.ns}.mocks.example.com` }] } },
    ]);
    expect(await cluster.list("apps/v1", "Deployment", "housekeeper-docs")).toHaveLength(2);
  });

  it("that the server refuses leaves the mock ready, and the team is told", async () => {
    await passWith(asking(cluster.ns, "stock"));
    await cluster.makeReady(await mockOf("stock"));
    cluster.proxy.intercept = ({ method, path }) =>
      method !== "GET" && path.includes("/ingresses") ? status(403, "Forbidden", "exceeded quota") : undefined;
    expect(reasons(await publish("mocking", { ingress: { hosts: [host] } }))).toEqual(["RouteFailed"]);
    expect(await servicesOf("stock")).toMatchObject([{ state: "Ready", warnings: [expect.stringContaining("quota")] }]);
  });

  it("is refused if two instances could get one host", async () => {
    const spec = {
      perDefinition: true,
      ingress: { hosts: ["${source.name}.example.com"] },
      resources: [service("a", "a-${instance}")],
    };
    expect((await planFiles({ "a.yaml": feature("a", spec) })).problems).toMatchObject([
      { message: expect.stringContaining("each instance needs a host of its own") },
    ]);
  });
});

it("install refuses a route that would make the catalog's feature invalid", async () => {
  await cluster.install({ catalogs: ["mocking"] });
  const route = feature("mocking", { ingress: { hosts: ["mocks.example.com"] } });
  await expect(cluster.install({ features: [route] })).rejects.toThrow("each instance needs a host of its own");
  expect((await cluster.get(route)).spec.ingress).toBeUndefined();
});
