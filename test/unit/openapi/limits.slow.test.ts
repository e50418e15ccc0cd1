import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { FILE_LIMITS, LIMITS } from "../../../shared/openapi/yaml.ts";
import { folderWith, housekeeper, housekeeperJson } from "../../../dev/harness/cli.ts";
import { CLOUDENTITY, definitionMap, demands, feature, featureOf } from "../../../dev/harness/builders.ts";
import { planFiles } from "../../support/offline.ts";
import { capped, MAX_NOTICES } from "../../../shared/engine/report/summary.ts";

const HEAD = "openapi: 3.0.3\n";
const times = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("\n");
const nested = (depth) => `${HEAD}x-a: ${"[".repeat(depth)}${"]".repeat(depth)}`;

const HOSTILE = {
  size: [`${HEAD}x-a: ${"a".repeat(FILE_LIMITS.characters)}`, "and the limit is"],
  "number of values": [`${HEAD}x-a: [${"[],".repeat(2_000_000)}]`, "values"],
  nesting: [nested(100_000), "nested more than 100 levels"],
  "alias expansion": [
    `${HEAD}x-0: &a0 [a]\n${times(30, (n) => `x-${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`)}`,
    "aliases expand to more than",
  ],
  "nesting by alias": [
    `${HEAD}x-0: &a0 [a]\n${times(20_000, (n) => `x-${n + 1}: &a${n + 1} [*a${n}]`)}`,
    "aliases nest it more than",
  ],
  "an alias of itself": [`${HEAD}x-a: &a [*a]`, "refers to a value that contains it"],
  merges: [
    `${HEAD}x-0: &a\n${times(1000, (n) => `  k${n}: 1`)}\n${times(1000, (n) => `x-${n + 1}: { <<: *a }`)}`,
    "merges more than",
  ],
  "a $ref cycle": [`${HEAD}paths: { /a: { $ref: "#/paths/~1b" }, /b: { $ref: "#/paths/~1a" } }`, "leads in a circle"],
  operations: [
    `${HEAD}x-a: &a { get: {}, put: {}, post: {} }\npaths:\n${times(20_000, (n) => `  /p${n}: *a`)}`,
    "more than 50000 operations",
  ],
};

describe("limits", () => {
  it.each(Object.entries(HOSTILE))(
    "refuse one definition for its %s, under a memory cap, and evaluate the others",
    async (_, [text, cause]) => {
      const folder = folderWith({ "hostile.yaml": text, "good.json": CLOUDENTITY });
      const report = await housekeeperJson(["plan", "-f", folder], {
        env: { NODE_OPTIONS: "--max-old-space-size=256" },
      });
      expect(report).toMatchObject({
        status: 1,
        problems: [{ subject: { file: `${folder}/hostile.yaml` }, message: expect.stringContaining(cause) }],
      });
      expect(demands(report)).toMatchObject({ "cloudentity-auth": "Needed", dashboard: "Unknown" });
    },
  );

  it("stand above real use: deep schemas, many aliases and recursive $refs are fine", async () => {
    const recursive =
      'components: { schemas: { Node: { properties: { next: { $ref: "#/components/schemas/Node" } } } } }';
    const text = `${nested(90)}\n${recursive}\nx-ok: &ok { responses: { 200: { description: ok } } }\npaths:\n${times(5000, (n) => `  /p${n}: { get: { <<: *ok } }`)}`;
    expect((await planFiles({ "big.yaml": text })).problems).toEqual([]);
  });

  it.each(["[],", "? ,", "{a: },"])(
    "leave room under the memory cap for the densest text that they allow: %s",
    async (item) => {
      const count = Math.floor((LIMITS.values - 10) / item.match(/[[{,?:]/g).length);
      const folder = folderWith({ "dense.yaml": `${HEAD}x-a: [${item.repeat(count)}]` });
      const report = await housekeeperJson(["plan", "-f", folder], {
        env: { NODE_OPTIONS: "--max-old-space-size=256" },
      });
      expect(report.problems).toEqual([]);
    },
  );

  describe("on a large definition in an object", () => {
    const reportOn = (text) => planFiles({ "map.json": definitionMap("shop", "api", text) });
    const problemsWith = async (text) => (await reportOn(text)).problems.map(({ message }) => message);
    const many = `[${"0,".repeat(LIMITS.yamlValues)}0]`;
    const json = (more) => `{"openapi":"3.0.3","x-a":${many},${more}}`;

    it.each([
      ["values", `${HEAD}x-a: ${many}`],
      ["characters", `${HEAD}x-a: ${"a".repeat(LIMITS.yamlCharacters)}`],
    ])("refuse YAML for its %s, and read what bundle makes of it", async (_, text) => {
      expect(await problemsWith(text)).toEqual([expect.stringContaining("so it must be valid JSON; bundle it")]);
      const file = join(folderWith({ "api.yaml": text }), "api.yaml");
      const { stdout } = await housekeeper(["bundle", file, "--name", "api", "-n", "shop"]);
      expect(stdout).toContain("openapi.json");
      expect((await planFiles({ "map.yaml": stdout })).problems).toEqual([]);
    });

    it("read JSON as they do a small one", async () => {
      const asking = json(String.raw`"x-b":"a\":\\","x-housekeeper":{"features":["f"]}`);
      const files = { "map.json": definitionMap("shop", "api", `\uFEFF${asking}`), "f.yaml": featureOf("f", []) };
      expect(demands(await planFiles(files))).toEqual({ f: "Needed" });
      expect(await problemsWith(json('"x-b":{"k":1,"k":2}'))).toEqual([expect.stringContaining("appears twice")]);
      const deep = `"x-b":${"[".repeat(5000)}${"]".repeat(5000)}`;
      expect(await problemsWith(json(deep))).toEqual([expect.stringContaining("nested more than 100")]);
    });
  });

  it("stop a rule of wildcards that references would send round without end", async () => {
    const text = `${HEAD}x-a: {${times(50, (n) => ` k${n}: { $ref: "#/x-a" },`).replaceAll("\n", "")} }`;
    const rule = { document: { path: "x-a.*.*.*.*.*.*.*.absent" } };
    const report = await planFiles({ "a.yaml": text, "f.yaml": feature("f", { neededWhen: [rule] }) });
    expect([demands(report), report.problems[0].message]).toEqual([
      { f: "Unknown" },
      expect.stringContaining("would visit more than"),
    ]);
  });

  it("fetch nothing for a $ref", async () => {
    let requests = 0;
    const server = createServer((_, response) => response.end(`${++requests}`));
    await once(server.listen(0, "127.0.0.1"), "listening");
    const text = `${HEAD}paths: { /a: { $ref: "http://127.0.0.1:${server.address().port}/a.yaml?token=hunter2" } }`;
    const { problems } = await planFiles({ "a.yaml": text });
    server.close();
    expect([requests, problems[0].message]).toEqual([
      0,
      "path /a: a $ref points into another file, which is never fetched; bundle the definition",
    ]);
  });
});

describe("the limits on one object", () => {
  const aliased = `${HEAD}x-0: &a0 [a]\n${times(12, (n) => `x-${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`)}`;
  const operations = `${HEAD}x-a: &a { get: {}, put: {} }\npaths:\n${times(10_000, (n) => `  /p${n}: *a`)}`;
  const holding = (texts) => ({
    ...definitionMap("apps", "many", ""),
    data: Object.fromEntries(texts.map((text, index) => [`${index}.yaml`, text])),
  });

  it.each([
    ["operations in many keys", Array(6).fill(operations), "more than 100000 operations"],
    ["operations in many documents", [Array(3).fill(operations).join("\n---\n")], "more than 50000 operations"],
    ["values in many keys", Array(2).fill(`${HEAD}x-a: [${"a,".repeat(70_000)}]`), "more than 120000 values"],
    ["aliases in many keys", Array(6).fill(aliased), "more than 4000000 values"],
    [
      "names",
      [`${HEAD}x-housekeeper: { features: [${times(201, (n) => ` f${n},`).replaceAll("\n", "")}] }`],
      "more than 200 features",
    ],
  ])("refuse it for its %s, and what was read before still counts", async (_, texts, cause) => {
    const report = await planFiles({ "many.yaml": holding([CLOUDENTITY, ...texts]) });
    expect(report.problems).toMatchObject([{ subject: { name: "many" }, message: expect.stringContaining(cause) }]);
    expect(demands(report)).toMatchObject({ "cloudentity-auth": "Needed", dashboard: "Unknown" });
  });

  it("leave the count of what asks exact, though only the first places are kept", async () => {
    const text = `${HEAD}x-f: true\npaths:\n${times(50, (n) => `  /p${n}: { get: {} }`)}`;
    const [report] = (await planFiles({ "many.yaml": holding([text, text, text]), "f.yaml": featureOf("f", []) }))
      .features;
    expect([report.neededByCount, report.neededBy.length]).toEqual([150, 20]);
  });

  it("cap the problems of many objects, and keep each reason in sight", () => {
    const flood = Array.from({ length: 5000 }, (_, index) => ({
      subject: { file: `${index}` },
      reason: "UnreadableDefinition",
      message: "",
    }));
    const listed = capped([...flood, { subject: { file: "last" }, reason: "WriteFailed", message: "" }]);
    expect(listed.slice(-2)).toMatchObject([{ message: "and 4751 more of this sort" }, { reason: "WriteFailed" }]);
    expect(listed.length).toBeLessThanOrEqual(MAX_NOTICES);
  });
});
