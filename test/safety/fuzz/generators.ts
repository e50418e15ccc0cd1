// Seeded generators of what a tenant can write. Each text is a few pieces, some repeated until it is large.
import { gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { configMap, custom, deployment } from "../../../dev/harness/builders.ts";

const piecesOf = (list) => fc.constantFrom(...list.split("|"));

function repetitive(piece, size) {
  const unit = fc.array(piece, { minLength: 1, maxLength: 4 }).map((pieces) => pieces.join(""));
  const run = fc
    .tuple(unit, fc.constantFrom(1, 1, 50, size))
    .map(([text, length]) => text.repeat(Math.ceil(length / text.length)));
  return fc.array(run, { minLength: 1, maxLength: 4 }).map((runs) => runs.join(""));
}

const addressText = repetitive(
  piecesOf(
    "cache|shop|a|-cache|my-|.|.svc|:|/|//|@|-|_|1|-1| |\t|\n|\\|\\u002f|%2f|$|${|$A|$(B)|}|)|#|[|]|\"|'|=|,|€|" +
      "namespace|--namespace|_service_host|_port_1_tcp|services/|receivers:|- |vault:|ENC(|_FILE|redis|save|--dir|" +
      "type: sqlite3|Y2Fj|H4sI|<node>|10.96.0.7|::|dex.example.com",
  ),
  200_000,
);
const imageText = repetitive(piecesOf("redis|mirror-|-alpine|-|_|v|1|.|/|:|@|x|sha256|otel"), 2000);
const yamlText = repetitive(
  piecesOf(
    "receivers:|service:|pipelines:|prometheus:|config:|scrape_configs:|static_configs:|targets:|otlp|" +
      'toString: 1|\n|  |- |[|]|{|}|,|&a |*a|&b [*a,*a,*a]|*b|<<: *a|---\n|: |? |"|!x ',
  ),
  60_000,
);

const FIELDS = "spec|template|containers|initContainers|env|envFrom|args|command|image|name|value|metadata|labels";
const MORE_FIELDS = "annotations|ports|volumes|secret|secretRef|items|key|namespace|toString|__proto__|constructor";
const { value: anyValue } = fc.letrec((tie) => ({
  value: fc.oneof(
    { depthSize: "xlarge", maxDepth: 7 },
    fc.constantFrom(1, null, true, "cache", "redis:8", "$A"),
    fc.array(tie("value"), { maxLength: 2 }),
    fc.dictionary(piecesOf(`${FIELDS}|${MORE_FIELDS}`), tie("value"), { maxKeys: 4, noNullPrototype: true }),
  ),
}));

const running = (container) => deployment("team", "app", { container });

/** By the reader that they are aimed at. */
export const GENERATORS = {
  addresses: fc.oneof(
    addressText.map((text) => configMap("team", "file", { text })),
    addressText.map((text) => custom("Thing", "team", "thing", { [text]: { name: text.slice(-999), secretRef: {} } })),
    addressText.map((text) => ({
      ...configMap("team", "file", {}),
      binaryData: { a: gzipSync(text).toString("base64") },
    })),
  ),
  images: imageText.map((image) => running({ image })),
  arguments: fc.tuple(addressText, addressText).map(([value, argument]) =>
    running({
      image: "redis",
      env: [
        { name: "A", value },
        { name: "B", value: "$A$A" },
      ],
      args: [argument],
    }),
  ),
  collectors: yamlText.map((text) => configMap("team", "file", { config: `${text}\nreceivers: {}` })),
  shapes: fc.tuple(anyValue, anyValue, anyValue).map(([container, pod, labels]) =>
    custom("Thing", "team", "thing", {
      template: { metadata: { labels }, spec: { ...Object(pod), containers: [container] } },
    }),
  ),
};
