import { describe, expect, it } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { withIdleValkey } from "../support/idle-valkey.ts";
import {
  configMap,
  definition,
  definitionMap,
  deployment,
  feature,
  listed,
  namespaceOf,
  service,
} from "../../dev/harness/builders.ts";
import { looseCrd } from "../../dev/control-plane/loose-crds.ts";
import { status } from "../../dev/harness/proxy.ts";
import { writeKubeconfig } from "../../dev/control-plane/kubeconfig.ts";
import { withValue } from "../../shared/util/json.ts";
import { writeFileSync } from "node:fs";
import { fromSecret, redis, resource, served, withVariables } from "../../dev/harness/add-ons.ts";

const cluster = useCluster({ kusk: false });
/** The next test begins with this namespace empty too. */
const TEAM = "gateway-services";
let ns, valkey;

const { ofRelease, client, scanned, drafted } = withIdleValkey(cluster, (made) => ({ ns, valkey } = made));

describe("scan", () => {
  it("finds an idle add-on and its cost with nothing installed, and only reads", async () => {
    const sidecar = {
      containers: [
        { name: "app", image: "example.test/shop:1" },
        { name: "cache", image: "redis:8" },
      ],
    };
    await cluster.apply(namespaceOf(TEAM), deployment(TEAM, "shop", { pod: sidecar }));
    let candidates;
    const requests = await cluster.requestsDuring(
      async () => (candidates = await scanned("--price cpu=10")),
      cluster.plane.admin.user,
    );
    expect(candidates).toMatchObject([
      {
        service: { namespace: ns, name: "valkey" },
        runs: "Valkey",
        managedBy: "Helm (release sessions)",
        idle: true,
        usedBy: [],
        cost: {
          pods: 2,
          cpuMillis: 1000,
          memoryBytes: 2 * 2 ** 30,
          storageBytes: 20 * 2 ** 30,
          loadBalancers: 0,
          monthly: 18.08,
        },
      },
    ]);
    expect(new Set(requests.map(({ verb }) => verb))).toEqual(new Set(["get", "list"]));
    expect(requests.filter(({ objectRef }) => objectRef?.resource === "secrets")).toEqual([]);
    expect((await cluster.cli("scan")).stdout).toContain('"Idle" means that no object holds its address');
  });

  it("says when a service's pods request nothing, since its cost then looks like none", async () => {
    await cluster.apply(client("opa", { image: "openpolicyagent/opa:1" }), service(ns, "opa"));
    const { stdout } = await cluster.cli("scan");
    expect(stdout).toMatch(/\/opa +OPA +idle +\$0\.00\n +holds 1 pod\n +requests no CPU or memory/);
    expect(stdout.match(/requests no CPU or memory/g)).toHaveLength(1);
  });

  it("names whoever points at any of its Services, in every place that it searches", async () => {
    const host = `valkey.${ns}.svc`;
    const metadata = { name: "hook" };
    const webhook = {
      name: "a.example.test",
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
      clientConfig: { service: { namespace: ns, name: "valkey" } },
    };
    const hook = ofRelease({
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "ValidatingWebhookConfiguration",
      metadata,
      webhooks: [webhook],
    });
    await cluster.addCrds(looseCrd("traefik.io", "Middleware", "middlewares", { version: "v1alpha1" }));
    const users = [
      client("by-variable", { env: [{ name: "CACHE", value: `redis://${host}:6379/0` }] }),
      client("by-argument", { args: [`--store=valkey-0.valkey-headless.${ns}:6379`] }),
      ofRelease(client("parent-chart", { args: ["valkey:6379"] }), "shop-2.0.0"),
      configMap(ns, "by-file", { "app.ini": `cache = ${host}` }),
      definitionMap(ns, "by-definition", definition({ "x-cache": { host } })),
      {
        apiVersion: "networking.k8s.io/v1",
        kind: "Ingress",
        metadata: { name: "by-ingress", namespace: ns },
        spec: { defaultBackend: { service: { name: "valkey", port: { number: 80 } } } },
      },
      {
        apiVersion: "traefik.io/v1alpha1",
        kind: "Middleware",
        metadata: { name: "by-policy", namespace: ns },
        spec: { rateLimit: { redis: { endpoints: [`${host}:6379`] } } },
      },
      hook,
    ];
    await cluster.apply(...users, client("elsewhere", { name: "valkey", args: ["valkey.abc.cache.amazonaws.com"] }));
    const [{ idle, usedBy }] = await scanned();
    await cluster.remove(...users);
    await cluster.removeCrd("middlewares.traefik.io");
    expect(idle).toBe(false);
    expect(usedBy.map(({ source }) => source.name).toSorted()).toEqual(
      users.map((user) => user.metadata.name).toSorted(),
    );
  });

  it("answers unknown, and not idle, where it may not list", async () => {
    cluster.proxy.intercept = ({ path }) => (path.endsWith("/cronjobs") ? status(403, "Forbidden") : undefined);
    const kubeconfig = `${cluster.plane.directory}/limited.kubeconfig`;
    writeKubeconfig(kubeconfig, { server: cluster.proxy.url, ca: cluster.plane.ca, token: cluster.plane.admin.token });
    expect(await cluster.json(`scan --kubeconfig ${kubeconfig}`)).toMatchObject({
      status: 1,
      candidates: [{ idle: false, state: "unknown", unknownBecause: expect.stringContaining("CronJob") }],
    });
  });

  it("does not take Kong's `policy: redis` for a host, and is in doubt about a plugin's Secret", async () => {
    await cluster.addCrds(looseCrd("configuration.konghq.com", "KongPlugin", "kongplugins"));
    await cluster.apply(client("redis", { image: "redis:8" }), service(ns, "redis"));
    const states = [];
    for (const fields of [
      { config: { policy: "redis", redis: { host: "x.amazonaws.com" } } },
      { config: { policy: "redis", redis_host: "redis" } },
      { configFrom: { secretKeyRef: {} } },
    ]) {
      await cluster.apply({
        apiVersion: "configuration.konghq.com/v1",
        kind: "KongPlugin",
        metadata: { name: "limit", namespace: ns },
        plugin: "rate-limiting",
        ...fields,
      });
      states.push((await scanned())[0].state);
    }
    await cluster.removeCrd("kongplugins.configuration.konghq.com");
    expect(states).toEqual(["idle", "used", "unknown"]);
  });

  it("follows a feature that already lists it", async () => {
    await cluster.install({ features: [feature("held", { mode: "Enabled", scaleToZero: [listed(valkey)] })] });
    expect(await scanned()).toMatchObject([{ feature: "held", state: "used" }]);
    expect((await drafted(`--service ${ns}/valkey`)).stderr).toContain("already belongs to the feature held");
  });

  it("names who might be calling and the step that would settle it, and totals that apart", async () => {
    await cluster.apply(client("shop", {}));
    expect(await scanned()).toMatchObject([
      { state: "unknown", idle: false, possibleCallers: [{ reason: "SameNamespace", source: { name: "shop" } }] },
    ]);
    expect((await cluster.cli("scan")).stdout).toMatch(
      /^Nothing can be put to sleep now[^]*Might be saved +\$36\.03 +not counted[^]*may be used through Deployment \S+shop.*\n +to settle it, /,
    );
  });

  it("lists a DaemonSet and an operator's workload, with the reason that they cannot sleep", async () => {
    const agent = { ...client("agent", { image: "otel/opentelemetry-collector:1" }), kind: "DaemonSet" };
    const ownerReferences = [
      { apiVersion: "example.test/v1", kind: "Store", name: "main", uid: "1", controller: true },
    ];
    await cluster.apply(agent, withValue(valkey, ["metadata", "ownerReferences"], ownerReferences));
    expect(await scanned()).toMatchObject([
      { canSleep: false, cautions: [expect.stringContaining("a DaemonSet has no replica count")] },
      { canSleep: false, cautions: [expect.stringContaining("its controller, Store main")] },
    ]);
  });

  it("searches Secrets only when asked, and prints no part of a value or of a password elsewhere", async (context) => {
    const secret = (url) => resource("v1", "Secret", TEAM, "app", { stringData: { url } });
    context.onTestFinished(() => cluster.remove(secret("")));
    await cluster.apply(namespaceOf(TEAM), withVariables(TEAM, "app", { REDIS_URL: fromSecret("app", "url") }));
    const [{ state, toSettle }] = await scanned();
    expect([state, toSettle.command]).toEqual(["unknown", `housekeeper scan --read-secrets -n ${ns}`]);
    expect(await scanned("--read-secrets")).toMatchObject([{ state: "unknown" }]);

    await cluster.apply(secret("redis://:hunter2@elsewhere.example.test"));
    expect(await scanned("--read-secrets")).toMatchObject([
      { state: "idle", cautions: [expect.stringContaining("Ignore")] },
    ]);
    const url = `redis://admin:hunter2@valkey.${ns}:6379`;
    await cluster.apply(secret(url), configMap(TEAM, "plain", { url }));
    const [{ usedBy }] = await scanned("--read-secrets");
    expect(usedBy).toContainEqual({
      source: { group: "", kind: "Secret", namespace: TEAM, name: "app" },
      at: "data.url",
    });
    for (const format of ["text", "json", "html", "markdown"])
      expect(JSON.stringify(await cluster.cli(`scan --read-secrets -o ${format}`))).not.toMatch(/hunter|admin:/);
  });

  it("with -n lists one namespace, whose callers may be anywhere", async () => {
    await cluster.apply(namespaceOf(TEAM), ...served(redis(TEAM)), configMap(TEAM, "caller", { host: `valkey.${ns}` }));
    expect(await scanned(`-n ${ns}`)).toMatchObject([{ runs: "Valkey", state: "used" }]);
  });

  it("with -n and rights to that namespace alone, lists its add-ons and calls none idle", async () => {
    cluster.proxy.intercept = ({ path }) =>
      /^\/apis?$/.test(path) || path.includes(`/namespaces/${ns}/`) || /^\/(api\/v1|apis\/[^/]+\/[^/]+)$/.test(path)
        ? undefined
        : status(403, "Forbidden");
    const kubeconfig = `${cluster.plane.directory}/limited.kubeconfig`;
    writeKubeconfig(kubeconfig, { server: cluster.proxy.url, ca: cluster.plane.ca, token: cluster.plane.admin.token });
    expect(await scanned(`-n ${ns} --kubeconfig ${kubeconfig}`)).toMatchObject([{ runs: "Valkey", state: "unknown" }]);
  });

  it("with --all-contexts scans each cluster, and names one that cannot be reached", async () => {
    const [dead, { kubeconfig }] = [`${cluster.plane.directory}/dead.kubeconfig`, cluster.plane.admin];
    const entry = { name: "dead", cluster: { server: "http://127.0.0.1:1" }, context: { cluster: "dead" } };
    writeFileSync(dead, JSON.stringify({ clusters: [entry], contexts: [entry] }));
    const options = { env: { KUBECONFIG: `${kubeconfig}:${dead}` } };
    const { status: code, clusters, problems } = await cluster.json("scan --all-contexts", options);
    expect([code, problems]).toEqual([1, [{ subject: "dead", message: expect.any(String) }]]);
    expect(clusters.flatMap(({ candidates }) => candidates)).toMatchObject([{ runs: "Valkey", state: "idle" }]);
    expect((await cluster.cli("scan --all-contexts", options)).stdout).toMatch(
      /^There are no totals[^]*CLUSTER +SERVICE[^]*1 add-on found: 1 idle/,
    );
  });

  it("refuses a price that it does not know", async () => {
    expect(await cluster.cli("scan --price gpu=3")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("cpu, memory"),
    });
  });
});
