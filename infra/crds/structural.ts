import * as z from "zod";
import { asObject, isObject, type JsonObject } from "../../shared/util/json.ts";

const KEEP_UNKNOWN = { "x-kubernetes-preserve-unknown-fields": true };

/** Charts render these, or a value in them, as null. Server-side apply would refuse the whole FeatureService for it. */
const NULLABLE = new Set(["labels", "annotations"]);

/**
 * A zod schema as a CRD's structural schema. The server would drop a misspelt field without a word, which would
 * read as "unused", so every object keeps its unknown fields for the pass to reject. Nothing is required or
 * defaulted: stored objects must stay valid, and a default would pass for the operator's choice.
 */
export function structuralSchema(schema: z.ZodType): JsonObject {
  return convert(z.toJSONSchema(schema, { io: "input" }));
}

function withNulls(map: JsonObject): JsonObject {
  return { ...map, nullable: true, additionalProperties: { ...asObject(map.additionalProperties), nullable: true } };
}

function convert(node: JsonObject): JsonObject {
  const { type, description, enum: values, minimum, properties, additionalProperties, items } = node;
  const common = { type, description, enum: values, minimum: minimum === 0 ? minimum : undefined };
  if (type === undefined) return { ...common, ...KEEP_UNKNOWN, nullable: true };
  if (type === "array") return { ...common, items: convert(asObject(items)) };
  if (type !== "object") return common;
  if (isObject(properties)) {
    const converted = Object.entries(properties).map(([name, child]) => [
      name,
      "namespace" in properties && NULLABLE.has(name) ? withNulls(convert(asObject(child))) : convert(asObject(child)),
    ]);
    return { ...common, ...KEEP_UNKNOWN, properties: Object.fromEntries(converted) };
  }
  const value = asObject(additionalProperties);
  return value.type ? { ...common, additionalProperties: convert(value) } : { ...common, ...KEEP_UNKNOWN };
}
