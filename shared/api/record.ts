import * as z from "zod";
import * as v from "./validation.ts";
import { MEMORY_KEY, MEMORY_VERSION, parseMemory, type Memory } from "./memory.ts";
import { groupOf, type KubeObject } from "../kubernetes/objects/object.ts";
import type { ObjectType } from "../kubernetes/objects/resources.ts";
import { getIn } from "../util/json.ts";

export const RECORD_VERSION = 1;
export const RECORD_KEY = "record.json";
/** Where the text of a garbled record is set aside when it is replaced. */
export const GARBLED_KEY = "garbled.txt";
export const MAX_GARBLED_BYTES = 200_000;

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
  /** Unset if there is none, as in a record that release 0.1.0 left. */
  memory?: Memory;
  configMap?: KubeObject;
  /**
   * A garbled record is replaced, and grace periods start again. An unusable one is newer or could not be read, and is
   * never overwritten.
   */
  fault?: { kind: "garbled" | "unusable"; key?: string; message: string };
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
  const empty: PassRecord = { version: RECORD_VERSION, places: [], marks: {} };
  if (!configMap) return { record: empty };
  const record = readKey(configMap, RECORD_KEY, RECORD_VERSION, (json) => v.validate(recordSchema, json));
  const hasMemory = getIn(configMap, ["data", MEMORY_KEY]) !== undefined;
  const memory = hasMemory ? readKey(configMap, MEMORY_KEY, MEMORY_VERSION, parseMemory) : {};
  const faults = [record.fault, memory.fault];
  const fault = faults.find((one) => one?.kind === "unusable") ?? faults.find(Boolean);
  return {
    record: record.value ?? empty,
    configMap,
    ...(memory.value && { memory: memory.value }),
    ...(fault && { fault }),
  };
}

const IF_GARBLED: Record<string, string> = {
  [RECORD_KEY]: "grace periods start again, and `housekeeper cleanup --deep` finds what it named",
  [MEMORY_KEY]: "who last needed each feature is forgotten, and so are the counts of sleeping workloads",
};

function readKey<T>(
  configMap: KubeObject,
  key: string,
  readable: number,
  parse: (json: unknown) => { value: T } | { issues: v.Issue[] },
): { value?: T; fault?: StoredRecord["fault"] } {
  const garbled = (cause: string): Pick<StoredRecord, "fault"> => ({
    fault: { kind: "garbled", key, message: `${cause}; ${IF_GARBLED[key]}` },
  });
  let json: unknown;
  try {
    json = JSON.parse(String(getIn(configMap, ["data", key])));
  } catch {
    return garbled(`${key} is missing or is not JSON`);
  }
  const version = getIn(json, ["version"]);
  if (typeof version === "number" && version > readable) {
    const message = `it has format ${version} and this release reads ${readable}: upgrade this CLI or the functions`;
    return { fault: { kind: "unusable", message } };
  }
  const result = parse(json);
  return "value" in result ? result : garbled(v.describeIssues(result.issues));
}
