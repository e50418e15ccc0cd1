// Rule 11: the search drops nothing in silence. Each case in which an add-on stays has a twin in which it sleeps.
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { redis, served, sleeper } from "../../dev/harness/add-ons.ts";
import { configMap, custom, deployment } from "../../dev/harness/builders.ts";
import { nested } from "../../dev/harness/costly-objects.ts";
import { SEARCH_LIMITS } from "../../shared/add-ons/limits.ts";
import { withMetadata } from "../../shared/kubernetes/objects/object.ts";
import { fateOf, previewOf } from "../support/verdicts.ts";
import { CACHE, HOST, app, appWith, thing, file, binary, annotated, sleepingIn } from "./support/hiding.ts";

describe("an address that the search must not skip", () => {
  it.for([
    ["in a list called metadata", (host) => [thing({ metadata: [{ name: "redisHost", value: host }] })]],
    ["in a mapping called metadata", (host) => [thing({ triggers: [{ metadata: { address: host } }] })]],
    ["beside a list of containers", (host) => [thing({ containers: [], remoteWrite: [{ url: host }] })]],
    ["under a key that ends in namespace", (host) => [thing({ urlOfNamespace: `redis://${host}` })]],
    ["under the key image", (host) => [thing({ image: `http://${host}/resize` })]],
    ["under a selector", (host) => [thing({ storeSelector: { host } })]],
    ["in a ternary", (host) => [file(`prod ? '${host.slice(0, -4)}' : 'localhost'`)]],
    ["as a key", (host) => [thing({ weights: { [host]: 1 } })]],
    ["as a key in a file", (host) => [file(`weights:\n  ${host}: 1\n`)]],
    ["in a ConfigMap's annotation", (host) => [withMetadata(file(""), { annotations: { store: host } })]],
    ["in base64", (host) => [app({ SETTINGS: btoa(JSON.stringify({ host })) })]],
    [
      "in base64 over several lines",
      (host) => [file(btoa(`${"# a\n".repeat(13)}${host}`).replace(/.{76}/g, "$&\n  "))],
    ],
    ["in gzipped base64", (host) => [app({ SETTINGS: gzipSync(host).toString("base64") })]],
    ["after 7 MB", (host) => [binary(gzipSync(`${"filler\n".repeat(1_000_000)}${host}`))]],
    ["in gzip that was cut short", (host) => [binary(gzipSync(`${host}\n`).subarray(0, -8))]],
    [
      "behind a long variable",
      (host) => [app({ A: `${"x ".repeat(400)}${host.slice(0, 3)}`, URL: `$(A)${host.slice(3)}` })],
    ],
    [
      "in a custom resource that is being deleted",
      (host) => [{ ...thing({ host }), metadata: { name: "t", namespace: "team", deletionTimestamp: "2030-01-01" } }],
    ],
  ])("%s", async ([, holding]) => {
    expect([await fateOf(CACHE, holding(HOST)), await fateOf(CACHE, holding("other.shop.svc"))]).toEqual([
      "used",
      "sleeps",
    ]);
  });

  it.for([
    ["two keys of a ConfigMap", (ns) => [configMap("team", "app", { REDIS_SERVICE: "cache", REDIS_NAMESPACE: ns })]],
    ["a host and a domain", (ns) => [app({ REDIS_HOST: "cache", REDIS_DOMAIN: `${ns}.svc.cluster.local` })]],
    ["two lines of a file", (ns) => [file(`REDIS_HOST=cache\nREDIS_NS=${ns}\n`)]],
    ["two pairs of arguments", (ns) => [appWith({ args: ["--redis-host", "cache", "--redis-namespace", ns] })]],
    [
      "a ConfigMap and its user",
      (ns) => [
        configMap("team", "app", { REDIS_SERVICE: "cache" }),
        appWith({ env: [{ name: "REDIS_NAMESPACE", value: ns }], envFrom: [{ configMapRef: { name: "app" } }] }),
      ],
    ],
  ])("a name and its namespace in %s", async ([, holding]) => {
    expect([await fateOf(CACHE, holding("shop")), await fateOf(CACHE, holding("other"))]).toEqual(["used", "sleeps"]);
  });

  it("in each of 40 namespaces that one file names", async () => {
    const namespaces = Array.from({ length: 41 }, (_, index) => `n${index}`);
    const text = namespaces.slice(1).map((name) => `- { service: cache, namespace: ${name} }\n`);
    const caches = namespaces.flatMap((name) => served(redis(name)));
    expect(await sleepingIn(namespaces, [...caches, file(text.join(""))])).toEqual(["n0"]);
  });

  it("of both Services that a gateway spells alike", async () => {
    const caches = [redis("team", "b-cache"), redis("team-b", "cache"), redis("idle")].flatMap((one) => served(one));
    expect(await sleepingIn(["team", "team-b", "idle"], [...caches, file("to: team-b-cache-80", "mesh")])).toEqual([
      "idle",
    ]);
  });

  it("with an @ further on, or in Consul's upstreams", async () => {
    const upstreams = { "consul.hashicorp.com/connect-service-upstreams": "cache:6379" };
    expect(await fateOf(CACHE, [file("redis://cache:6379/0?name=me@home", "shop")])).toBe("used");
    expect(await fateOf(CACHE, [annotated(app({}), upstreams)])).toBe("used");
  });
});

describe("an object that cannot be searched whole", () => {
  const HUGE = gzipSync(Buffer.alloc(SEARCH_LIMITS.decodedBytes + 1));
  const doubling = Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`V${n + 1}`, `x$(V${n})$(V${n})`]));

  it.for([
    ["gzip past the limit", binary(HUGE), /more than 8388608 bytes/],
    ["a zip archive", binary(Buffer.from("PK\x03\x04")), /compressed with zip/],
    ["variables past the limit", app(doubling), /variables expand/],
    ["nesting past the limit", thing(nested(5000)), /nested more than 200/],
    ["too many names", binary(gzipSync("cache:\n".repeat(SEARCH_LIMITS.names + 1))), /names Services more than/],
  ])("is named, and holds a shared add-on until it is excluded: %s", async ([, object, cause]) => {
    const { kind, metadata } = object;
    const { report } = await previewOf([sleeper(CACHE), ...served(CACHE), object]);
    expect(report).toMatchObject({
      problems: [],
      warnings: [{ subject: metadata, reason: "Unsearched", message: expect.stringMatching(cause) }],
    });
    expect(await fateOf(CACHE, [object])).toBe(`Unsearched ${metadata.name}`);
    expect(await fateOf(CACHE, [object], { settings: { excludedSources: [{ kind, ...metadata }] } })).toBe("sleeps");
  });

  it("holds an add-on that has an application only from the same namespace", async () => {
    const web = deployment("shop", "web");
    expect(await fateOf(CACHE, [web, binary(HUGE)])).toBe("SameNamespace web");
    expect(await fateOf(CACHE, [web, binary(HUGE, "shop")])).toBe("SameNamespace web,Unsearched binary");
  });

  it("hides neither its own other parts nor another object", async () => {
    expect(await fateOf(CACHE, [{ ...binary(HUGE), data: { host: HOST } }])).toBe("used");
    const later = custom("Thing", "team", "z", { host: HOST });
    expect(await fateOf(CACHE, [thing(nested(5000)), later])).toBe("used");
    const neededWhen = [{ object: { apiVersion: "example.test/v1", kind: "Thing", pointsAt: "shop/cache" } }];
    const spec = { findCallers: false, neededWhen };
    expect(await fateOf(CACHE, [thing(nested(5000)), later], { spec })).toBe("used");
    expect(await fateOf(CACHE, [thing(nested(5000))], { spec })).toBe("Unknown");
  });
});
