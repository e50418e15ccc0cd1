import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { decide } from "../../../shared/engine/plan/decide.ts";
import { withMetadata } from "../../../shared/kubernetes/objects/object.ts";
import {
  fromSecret,
  mounting,
  ofRelease,
  redis,
  resource,
  served,
  sleeper,
  withVariables,
} from "../../../dev/harness/add-ons.ts";
import {
  configMap,
  definition,
  definitionMap,
  deployment,
  feature,
  service,
  UNREADABLE,
} from "../../../dev/harness/builders.ts";
import { settingsOf, snapshotOf } from "../../support/snapshots.ts";

const HOST = "cache.shop.svc.cluster.local";
const CACHE = ofRelease(redis("shop", "cache", mounting("cache-config-aaaaaaaaaa")));

/** `used`, `idle`, `Unknown`, or the reasons of its possible callers. */
async function verdict(objects, workload = CACHE, spec = {}) {
  const snapshot = await snapshotOf([settingsOf(), sleeper(workload, spec), ...served(workload), ...objects]);
  const { name } = workload.metadata;
  const { demand } = decide(snapshot, {}).verdicts.get(name);
  const possible = snapshot.callers.get(name).suspicion.listed.map(({ reason, source }) => `${reason} ${source.name}`);
  return demand === "Unused" ? possible.join() || "idle" : ({ Needed: "used" }[demand] ?? demand);
}

const pod = (namespace, name, container, more = {}) =>
  resource("v1", "Pod", namespace, name, {
    spec: { containers: [{ name: "main", image: "acme/app", ...container }] },
    ...more,
  });
const binary = (bytes) => ({ ...configMap("team", "binary", {}), binaryData: { file: bytes.toString("base64") } });
const ingress = (name) =>
  resource("networking.k8s.io/v1", "Ingress", "shop", "public", { spec: { defaultBackend: { service: { name } } } });

describe("a caller", () => {
  it.for([
    ["of the same release and chart", ofRelease(withVariables("shop", "server", { STORE: "cache:6379" }))],
    ["that is the release's own Ingress", ofRelease(ingress("cache"))],
    ["in a mesh's configuration", configMap("istio-system", "istio", { mesh: `service: shop/${HOST}` })],
    [
      "in an EnvoyFilter",
      resource("networking.istio.io/v1alpha3", "EnvoyFilter", "mesh", "f", {
        spec: { cluster: `outbound|80||${HOST}` },
      }),
    ],
    [
      "in a VirtualService",
      resource("networking.istio.io/v1", "VirtualService", "shop", "v", {
        spec: { http: [{ route: [{ destination: { host: "cache" } }] }] },
      }),
    ],
    [
      "that is a Rollout",
      { ...withVariables("team", "app", { STORE: HOST }), apiVersion: "argoproj.io/v1alpha1", kind: "Rollout" },
    ],
    [
      "in an ExternalSecret's template",
      resource("external-secrets.io/v1", "ExternalSecret", "team", "s", {
        spec: { target: { template: { data: { url: `redis://:{{ .pw }}@${HOST}` } } } },
      }),
    ],
    [
      "of a kind that nobody has heard of",
      resource("example.test/v1", "Thing", "", "t", { spec: { to: { name: "cache", namespace: "shop" } } }),
    ],
    ["that is a bare Pod", pod("team", "once", { args: [HOST] })],
    [
      "that builds the address from variables",
      withVariables("team", "app", { H: "cache", N: "shop", URL: "redis://$(H).$(N)" }),
    ],
    ["that names the namespace apart", withVariables("team", "app", { STORE_HOST: "cache", STORE_NAMESPACE: "shop" })],
    [
      "in an annotation",
      withMetadata(deployment("team", "app"), { annotations: { "example.test/sidecar-config": HOST } }),
    ],
    ["through an ExternalName", service("team", "store", { type: "ExternalName", externalName: HOST })],
    ["in a file saved as UTF-16", binary(Buffer.from(`\uFEFFhost=${HOST}\r\n`, "utf16le"))],
    ["in a file saved as Latin-1", binary(Buffer.from(`# Größe\nhost=${HOST}`, "latin1"))],
    ["in a gzipped file", binary(gzipSync(HOST))],
    ["with a bare name in a definition", definitionMap("team", "api", definition({ "x-store": "cache:6379" }))],
    ["in a definition that cannot be parsed", definitionMap("team", "api", `${UNREADABLE}# ${HOST}`)],
  ])("%s counts", async ([, caller]) => {
    expect(await verdict([caller])).toBe("used");
  });

  it.for([
    ["a bare name in another namespace", withVariables("team", "app", { STORE_HOST: "cache" })],
    ["a key", configMap("shop", "collector", { config: "receivers:\n  cache:\n    port: 1\n" })],
    ["a finished Pod", pod("team", "once", { args: [HOST] }, { status: { phase: "Succeeded" } })],
    ["a monitor", resource("monitoring.coreos.com/v1", "Probe", "team", "p", { spec: { targets: [HOST] } })],
    ["its own ConfigMap", configMap("shop", "cache-config-aaaaaaaaaa", { announce: HOST })],
    [
      "its own next ConfigMap, before that is mounted",
      configMap("shop", "cache-config-bbbbbbbbbb", { announce: HOST }),
    ],
    [
      "its own exporter",
      ofRelease(deployment("shop", "metrics", { container: { image: "redis_exporter", args: [HOST] } })),
    ],
    ["an unreadable definition that does not name it", definitionMap("team", "api", UNREADABLE)],
  ])("is not %s", async ([, object]) => {
    expect(await verdict([object])).toBe("idle");
  });

  it("is not a Secret of the same name, though what uses that may be calling", async () => {
    const spec = { token: { secretKeyRef: { name: "cache", key: "t" } } };
    expect(await verdict([resource("example.test/v1", "Thing", "shop", "t", { spec })])).toBe("Secret t");
  });

  it("counts through a ConfigMap that it shares with the add-on", async () => {
    const shared = configMap("shop", "cache-config-aaaaaaaaaa", { STORE: HOST });
    expect(await verdict([shared, deployment("shop", "app", mounting(shared.metadata.name))])).toBe("used");
  });

  it("counts through the add-on's own proxy", async () => {
    const proxy = served(ofRelease(deployment("shop", "front", { container: { image: "haproxy:3", args: [HOST] } })));
    expect(await verdict(proxy)).toBe("idle");
    expect(await verdict([...proxy, withVariables("team", "app", { STORE: "front.shop:6379" })])).toBe("used");
  });

  it("counts for a Service that was added later", async () => {
    const later = service("shop", "sessions", { selector: { app: "cache" } });
    expect(await verdict([later, withVariables("team", "app", { STORE: "sessions.shop" })])).toBe("used");
  });

  it("may hide in an object that is too large to search", async () => {
    expect(await verdict([binary(gzipSync(Buffer.alloc(40_000_000)))])).toBe("Unsearched binary");
  });

  it("installs a feature whose Service does not exist yet, which its own last Pod does not", async () => {
    const resources = served(redis("shop", "cache", { container: { args: [HOST] } }));
    const demandWith = async (caller) =>
      decide(
        await snapshotOf([settingsOf(), feature("cache", { findCallers: true, resources }), caller]),
        {},
      ).verdicts.get("cache").demand;
    const last = pod("shop", "cache-5d4-x", { args: [HOST] });
    expect(await demandWith(last)).toBe("Needed");
    const ownerReferences = [{ kind: "ReplicaSet", name: "cache-5d4", controller: true }];
    expect(await demandWith({ ...last, metadata: { ...last.metadata, ownerReferences } })).toBe("Unused");
  });
});

describe("a collector", () => {
  const collector = deployment("traces", "otel", {
    container: { image: "otel/opentelemetry-collector-contrib", args: ["--config=/etc/config.yaml"] },
    ...mounting("otel"),
  });
  const receiving = (receivers) =>
    configMap("traces", "otel", {
      "config.yaml": JSON.stringify({
        receivers,
        service: { pipelines: { all: { receivers: Object.keys(receivers) } } },
      }),
    });
  const scraping = (target) => ({
    prometheus: { config: { scrape_configs: [{ static_configs: [{ targets: [target] }] }] } },
  });

  it.for([
    [{ filelog: {} }, "used"],
    [{ k8s_cluster: {} }, "used"],
    [scraping("shop:9090"), "used"],
    [{ otlp: {}, ...scraping("localhost:8888") }, "idle"],
  ])("with the receivers %j is %s", async ([receivers, expected]) => {
    expect(await verdict([receiving(receivers)], collector)).toBe(expected);
  });

  it("may pull if its configuration cannot be read", async () => {
    expect(await verdict([], collector)).toBe("MayPull otel");
  });
});

describe("a possible caller", () => {
  it.for([
    ["a workload in its namespace", [deployment("shop", "app")], "SameNamespace app"],
    ["another add-on in its namespace", [deployment("shop", "opa", { container: { image: "opa" } })], "idle"],
    [
      "a variable named after the add-on",
      [withVariables("team", "app", { REDIS_URL: fromSecret("app", "url") })],
      "Secret app",
    ],
    [
      "a key named after its Service",
      [withVariables("team", "app", { URL: fromSecret("app", "cache-url") })],
      "Secret app",
    ],
    ["an unrelated Secret", [withVariables("team", "app", { DATABASE_URL: fromSecret("app", "url") })], "idle"],
    ["a NodePort", [service("shop", "outside", { type: "NodePort", selector: { app: "cache" } })], "Exposed outside"],
  ])("%s", async ([, objects, expected]) => {
    expect(await verdict(objects)).toBe(expected);
  });

  it("is whoever can reach a host port", async () => {
    expect(
      await verdict([], redis("shop", "cache", { container: { ports: [{ containerPort: 6379, hostPort: 6379 }] } })),
    ).toBe("Exposed cache");
  });

  it("is not reported where the feature ignores them", async () => {
    expect(await verdict([deployment("shop", "app")], CACHE, { possibleCallers: "Ignore" })).toBe("idle");
  });
});

it("a workload with no Service is Unknown, since nothing can be looked for", async () => {
  const { verdicts } = decide(await snapshotOf([settingsOf(), sleeper(CACHE), CACHE]), {});
  expect(verdicts.get("cache")).toMatchObject({
    demand: "Unknown",
    unknownBecause: expect.stringContaining("no Service"),
  });
});
