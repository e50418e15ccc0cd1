import * as z from "zod";
import * as v from "./validation.ts";
import { MEMORY_KEY, MEMORY_VERSION, memorySchema, parseMemory } from "./memory.ts";
import { joinPolicyState, POLICY_STATE_KEY, POLICY_STATE_VERSION, unpackPolicyState } from "./policy-state.ts";
import { RECORD_VERSION, recordSchema, type PassRecord, type RecordContent } from "./record-schema.ts";
import { groupOf, type KubeObject } from "../kubernetes/objects/object.ts";
import type { ObjectType } from "../kubernetes/objects/resources.ts";
import { getIn, own } from "../util/json.ts";
import type { Sleep } from "./sleep.ts";

export { RECORD_VERSION, type Mark, type PassRecord, type RecordedScope } from "./record-schema.ts";

export const RECORD_KEY = "record.json";
/** Where the text of a garbled record is set aside when it is replaced. */
export const GARBLED_KEY = "garbled.txt";
export const MAX_GARBLED_BYTES = 200_000;

export interface StoredRecord extends RecordContent {
  configMap?: KubeObject;
  /**
   * A garbled record is replaced, and grace periods start again. An unusable one is newer or could not be read, and is
   * never overwritten.
   */
  fault?: { kind: "garbled" | "unusable"; key?: string; message: string };
  /** Set if a part that may hold the counts of sleeping workloads cannot be read. */
  hasLostCounts?: boolean;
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

const policyStateSchema = z.object({
  ...memorySchema.pick({ features: true, instances: true, sleeping: true }).shape,
  marks: recordSchema.shape.marks,
});

export function readRecord(configMap: KubeObject | undefined): StoredRecord {
  const empty: PassRecord = { version: RECORD_VERSION, places: [], marks: {} };
  if (!configMap) return { record: empty };
  const has = (key: string): boolean => textAt(configMap, key) !== undefined;
  const record = readKey(configMap, RECORD_KEY, RECORD_VERSION, (json) => v.validate(recordSchema, json));
  const memory = has(MEMORY_KEY) ? readKey(configMap, MEMORY_KEY, MEMORY_VERSION, parseMemory) : {};
  const state = has(POLICY_STATE_KEY)
    ? readKey(configMap, POLICY_STATE_KEY, POLICY_STATE_VERSION, (json) => v.validate(policyStateSchema, json))
    : {};
  // The one that holds the most counts of sleeping workloads is the one that is set aside.
  const faults = [state.fault, record.fault, memory.fault];
  const fault = faults.find((one) => one?.kind === "unusable") ?? faults.find(Boolean);
  const plain = { record: record.value ?? empty, ...(memory.value && { memory: memory.value }) };
  return {
    ...(state.value ? joinPolicyState(plain, state.value) : plain),
    configMap,
    ...(fault && { fault }),
    ...((memory.fault ?? state.fault) && { hasLostCounts: true }),
  };
}

export function textAt(configMap: KubeObject | undefined, key: string): string | undefined {
  const text = getIn(configMap, [key === POLICY_STATE_KEY ? "binaryData" : "data", key]);
  return typeof text === "string" ? text : undefined;
}

export function storedSleep({ stored }: { stored: StoredRecord }, key: string): Sleep | undefined {
  return own(stored.memory?.sleeping, key);
}

/** The text that the next write must keep under `GARBLED_KEY`. */
export function garbledText({ configMap, fault }: StoredRecord): string | undefined {
  const text = textAt(configMap, fault?.key ?? GARBLED_KEY);
  return text && Buffer.from(text).toString("utf8", 0, MAX_GARBLED_BYTES);
}

const IF_GARBLED: Record<string, string> = {
  [RECORD_KEY]: "grace periods start again, and `housekeeper cleanup --deep --yes` finds what it named",
  [MEMORY_KEY]: "who last needed each feature is forgotten, and so are the counts of sleeping workloads",
  [POLICY_STATE_KEY]: "the counts of the workloads that policies have put to sleep are forgotten",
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
    const text = textAt(configMap, key) ?? "";
    json = JSON.parse(key === POLICY_STATE_KEY ? unpackPolicyState(text) : text);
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
