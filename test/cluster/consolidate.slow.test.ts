import { loadAll } from "js-yaml";
import { describe, expect, it } from "vitest";
import { configMap, deployment, namespaceOf, service } from "../../dev/harness/builders.ts";
import { useCluster } from "../support/cluster.ts";
import { managerServices } from "../support/kusk-install.ts";

const cluster = useCluster();
const sibling = (name, spec) => service(cluster.ns, name, { selector: { app: "shared" }, ...spec });

describe("consolidate", () => {
  it.each([
    ["", "kusk-gateway-xds-service"],
    [" --name kusk-gateway-manager", "kusk-gateway-manager"],
  ])("makes one Service of the manager's three, xDS first, which the server accepts%s", async (flags, name) => {
    await cluster.kubectl("apply -f -", [
      namespaceOf("kusk-system"),
      ...managerServices(),
      service("kusk-system", "other"),
    ]);
    let result;
    const writes = await cluster.writesDuring(
      async () => (result = await cluster.cli(`consolidate -n kusk-system${flags}`)),
      cluster.plane.admin.user,
    );
    expect([result.status, writes, loadAll(result.stdout).length]).toEqual([0, [], 1]);

    await cluster.kubectl("apply -f -", result.stdout);
    const merged = await cluster.get(service("kusk-system", name));
    expect(merged.spec.ports.map(({ port, targetPort }) => `${port} ${targetPort}`)).toEqual([
      "18000 xds",
      "17000 validator",
      "19000 auth",
    ]);
    expect(merged.metadata.labels["app.kubernetes.io/component"]).toBe("xds-service");
  });

  it.each([
    [{ ports: [{ name: "other", port: 80, targetPort: 9 }] }, "port 80 leads to 80 in a but to 9 in b"],
    [{ ports: [{ name: "http", port: 81 }] }, "the port name http is 80 in a but 81 in b"],
    [{ type: "NodePort" }, 'differ in type: "ClusterIP" and "NodePort"'],
    [{ clusterIP: "None" }, "only one is headless"],
  ])("refuses a clash: %j", async (spec, message) => {
    await cluster.apply(sibling("a"), sibling("b", spec));
    expect(await cluster.cli(`consolidate -n ${cluster.ns}`)).toMatchObject({
      status: 1,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
  });

  it("names unnamed ports, and lets a port that two share stand once", async () => {
    await cluster.apply(sibling("a"), sibling("b"), sibling("c", { ports: [{ port: 90 }] }));
    const { services } = await cluster.json(`consolidate -n ${cluster.ns}`);
    expect(services[0].spec.ports.map(({ name }) => name)).toEqual(["http", "tcp-90"]);
  });

  it("warns of what still names an old Service, and not of namesakes elsewhere", async () => {
    const elsewhere = await cluster.freshNamespace();
    const target = { name: "old-name", namespace: cluster.ns };
    const webhook = {
      name: "w.example.test",
      clientConfig: { service: target },
      sideEffects: "None",
      admissionReviewVersions: ["v1"],
    };
    await cluster.apply(
      sibling("first"),
      sibling("old-name", { ports: [{ name: "admin", port: 90 }] }),
      {
        apiVersion: "admissionregistration.k8s.io/v1",
        kind: "ValidatingWebhookConfiguration",
        metadata: { name: "hook" },
        webhooks: [webhook],
      },
      {
        apiVersion: "networking.k8s.io/v1",
        kind: "Ingress",
        metadata: { name: "in", namespace: cluster.ns },
        spec: { defaultBackend: { service: { name: "old-name", port: { number: 90 } } } },
      },
      {
        apiVersion: "gateway.kusk.io/v1alpha1",
        kind: "StaticRoute",
        metadata: { name: "route", namespace: elsewhere },
        spec: { upstream: { service: { ...target, port: 90 } } },
      },
      configMap(elsewhere, "remote", { url: `http://old-name.${cluster.ns}.svc:90` }),
      configMap(elsewhere, "namesake", { url: "http://old-name:90" }),
      configMap(cluster.ns, "linked", { script: "curl $OLD_NAME_SERVICE_HOST" }),
      configMap(cluster.ns, "longer", { url: "http://old-name-two" }),
      deployment(cluster.ns, "client", { container: { env: [{ name: "URL", value: "old-name:90" }] } }),
    );
    const { warnings, status } = await cluster.json(`consolidate -n ${cluster.ns}`);
    expect(status).toBe(0);
    expect(warnings.map(({ subject }) => subject.name).toSorted()).toEqual([
      "client",
      "hook",
      "in",
      "linked",
      "remote",
      "route",
    ]);
    expect(warnings.find(({ subject }) => subject.name === "client").message).toContain(
      "containers[0].env[0].value names the Service old-name",
    );
  });
});
