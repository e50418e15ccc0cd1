// Rule 11, for callers that are hard to see. Each case in which an add-on stays has a twin in which it sleeps.
import { describe, expect, it } from "vitest";
import { fromSecret, mounting, redis, resource, served, sleeper, sleepPolicy } from "../../dev/harness/add-ons.ts";
import { deployment, feature, namespaceOf, service } from "../../dev/harness/builders.ts";
import { withMetadata } from "../../shared/kubernetes/objects/object.ts";
import { fateOf, previewOf } from "../support/verdicts.ts";
import { CACHE, app, appWith, thing, file, annotated, WHOLE, mountingSecret, sleepingIn } from "./support/hiding.ts";
import { bare } from "../../shared/util/message.ts";

describe("a hidden address", () => {
  it.for([
    ["a Secret", (name) => [app({ [name]: fromSecret("app", "a") })]],
    ["a Secret, by way of another variable", (name) => [app({ H: fromSecret("app", "a"), [name]: "tcp://$(H)" })]],
    ["a file", (name) => [app({ [`${name}_FILE`]: "/etc/a" })]],
    ["a file that a flag names", (name) => [appWith({ args: [`--${name.toLowerCase()}-file=/etc/a`] })]],
    ...[
      "vault:secret/data/a#b",
      "op://a/b/c",
      "arn:aws:secretsmanager:r:1:secret:a",
      "a@azurekeyvault",
      "ENC(abc)",
    ].map((value) => [value, (name) => [app({ [name]: value })]]),
    ["a vault, in the middle of a URL", (name) => [app({ [name]: "tcp://u:${vault:a/b#c}@${vault:a/b#d}" })]],
    ["a file under another convention", (name) => [app({ [`FILE__${name}`]: "$(DIRECTORY)/a" })]],
    ["a file's URL", (name) => [app({ [name]: "file:///etc/a" })]],
    ["a file that a script reads", (name) => [appWith({ args: [`export ${name}=$(cat /etc/a); run`] })]],
    ["a Secret whose own name tells", (name) => [app({ STORE: fromSecret(name.toLowerCase(), "a") })]],
    ["hexadecimal", (name) => [app({ [name]: "63616368652e73686f702e737663" })]],
    ["the shortest encoded word", (name) => [app({ [name]: "Q".repeat(24) })]],
    [
      "a file, named in a file",
      (name) => [file(`a: 1\n"${name}_FILE": "/etc/a"\n`), appWith({}, mounting("file").pod)],
    ],
    [
      "a vault, named in a file",
      (name) => [file(`a=1\n${name}=vault:secret/a#b\n`), appWith({}, mounting("file").pod)],
    ],
  ])("in %s", async ([, hiding]) => {
    const fates = [await fateOf(CACHE, hiding("REDIS_URL")), await fateOf(CACHE, hiding("DATABASE_URL"))];
    expect(fates).toEqual(["Secret app", "sleeps"]);
  });

  it.for([
    ["axllent/mailpit", "SMTP_HOST", "SMTP_PASSWORD"],
    ["redis", "CELERY_BROKER_URL", "CACHE_KEY_SALT"],
    ["dexidp/dex", "OIDC_ISSUER", "OIDC_CLIENT_SECRET"],
    ["jaegertracing/jaeger", "OTEL_EXPORTER_OTLP_ENDPOINT", "TRACING_TOKEN"],
  ])("of %s is told by %s, and not by %s", async ([image, address, credential]) => {
    const addOn = redis("shop", "add-on", { container: { image } });
    const fateWith = (name) => fateOf(addOn, [app({ [name]: fromSecret("app", "a") })]);
    expect([await fateWith(address), await fateWith(credential)]).toEqual(["Secret app", "sleeps"]);
  });

  it("is not a path or a digest under a protocol's name", async () => {
    expect(await fateOf(CACHE, [app({ CACHE_FILE: "/tmp/a.db", CACHE_VERSION: "a1".repeat(20) })])).toBe("sleeps");
  });

  it("is named without any of the text around it", async () => {
    const { report } = await previewOf([
      sleeper(CACHE),
      ...served(CACHE),
      file("a: 1\nu: redis://a:redis-hunter2=ENC(x@h"),
    ]);
    expect([report.features[0].possibleCallers.length, JSON.stringify(report).includes("hunter2")]).toEqual([1, false]);
  });

  it("in a custom resource's own kind of reference", async () => {
    const fateWith = (field) => fateOf(CACHE, [thing({ [field]: { urlSecretRef: { name: "a", key: "b" } } })]);
    expect([await fateWith("redis"), await fateWith("database")]).toEqual(["Secret thing", "sleeps"]);
  });

  it("where a variable stands for the Service's name", async () => {
    const fateWith = (namespace) => fateOf(CACHE, [appWith({ args: [`redis://\${STORE}.${namespace}.svc:6379`] })]);
    expect([await fateWith("shop"), await fateWith("other")]).toEqual(["VariableHost app", "sleeps"]);
  });
});

describe("a whole Secret", () => {
  it.for([
    ["as variables", appWith(WHOLE), "Secret app"],
    ["as files", appWith({}, mountingSecret("app-config")), "Secret app"],
    ["from Vault's agent", annotated(app({}), { "vault.hashicorp.com/agent-inject-secret-env": "a/b" }), "Secret app"],
    ["from a wrapper", appWith({ command: ["doppler", "run", "--", "app"] }), "Secret app"],
    ["with a vague name", appWith({}, mountingSecret("shop-admin")), "Secret app"],
    [
      "of which one file is taken",
      appWith({}, { volumes: [{ name: "a", secret: { secretName: "a", items: [{ key: "local.py" }] } }] }),
      "Secret app",
    ],
    ["from a file that a script runs", appWith({ args: [". /vault/secrets/env && run"] }), "Secret app"],
    ["that is a certificate", appWith({}, mountingSecret("webhook-tls")), "sleeps"],
    ["of which one key is taken", app({ TOKEN: fromSecret("app", "token") }), "sleeps"],
  ])("%s may hold the address of a shared add-on", async ([, caller, expected]) => {
    expect(await fateOf(CACHE, [caller])).toBe(expected);
  });

  it("does not if its namespace has that add-on under the same name", async () => {
    const fateBeside = (name) => fateOf(CACHE, [appWith(WHOLE), ...served(redis("team", name))]);
    expect([await fateBeside("sessions"), await fateBeside("cache")]).toEqual(["Secret app", "sleeps"]);
  });

  it("does not if the add-on has an application beside it", async () => {
    expect(await fateOf(CACHE, [appWith(WHOLE), deployment("shop", "web")])).toBe("SameNamespace web");
  });

  it("makes an add-on a possible caller of those beside it, and a credential does not", async () => {
    const proxy = (container) => deployment("shop", "login", { container: { image: "oauth2-proxy", ...container } });
    const env = [{ name: "OAUTH2_PROXY_COOKIE_SECRET", valueFrom: fromSecret("login", "cookie-secret") }];
    const web = deployment("shop", "web");
    expect(await fateOf(CACHE, [proxy(WHOLE), web])).toBe("SameNamespace login,SameNamespace web");
    expect(await fateOf(CACHE, [proxy({ env })])).toBe("sleeps");
  });
});

describe("one preview", () => {
  const route = (host) => resource("networking.k8s.io/v1", "Ingress", "a", "r", { spec: { rules: [{ host }] } });
  const caches = ["a", "b"].flatMap((namespace) => served(redis(namespace)));

  it.for([
    ["a Secret", app({ REDIS_URL: fromSecret("app", "url") }, "a"), ["b"]],
    ["a variable for the namespace", file("redis-cli -h cache.${NAMESPACE}.svc", "a"), ["b"]],
    ["a namespace that is partly a variable", file("cache.pr-${NUMBER}.svc", "a"), ["b"]],
    [
      "a plugin's choice of store",
      resource("configuration.konghq.com/v1", "KongPlugin", "a", "p", { config: { storage: "cache" } }),
      ["b"],
    ],
    ["an Ingress for a host of that name", route("cache"), ["a", "b"]],
  ])("keeps no other awake with %s", async ([, object, expected]) => {
    expect(await sleepingIn(["a", "b"], [...caches, object])).toEqual(expected);
  });

  it.for([
    ["a Secret", app({ REDIS_URL: fromSecret("app", "url") })],
    ["a variable for the namespace", file("redis-cli -h cache.${NAMESPACE}.svc")],
  ])("is unlike a namespace with no Redis, which keeps all with %s", async ([, object]) => {
    expect(await sleepingIn(["a", "b"], [...caches, object])).toEqual([]);
  });

  it("keeps no other awake with variables for its release and its namespace", async () => {
    const released = ["a", "b"].flatMap((namespace) => served(redis(namespace, `${namespace}-redis`)));
    expect(await sleepingIn(["a", "b"], [...released, file("${RELEASE}-redis.${NAMESPACE}.svc", "a")])).toEqual(["b"]);
  });

  it("has its own application named first, and is not told to ignore a whole policy's possible callers", async () => {
    const hiding = (namespace) => app({ REDIS_URL: fromSecret("app", "url") }, namespace);
    const { report } = await previewOf([
      sleepPolicy("previews", "preview"),
      namespaceOf("z", { env: "preview" }),
      ...served(redis("z")),
      hiding("a"),
      deployment("z", "web"),
    ]);
    expect(report.features[0].possibleCallers.map(({ source }) => source.namespace)).toEqual(["z", "a"]);
    expect(bare(report.changes[0].message)).toMatch(/a feature of its own with possibleCallers: Ignore/);
  });
});

describe("a caller beyond the cluster", () => {
  const front = (marks) => withMetadata(service("shop", "front", { selector: { app: "cache" } }), marks);
  const connector = (selector) => resource("skupper.io/v2alpha1", "Connector", "shop", "front", { spec: { selector } });
  const exportOf = (namespace) => resource("multicluster.x-k8s.io/v1alpha1", "ServiceExport", namespace, "front", {});

  it.for([
    ["Linkerd", (value) => [front({ labels: { "mirror.linkerd.io/exported": value } })], "true", "false"],
    ["Cilium", (value) => [front({ annotations: { "service.cilium.io/global": value } })], "true", "false"],
    ["Tailscale", (value) => [front({ annotations: { "tailscale.com/expose": value } })], "true", "false"],
    ["a ServiceExport", (namespace) => [front({}), exportOf(namespace)], "shop", "team"],
    [
      "Consul",
      (name) => [
        resource("consul.hashicorp.com/v1alpha1", "ExportedServices", "consul", "front", {
          spec: { services: [{ name }] },
        }),
      ],
      "cache",
      "web",
    ],
    ["Skupper", (selector) => [connector(selector)], "app=cache", "app=web"],
  ])("may come through %s", async ([, exporting, on, off]) => {
    expect([await fateOf(CACHE, exporting(on)), await fateOf(CACHE, exporting(off))]).toEqual([
      "Exposed front",
      "sleeps",
    ]);
  });

  it("or may be a native sidecar, which an init container is not", async () => {
    const beside = (restartPolicy) =>
      redis("shop", "cache", { pod: { initContainers: [{ name: "worker", image: "acme/worker", restartPolicy }] } });
    expect([await fateOf(beside("Always")), await fateOf(beside(undefined))]).toEqual(["SamePod cache", "sleeps"]);
  });
});

describe("a feature's own route", () => {
  const dex = deployment("auth", "dex", { container: { image: "dexidp/dex" } });
  const backend = { service: { name: "dex" } };
  const ROUTES = [
    resource("networking.k8s.io/v1", "Ingress", "auth", "dex", {
      spec: { rules: [{ host: "dex.example.com", http: { paths: [{ backend }] } }] },
    }),
    resource("gateway.networking.k8s.io/v1", "HTTPRoute", "auth", "dex", {
      spec: { hostnames: ["Dex.example.com"], rules: [{ backendRefs: [{ name: "dex" }] }] },
    }),
    resource("traefik.io/v1alpha1", "IngressRoute", "auth", "dex", {
      spec: { routes: [{ match: "Host(`dex.example.com`) && PathPrefix(`/`)", services: [{ name: "dex" }] }] },
    }),
  ];
  const rule = { object: { apiVersion: "example.test/v1", kind: "Thing", pointsAt: "auth/dex" } };

  it.for(ROUTES)("gives it an address, if it is a $kind", async (route) => {
    for (const asking of [{ findCallers: true }, { neededWhen: [rule] }]) {
      const owner = feature("dex", { ...asking, resources: [...served(dex), route] });
      const demandWith = async (issuer) => (await previewOf([owner, thing({ issuer })])).report.features[0].demand;
      const issuers = [
        "https://dex.example.com/dex",
        "https://dex.example.com.other.test",
        "https://a.dex.example.com",
      ];
      expect(await Promise.all(issuers.map(demandWith))).toEqual(["Needed", "Unused", "Unused"]);
    }
  });

  it("exposes it", async () => {
    const fateWith = async (routes) => {
      const { report } = await previewOf([sleeper(dex, { resources: routes }), ...served(dex), ...routes]);
      return report.changes.find(({ object }) => object.kind === "Deployment").reason;
    };
    expect([await fateWith(ROUTES.slice(0, 1)), await fateWith([])]).toEqual(["PossibleCallers", "Unused"]);
  });
});
