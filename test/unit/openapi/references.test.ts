// References as OpenAPI 3.1 and 3.2 have them, and the files that stand beside a definition.
import { join } from "node:path";
import { load } from "js-yaml";
import { describe, expect, it } from "vitest";
import { definitionMap, featureOf } from "../../../dev/harness/builders.ts";
import { folderWith, housekeeper } from "../../../dev/harness/cli.ts";
import { needsOutsideData, OUTSIDE_DATA } from "../../../dev/harness/outside-data.ts";
import { planFiles, planPaths } from "../../support/offline.ts";

const ASKS = { get: { "x-auth": true } };
const SELF = "https://apis.example.test/shop/api";
const root = (content) => ({ openapi: "3.2.0", info: { title: "t", version: "1" }, ...content });
const leadingTo = ($ref, content = {}) => root({ paths: { "/a": { $ref } }, ...content });
const answering = (schema) =>
  root({ paths: { "/a": { get: { responses: { 200: { content: { "application/json": { schema } } } } } } } });
const outcome = ({ features: [{ demand }], problems, warnings }) => [
  demand,
  [...problems, ...warnings].map(({ reason }) => reason),
];
const planned = async (files) => outcome(await planFiles({ "feature.yaml": featureOf("auth", []), ...files }));

/** The bundle, and a way to follow a pointer in it. */
async function bundled(files) {
  const { stdout, stderr, status } = await housekeeper([
    "bundle",
    join(folderWith(files), "api.json"),
    "--name",
    "a",
    "-n",
    "shop",
  ]);
  expect(status, stderr).toBe(0);
  const definition = load(Object.values(load(stdout).data)[0]);
  const at = (pointer) => {
    expect(pointer).toMatch(/^#\//);
    return followed(
      pointer
        .split("/")
        .slice(1)
        .reduce((node, key) => node[decodeURIComponent(key).replaceAll("~1", "/")], definition),
    );
  };
  const followed = (node) => (node.$ref ? at(node.$ref) : node);
  return { schema: followed(definition.paths["/a"].get.responses[200].content["application/json"].schema), at };
}

describe("a reference is followed", () => {
  const components = { pathItems: { A: ASKS } };
  it.for([
    ["by the definition's own $self", leadingTo(`${SELF}#/components/pathItems/A`, { $self: SELF, components })],
    ["relative to $self", leadingTo("api#/components/pathItems/A", { $self: SELF, components })],
  ])("%s, on disk and in an object", async ([, definition]) => {
    expect(await planned({ "api.json": definition })).toEqual(["Needed", []]);
    expect(await planned({ "map.json": definitionMap("shop", "a", JSON.stringify(definition)) })).toEqual([
      "Needed",
      [],
    ]);
  });

  it("to the file that has that $self, whatever it is called", async () => {
    const api = leadingTo("parts#/components/pathItems/A", { $self: SELF });
    expect(
      await planned({
        "api.json": api,
        "lib/x.json": root({ $self: "https://apis.example.test/shop/parts", components }),
      }),
    ).toEqual(["Needed", []]);
  });

  it("never over the network", async () => {
    const [demand, reasons] = await planned({
      "api.json": leadingTo("https://other.example.test/api#/components/pathItems/A"),
    });
    expect([demand, reasons]).toEqual(["Unknown", expect.arrayContaining(["UnreadableDefinition"])]);
  });

  it.for([
    ["$anchor", "parts.json#cup", { $defs: { Cup: { $anchor: "cup", title: "cup" } } }],
    ["$id", "https://schemas.example.test/cup", { $id: "https://schemas.example.test/cup", title: "cup" }],
    ["a nested $id", "urn:example:cup", { $defs: { Cup: { $id: "urn:example:cup", title: "cup" } } }],
  ])("by %s, into the bundle", async ([, $ref, parts]) => {
    expect((await bundled({ "api.json": answering({ $ref }), "parts.json": parts })).schema.title).toBe("cup");
  });

  it("from a discriminator's mapping, even to a file that nothing else names", async () => {
    const mapping = { cup: "./cup.json", pot: "pot.json", named: "Saucer" };
    const { schema, at } = await bundled({
      "api.json": answering({ $ref: "schemas/item.json" }),
      "schemas/item.json": { oneOf: [{ $ref: "./cup.json" }], discriminator: { propertyName: "kind", mapping } },
      "schemas/cup.json": { title: "cup" },
      "schemas/pot.json": { title: "pot" },
    });
    const { cup, pot, named } = schema.discriminator.mapping;
    expect([at(cup).title, at(pot).title, named]).toEqual(["cup", "pot", "Saucer"]);
    expect(at(schema.oneOf[0].$ref)).toBe(at(cup));
  });
});

describe("beside a definition", () => {
  const COMPANIONS = [
    ["Arazzo", { arazzo: "1.0.1", info: {}, workflows: [] }, []],
    ["AsyncAPI", { asyncapi: "3.0.0", info: {}, channels: {} }, []],
    [
      "an Overlay",
      { overlay: "1.0.0", info: {}, actions: [{ target: "$.paths.*.get", update: ASKS.get }] },
      ["Overlay"],
    ],
  ];
  it.for(COMPANIONS)("%s is passed over, on disk and in a ConfigMap", async ([, companion, warnings]) => {
    const files = { "api.json": root({ paths: {} }), "other.json": companion };
    expect(await planned(files)).toEqual(["Unused", warnings]);
    const data = Object.fromEntries(Object.entries(files).map(([key, value]) => [key, JSON.stringify(value)]));
    expect(await planned({ "map.json": { ...definitionMap("shop", "a", ""), data } })).toEqual(["Unused", warnings]);
  });
});

it.for(["anchor", "arazzo-asyncapi", "discriminator", "overlay", "self"])(
  "reads the outside case %s",
  async (name, context) => {
    needsOutsideData(context);
    const paths = ["feature.yaml", name].map((one) => join(OUTSIDE_DATA, "references", one));
    expect(outcome(await planPaths(paths))).toEqual(["Needed", name === "overlay" ? ["Overlay"] : []]);
  },
);
