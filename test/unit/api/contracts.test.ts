// What a release stores or serves must open in every later one.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { thisRelease } from "../../../infra/catalog/index.ts";
import { editorSchemas } from "../../support/editor-schemas.ts";
import { PACKAGE_ROOT } from "../../../infra/build/package-root.js";
import { readRecord } from "../../../shared/api/record.ts";
import { feature, service } from "../../../dev/harness/builders.ts";
import { readSavedCopies } from "../../../cli/operations/adoption/restore.ts";
import { readInstallation } from "../../../shared/api/installation.ts";
import { planFiles } from "../../support/offline.ts";
import { fieldsOf } from "./schema-fields.ts";

function servedFields(crds) {
  return crds.flatMap(({ spec }) =>
    spec.versions
      .filter(({ served }) => served)
      .flatMap(({ name, schema }) => fieldsOf(schema.openAPIV3Schema, `${spec.names.kind}/${name}`)),
  );
}

/** Add a line for each new field. Never change or remove one. */
const RELEASED = readFileSync(join(import.meta.dirname, "released-fields.txt"), "utf8")
  .trim()
  .split("\n");

function breaches(crds) {
  const served = servedFields(crds);
  return [
    ...RELEASED.filter((field) => !served.includes(field)).map((field) => `lost ${field}`),
    ...served
      .filter((field) => /: (required|defaulted)$/.test(field) && !RELEASED.includes(field))
      .map((field) => `gained ${field}`),
  ];
}

describe("the CRDs", () => {
  it("have lost no released field, and require and default none", () => {
    expect(breaches(thisRelease().crds)).toEqual([]);
    expect(servedFields(thisRelease().crds).filter((field) => !RELEASED.includes(field))).toEqual([]);
  });

  it("would be caught gaining a required field or losing one", () => {
    const { crds } = thisRelease();
    const { spec } = crds[0].spec.versions[0].schema.openAPIV3Schema.properties;
    spec.required = ["mode"];
    delete spec.properties.suspend;
    expect(breaches(crds)).toEqual([
      "lost FeatureService/v1alpha1.spec.suspend: boolean",
      "gained FeatureService/v1alpha1.spec.mode: required",
    ]);
  });

  it.each(Object.entries(editorSchemas()))("come from the same source as schemas/%s", async (name, schema) => {
    await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot(join(PACKAGE_ROOT, "schemas", name));
  });
});

describe("format 1", () => {
  const stored = (key, value) => ({ metadata: { name: "x" }, data: { [key]: JSON.stringify(value) } });

  it("of the record opens whole", () => {
    const record = {
      version: 1,
      places: [{ apiVersion: "v1", kind: "Service", plural: "services", namespace: "shop", features: ["a"] }],
      marks: { "/Service/shop/a": { uid: "1", instance: "a", since: "2026-12-25T00:00:00.000Z" } },
    };
    expect(readRecord(stored("record.json", record))).toEqual({
      record,
      configMap: expect.anything(),
      hasLostCounts: false,
    });
  });

  it("of a saved copy and of the installation opens whole", () => {
    const copy = { version: 1, savedAt: "2026-12-25T00:00:00.000Z", object: service("shop", "a") };
    const installation = {
      version: "0.1.0",
      catalogs: ["kusk"],
      images: { envoy: "e:1" },
      registry: "r",
      flagdImage: "f:1",
      rbac: [],
    };
    expect(readSavedCopies(stored("Service.a.json", copy))).toEqual({ copies: [copy], unreadable: [] });
    expect(readInstallation(stored("install.json", installation))).toEqual(installation);
  });

  it("of the ownership marks is what is written, hash included, so that an upgrade rewrites nothing", async () => {
    const { decision } = await planFiles({
      "a.yaml": feature("a", { mode: "Enabled", resources: [service("shop", "a")] }),
    });
    expect(decision.steps[0].manifest.metadata).toMatchInlineSnapshot(`
      {
        "annotations": {
          "housekeeper.dev/manifest-hash": "57816cb0ce6c4c5a8a0ee99fb15609a9",
          "housekeeper.dev/owned": "/Service/shop/a",
        },
        "labels": {
          "housekeeper.dev/feature": "a",
        },
        "name": "a",
        "namespace": "shop",
      }
    `);
  });
});

describe("the catalogs", () => {
  it("take every image from the one data file, and no code names one", () => {
    const { catalogs, services, images } = thisRelease();
    const named = [...JSON.stringify([...catalogs.values(), services]).matchAll(/"image":"([^"]*)"/g)].map(
      ([, image]) => image,
    );
    const placeholders = Object.keys(images)
      .filter((name) => name !== "flagd")
      .map((name) => `\${image:${name}}`);
    expect(new Set(named)).toEqual(new Set(placeholders));

    const sources = ["shared", "cli", "functions", "infra/crds"].flatMap((folder) =>
      readdirSync(join(PACKAGE_ROOT, folder), { recursive: true })
        // Add-ons are recognised by their images, and never installed from that list.
        .filter((file) => file.endsWith(".ts") && file !== "api/known-add-ons.ts")
        .map((file) => join(PACKAGE_ROOT, folder, file)),
    );
    const repositories = Object.values(images).map((image) => image.replace(/:[^:]*$/, ""));
    expect(sources.filter((file) => repositories.some((name) => readFileSync(file, "utf8").includes(name)))).toEqual(
      [],
    );
  });
});
