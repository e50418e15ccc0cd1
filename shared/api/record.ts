import * as z from "zod";
import { groupOf, type KubeObject } from "../kubernetes/objects/object.ts";
import type { ObjectType } from "../kubernetes/objects/resources.ts";
import { getIn } from "../util/json.ts";
import * as v from "./validation.ts";

export const RECORD_VERSION = 1;
export const RECORD_KEY = "record.json";
/** Where the text of a garbled record is set aside when it is replaced. */
export const GARBLED_KEY = "garbled.txt";

const scopeSchema = z.object({
  apiVersion: v.apiVersion,
  kind: z.string(),
  plural: z.string().regex(/^[a-z][-a-z0-9]*$/),
  namespace: z.string(),
  features: z.array(z.string()),
});

/**
 * A mark starts an object's grace period. It names the UID and the instance, so a recreated or moved object gets a new
 * one.
 */
const markSchema = z.object({ uid: z.string(), instance: z.string(), since: z.iso.datetime() });

const recordSchema = z.object({
  version: z.literal(RECORD_VERSION),
  places: z.array(scopeSchema),
  marks: z.record(z.string(), markSchema),
});

/** A kind and namespace where we have put objects, and the features that they belong to. Stored under `places`. */
export type RecordedScope = z.infer<typeof scopeSchema>;
export type Mark = z.infer<typeof markSchema>;
export type PassRecord = z.infer<typeof recordSchema>;

export interface StoredRecord {
  record: PassRecord;
  configMap?: KubeObject;
  /**
   * A garbled record is replaced, and grace periods start again. An unusable one is newer or could not be read, and is
   * never overwritten.
   */
  fault?: { kind: "garbled" | "unusable"; message: string };
}

export function scopeKey(type: ObjectType, namespace = ""): string {
  return `${groupOf(type.apiVersion)}/${type.kind}/${namespace}`;
}

export function scopeKeyOf(object: KubeObject): string {
  return scopeKey(object, object.metadata.namespace);
}

export function isRecorded({ places }: PassRecord, object: KubeObject): boolean {
  return places.some((place) => scopeKey(place, place.namespace) === scopeKeyOf(object));
}

export function readRecord(configMap: KubeObject | undefined): StoredRecord {
  const record: PassRecord = { version: RECORD_VERSION, places: [], marks: {} };
  if (!configMap) return { record };
  const garbled = (cause: string): StoredRecord => ({
    record,
    configMap,
    fault: {
      kind: "garbled",
      message: `${cause}; grace periods start again, and \`housekeeper cleanup --deep\` finds what it named`,
    },
  });

  let json: unknown;
  try {
    json = JSON.parse(String(getIn(configMap, ["data", RECORD_KEY])));
  } catch {
    return garbled(`${RECORD_KEY} is missing or is not JSON`);
  }
  const version = getIn(json, ["version"]);
  if (typeof version === "number" && version > RECORD_VERSION) {
    const message = `it has format ${version} and this release reads ${RECORD_VERSION}: upgrade this CLI or the functions`;
    return { record, configMap, fault: { kind: "unusable", message } };
  }
  const result = v.validate(recordSchema, json);
  return "value" in result ? { record: result.value, configMap } : garbled(v.describeIssues(result.issues));
}
