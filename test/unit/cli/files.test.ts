import { symlinkSync } from "node:fs";
import { redis, sleeper } from "../../../dev/harness/add-ons.ts";
import { join } from "node:path";
import { dump } from "js-yaml";
import { describe, expect, it } from "vitest";
import { defaultSettings } from "../../../shared/api/settings.ts";
import { definitionSources } from "../../../shared/reading/definition-sources.ts";
import {
  CLOUDENTITY,
  configMap,
  definition,
  definitionMap,
  demands,
  feature,
  kuskApi,
} from "../../../dev/harness/builders.ts";
import { folderWith } from "../../../dev/harness/cli.ts";
import { planFiles, planPaths } from "../../support/offline.ts";

const YAML = dump(JSON.parse(CLOUDENTITY));
const API = dump(kuskApi("shop", "orders", YAML));
const utf16 = (text) => Buffer.from(text, "utf16le");
const inBinaryData = (bytes) => ({
  ...definitionMap("shop", "orders", ""),
  data: undefined,
  binaryData: { "api.yaml": bytes.toString("base64") },
});

const SAVED_FORMS = {
  "a byte order mark": (text) => `\uFEFF${text}`,
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  "UTF-16 from PowerShell": (text) => utf16(`\uFEFF${text.replaceAll("\n", "\r\n")}`),
  "UTF-16 with no mark": utf16,
  "big-endian UTF-16": (text) => utf16(`\uFEFF${text}`).swap16(),
  "empty documents around it": (text) => `---\n# nothing\n---\n${text}---\n`,
  "another file before it, both with a mark": (text) => `\uFEFF${definition()}\n---\n\uFEFF${text}`,
  "no last newline": (text) => text.trimEnd(),
};

describe("files as people save them", () => {
  const cases = Object.entries(SAVED_FORMS).flatMap(([form, save]) => [
    [`a definition with ${form}`, save(YAML)],
    [`a manifest with ${form}`, save(API)],
    [`binaryData with ${form}`, inBinaryData(Buffer.from(save(YAML)))],
  ]);

  it.each([
    ...cases,
    ["tab-indented JSON", JSON.stringify(JSON.parse(CLOUDENTITY), null, "\t")],
    [
      "a List from kubectl",
      dump({ apiVersion: "v1", kind: "List", items: [configMap("a", "b"), kuskApi("shop", "orders", YAML)] }),
    ],
    [
      "a list straight from the server",
      {
        apiVersion: "gateway.kusk.io/v1alpha1",
        kind: "APIList",
        items: [{ metadata: { name: "a" }, spec: { spec: YAML } }],
      },
    ],
    ["a bracket closed at the key's own indentation", `${YAML}tags: [\n  { name: a }\n]\n`],
    ["a quoted text that goes on unindented", `${YAML}x-a:\n  b: "one\ntwo"\n`],
    [
      "properties named on, yes and no",
      `${YAML}components: { schemas: { a: { properties: { on: {}, yes: {}, no: {}, off: {} } } } }`,
    ],
    [
      "two environments' versions of one object",
      [kuskApi("shop", "orders", YAML), kuskApi("shop", "orders", definition())],
    ],
  ])("%s gives the same answer as a clean file", async (_, content) => {
    const report = await planFiles({ "API.YML": content });
    expect([report.problems, demands(report)["cloudentity-auth"], demands(report).dashboard]).toEqual([
      [],
      "Needed",
      "Unused",
    ]);
  });

  it.each([
    ["", "it is empty"],
    [Buffer.from(`${YAML}x-note: café\n`, "latin1"), "not valid UTF-8"],
    [CLOUDENTITY.slice(0, -9), "line 1: "],
    [CLOUDENTITY.replace('"paths"', '"paths":{},"paths"'), "a key appears twice"],
    [`x-note: "never closed\n${YAML.replaceAll('"', "'")}`, "unexpected end"],
    [`${YAML}x-host: {{ .Values.host }}\n`, "is this a template"],
    [YAML.replace("openapi: 3.0.3", "opnapi: 3.0.3"), 'no "openapi" or "swagger" version'],
    [YAML.replace("3.0.3", "4.0.0"), "its version is 4.0.0"],
    ["openapi: 3.0.3\npaths: [a]\n", "paths: it must be a mapping"],
    ["openapi: 3.0.3\nx-kusk: on\npaths: { /a: { get: {} } }\n", "x-kusk must be a mapping"],
    ["version https://git-lfs.example/spec/v1\n", "not an OpenAPI definition"],
    [{ ...definitionMap("shop", "a", ""), data: { openapi: YAML } }, "none of its keys ends in"],
    [{ ...kuskApi("shop", "a", ""), spec: {} }, "it has no spec.spec"],
    [{ ...kuskApi("shop", "a", YAML), metadata: {} }, "needs apiVersion and metadata.name"],
    [`\`\`\`yaml\n${YAML}\`\`\`\n`, "line 1 has a Markdown fence"],
    [YAML.replace("info:\n  title: ", "info:\n  title:\u00A0"), "a no-break space after a colon"],
    [YAML.replace("      x-kusk", "\u00A0\u00A0    x-kusk"), "a no-break space is used as indentation"],
    [{ ...feature("a"), kind: "FeatureServce" }, 'did you mean "FeatureService"'],
    [{ ...kuskApi("shop", "a", YAML), kind: "Api" }, 'has no kind "Api"'],
    [{ ...feature("a"), apiVersion: "housekeeper.io/v1alpha1" }, "must have apiVersion housekeeper.dev/v1alpha1"],
  ])("never reads as unused, but names the cause: %# %2$s", async (content, cause) => {
    const report = await planFiles({ "api.yaml": content });
    expect(report.problems.map(({ message }) => message).join()).toContain(cause);
    expect(report.problems[0].subject.file).toMatch(/api\.yaml$/);
    expect(demands(report)["cloudentity-auth"]).toBe("Unknown");
  });

  it("gives the file's own line for a definition inside a manifest", async () => {
    const manifest = `# one\n---\n${dump(kuskApi("shop", "a", "openapi: 3.0.3\npaths: {}\npaths: {}\n"))}`;
    const line = manifest.split("\n").findLastIndex((text) => text.includes("paths")) + 1;
    expect((await planFiles({ "a.yaml": manifest })).problems).toMatchObject([
      { message: `line ${line}: a key appears twice in one mapping` },
    ]);
  });

  it("passes over other files in a folder, with a warning, but not one that was named", async () => {
    const folder = folderWith({
      "values.yaml": "replicas: 1",
      "notes.txt": "\t:",
      ".git/x.yaml": "\t:",
      "node_modules/x.json": "{",
      "a/b.yaml": YAML,
    });
    symlinkSync(folder, join(folder, "loop"));
    expect(await planPaths([folder])).toMatchObject({
      problems: [],
      warnings: [{ reason: "SkippedFile" }],
      features: [{ neededByCount: 1 }, {}, {}, {}],
    });
    expect((await planPaths([join(folder, "values.yaml")])).problems).toHaveLength(1);
    expect((await planPaths([join(folder, "absent.yaml")])).problems).toMatchObject([
      { message: "there is no such file or folder" },
    ]);
  });

  it("uses the FeatureServices among the files instead of the catalog, and reads an octal mode as kubectl does", async () => {
    const text = dump(
      feature("mine", { mode: "Enabled", resources: [{ ...configMap("a", "b"), mode: "OCTAL" }] }),
    ).replace("OCTAL", "0644");
    const { features, decision } = await planFiles({ "f.yaml": text });
    expect([features.map(({ name }) => name), decision.steps[0].manifest.mode]).toEqual([["mine"], 420]);
  });

  it("reads each definition key of a ConfigMap, and no other key", () => {
    const held = definitionSources(defaultSettings())[1].definitionsIn(
      configMap("a", "b", { "a.yaml": "1", "b.JSON": "2", "c.yml": "3", "d.md": "4" }),
    );
    expect(held.map(({ key }) => key)).toEqual(["a.yaml", "b.JSON", "c.yml"]);
  });
});

it("says that it read no cluster, if a feature of the files looks for its callers", async () => {
  const notesFor = async (findCallers) =>
    (await planFiles({ "a.yaml": sleeper(redis("shop"), { findCallers }) })).notes;
  expect([await notesFor(true), await notesFor(false)]).toEqual([[expect.stringContaining("--with")], undefined]);
});

it.for(["", "kind:\n", 'kind: ""\n'])("says that a manifest with %j has no kind", async (kind) => {
  const folder = folderWith({ "a.yaml": `apiVersion: v1\n${kind}metadata: { name: a }\n` });
  const { problems } = await planPaths([join(folder, "a.yaml")]);
  expect(problems).toMatchObject([{ message: expect.stringContaining("it has no kind") }]);
});
