// Objects of up to 1 MiB that a tenant may store, each shaped to make one part of a pass slow or large.
import { gzipSync } from "node:zlib";
import { SEARCH_LIMITS } from "../../shared/add-ons/limits.ts";
import { LIMITS } from "../../shared/openapi/yaml.ts";
import { withVariables } from "./add-ons.ts";
import { configMap, custom, definitionMap, deployment } from "./builders.ts";
import { OBJECT_LIMITS } from "../../shared/openapi/object-budget.ts";

const SIZE = 1_000_000;
const filled = (piece, size = SIZE) => piece.repeat(Math.floor(size / piece.length));
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
export const nested = (levels, core = "x") => times(levels, () => 0).reduce((inner) => ({ a: inner }), core);

/** By name. They are all called `costly`, and some name the Service `cache`. */
export function costlyObjects(namespace) {
  const file = (text) => configMap(namespace, "costly", { file: text });
  const gzipped = (text, base = file("")) => ({
    ...base,
    data: {},
    binaryData: { "file.yaml.gz": gzipSync(text).toString("base64") },
  });
  const running = (container) => deployment(namespace, "costly", { container });
  const thing = (spec) => custom("Thing", namespace, "costly", spec);
  const definition = (text) => definitionMap(namespace, "costly", text);
  const atLimit = (piece) =>
    gzipped(filled(piece, ((SEARCH_LIMITS.decodedBytes - 5000) * piece.length) / Buffer.byteLength(piece)));
  const aliases = `a: &a ${filled("x", 50_000)}\nb: &b [${filled("*a,", 3000)}]\n`;
  const head = "openapi: 3.0.3\npaths: {}\n";
  /** As many of the piece as are allowed, in a text that is as long as is allowed and takes two bytes a character. */
  const sparse = (piece, values, [open, close] = "[]", isJson = false) => {
    const [most, size] = isJson ? [LIMITS.values, LIMITS.characters] : [LIMITS.yamlValues, LIMITS.yamlCharacters];
    const count = Math.floor(most / values) - 20;
    const pieces = times(count, (index) => piece(index).padEnd((size - 1000) / count - 1)).join(",");
    return gzipped(`{"openapi":"3.0.3","\u20ac":${open}${pieces}${close}}`, definition(""));
  };
  const dense = `${head}x: [${filled("{a},", 2 * LIMITS.yamlValues - 100)}]`;
  return {
    "an image with many digits": () => running({ image: `acme/build-${filled("1", 40)}x` }),
    "many long images": () =>
      deployment(namespace, "costly", {
        pod: { containers: times(3000, (index) => ({ name: `c${index}`, image: `${filled("1-", 250)}x` })) },
      }),
    "spaces after --namespace": () => running({ args: [`--namespace${filled(" ")}`] }),
    backslashes: () => file(filled("\\")),
    escapes: () => file(filled("%2f\\n")),
    "a variable that is repeated": () =>
      running({ env: [{ name: "A", value: filled("a ", 500) }], args: [filled("$A")] }),
    "variables that double": () =>
      withVariables(namespace, "costly", Object.fromEntries(times(60, (n) => [`V${n + 1}`, `x$(V${n})$(V${n})`]))),
    "a Service's name, over and over": () => file(filled("cache ")),
    "parts of names": () => file(filled("${a}-cache ")),
    "digits before a name": () => file(filled(`${filled("1", 90)}.cache `)),
    "a long key over a long list": () => thing({ [filled("k", 300_000)]: times(80_000, () => "cache") }),
    "many keys": () => configMap(namespace, "costly", Object.fromEntries(times(30_000, (n) => [`k${n}`, "cache:1"]))),
    "many Secrets": () =>
      running({
        env: times(9000, (n) => ({ name: `REDIS_${n}`, valueFrom: { secretKeyRef: { name: `s${n}`, key: "k" } } })),
      }),
    "many vault references": () => file(filled("redis_url: vault:a/b#c\n")),
    "much base64": () => file(filled(`${btoa("cache.x.svc")} `)),
    "aliases in a collector's file": () =>
      file(`${aliases}service: {pipelines: {p: {receivers: [${filled("*b,", 3000)}]}}}`),
    "a large collector's file": () => file(`receivers: [${filled("{a},", SIZE - 20)}]`),
    "a collector's file at the limit": () =>
      file(`receivers: [${filled("{a},", SEARCH_LIMITS.collectorCharacters - 20)}]`),
    "receivers that are no texts": () => file("service: {pipelines: {p: {receivers: [{toString: 1}]}}}"),
    "labels that are no texts": () =>
      thing({
        template: { metadata: { labels: { a: { toString: 1 } } }, spec: { containers: [{ image: { toString: 1 } }] } },
      }),
    "nesting 2,000 deep": () => thing(nested(2000)),
    "many values, deep down": () =>
      thing(
        nested(
          190,
          times(200_000, () => "a"),
        ),
      ),
    "gzip past the limit": () => gzipped(Buffer.alloc(500_000_000)),
    "gzipped words": () => atLimit("a "),
    "gzipped names": () => atLimit("cache "),
    "gzipped escapes": () => atLimit("\\n\u20ac="),
    "gzipped slashes": () => atLimit("%2f"),
    "many keys of one Secret": () =>
      thing({ name: filled("n", 980), secret: { items: times(50_000, (key) => ({ key: `k${key}` })) } }),
    "pods within pods": () =>
      thing(
        times(90, () => 0).reduce((inner) => ({ spec: { containers: [], inner } }), { args: [filled("a", 900_000)] }),
      ),
    "a definition of many values": () => definition(`${head}x: [${filled("a,", 2 * LIMITS.yamlValues - 100)}]`),
    "a definition of many mappings": () => definition(dense),
    "a definition past the limit": () => definition(`${head}x: [${filled("{a},")}]`),
    "much gzip in base64": () => file(filled(`${gzipSync("a".repeat(99)).toString("base64")} `)),
    "a gzipped definition": () => gzipped(`${head}x: ${filled("cache ", LIMITS.yamlCharacters - 100)}`, definition("")),
    "a gzipped definition of many values": () => sparse(() => "cache", 1),
    "a gzipped definition of many mappings": () => sparse(() => "{a}", 2),
    "a gzipped definition of many pairs": () => sparse(() => "? ", 2),
    "a gzipped definition of many keys": () => sparse((index) => `k${index}`, 1, "{}"),
    "a gzipped definition of many anchors": () => sparse((index) => `&a${index} a`, 1),
    "a gzipped definition of many lists": () => sparse(() => "[[[[[[[&a a]]]]]]]", 8),
    "gzipped JSON of many lists": () => sparse(() => "[[[[[[[0]]]]]]]", 8, "[]", true),
    "gzipped JSON of many keys": () => sparse((index) => `"k${index}":0`, 2, "{}", true),
    "gzipped JSON of many values": () => sparse(() => '"cache"', 1, "[]", true),
    "many gzipped definitions": () => {
      const text = (n) => `${head}x${n}: {${times(OBJECT_LIMITS.values / 4 - 20, (key) => `k${key}`).join(",")}}`;
      const keys = times(12, (n) => [`${n}.yaml.gz`, gzipSync(text(n)).toString("base64")]);
      return { ...gzipped("", definition("")), binaryData: Object.fromEntries(keys) };
    },
  };
}
