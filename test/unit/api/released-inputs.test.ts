// Settings and chart values that were valid in a release must stay valid.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { generatedChartFiles } from "../../../dev/chart/generated.ts";
import { editorSchemas } from "../../support/editor-schemas.ts";
import { defaultSettings } from "../../../shared/api/settings.ts";
import { fieldsOf } from "./schema-fields.ts";

const SCHEMAS = {
  settings: () => editorSchemas()["settings.json"],
  values: () => JSON.parse(generatedChartFiles()["values.schema.json"]),
};

/** The lists began as the fields of release 0.3.0's own schemas. Add a later release's, and never remove a line. */
function breaches(name, schema) {
  const released = readFileSync(join(import.meta.dirname, `released-${name}.txt`), "utf8")
    .trim()
    .split("\n");
  const fields = fieldsOf(schema, name);
  // A new object may require what it likes, since no released file has one.
  const isInReleasedObject = (field) => released.includes(field.replace(/\.[^.]+$/, ": object"));
  return [
    ...released.filter((field) => !field.endsWith(": required") && !fields.includes(field)).map((one) => `lost ${one}`),
    ...fields
      .filter((field) => field.endsWith(": required") && !released.includes(field) && isInReleasedObject(field))
      .map((field) => `gained ${field}`),
  ];
}

describe("the settings", () => {
  it("have lost no released field, and require no more", () => {
    expect(breaches("settings", SCHEMAS.settings())).toEqual([]);
  });

  it("have the released defaults", () => {
    expect(defaultSettings()).toMatchObject({
      sources: [],
      excludedSources: [],
      gracePeriod: "15m",
      maxRemovals: 20,
      suspend: false,
      flagNamespace: "housekeeper-system",
    });
  });
});

describe("the chart's values", () => {
  it("have lost no released field, and require no more", () => {
    expect(breaches("values", SCHEMAS.values())).toEqual([]);
  });

  it("would be caught gaining a required field or losing one", () => {
    const schema = SCHEMAS.values();
    schema.properties.image.required.push("digest");
    schema.properties.added = { type: "object", required: ["name"] };
    delete schema.properties.replicas;
    expect(breaches("values", schema)).toEqual([
      "lost values.replicas: integer",
      "gained values.image.digest: required",
    ]);
  });
});
