import * as z from "zod";
import { EMPTY_MEMORY, MEMORY_KEY, MEMORY_VERSION, memorySchema, type Memory } from "./memory.ts";
import * as v from "./validation.ts";
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import { parseUnitKey } from "./unit-id.ts";
import { groupOf, type KubeObject } from "../kubernetes/objects/object.ts";
import type { ObjectType } from "../kubernetes/objects/resources.ts";
import { getIn, own } from "../util/json.ts";
import type { Sleep } from "./sleep.ts";

export const RECORD_VERSION = 1;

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

export const recordSchema = z.object({
  version: z.literal(RECORD_VERSION),
  places: z.array(scopeSchema),
  marks: z.record(z.string(), markSchema),
});

/** A kind and namespace where we have put objects, and the features that they belong to. Stored under `places`. */
export type RecordedScope = z.infer<typeof scopeSchema>;
export type Mark = z.infer<typeof markSchema>;
export type PassRecord = z.infer<typeof recordSchema>;

/** All that passes store. */
export interface RecordContent {
  record: PassRecord;
  /** Unset if there is none, as in a record that release 0.1.0 left. */
  memory?: Memory;
}

/**
 * The marks and the memory of the add-ons under policies. Thousands of those would not fit into a ConfigMap as text, so
 * they are compressed.
 */

export const POLICY_STATE_VERSION = 1;
export const POLICY_STATE_KEY = "policies.json.br";

const MAX_UNPACKED_BYTES = 32_000_000;
/** Higher levels take far longer, and UIDs do not shrink anyway. */
const QUALITY = { params: { [constants.BROTLI_PARAM_QUALITY]: 4 } };

interface PolicyState extends Pick<Memory, "instances" | "sleeping"> {
  marks: PassRecord["marks"];
}

type Entries<T> = Record<string, T>;

function parted<T>(entries: Entries<T> = {}, featureOf: (value: T, key: string) => string): [Entries<T>, Entries<T>] {
  const parts: [[string, T][], [string, T][]] = [[], []];
  for (const entry of Object.entries(entries))
    parts[parseUnitKey(featureOf(entry[1], entry[0])).addOn ? 1 : 0].push(entry);
  return [Object.fromEntries(parts[0]), Object.fromEntries(parts[1])];
}

function unlessEmpty<T>(entries: Entries<T>): Entries<T> | undefined {
  return Object.keys(entries).length > 0 ? entries : undefined;
}

/** What is stored as text, and the rest. That is unset if no policy has anything stored. */
export function splitPolicyState({ record, memory = EMPTY_MEMORY }: RecordContent): {
  plain: Required<RecordContent>;
  state?: PolicyState;
} {
  const marks = parted(record.marks, ({ instance }) => instance);
  const instances = parted(memory.instances, (_, id) => id);
  const sleeping = parted(memory.sleeping, ({ feature }) => feature);
  const state = { marks: marks[1], instances: instances[1], sleeping: sleeping[1] };
  return {
    plain: {
      record: { ...record, marks: marks[0] },
      memory: { ...memory, instances: instances[0], sleeping: unlessEmpty(sleeping[0]) },
    },
    ...([marks, instances, sleeping].some(([, ofPolicies]) => Object.keys(ofPolicies).length > 0) && {
      state,
    }),
  };
}

export function joinPolicyState({ record, memory = EMPTY_MEMORY }: RecordContent, state: PolicyState): RecordContent {
  return {
    record: { ...record, marks: { ...state.marks, ...record.marks } },
    memory: {
      ...memory,
      instances: { ...state.instances, ...memory.instances },
      sleeping: unlessEmpty({ ...state.sleeping, ...memory.sleeping }),
    },
  };
}

export function packPolicyState(state: PolicyState): Buffer {
  return brotliCompressSync(JSON.stringify({ version: POLICY_STATE_VERSION, ...state }), QUALITY);
}

export function unpackPolicyState(base64: string): string {
  return brotliDecompressSync(Buffer.from(base64, "base64"), { maxOutputLength: MAX_UNPACKED_BYTES }).toString();
}

export const RECORD_KEY = "record.json";
/** Where the text of a garbled record is set aside when it is replaced. */
export const GARBLED_KEY = "garbled.txt";
const MAX_GARBLED_BYTES = 200_000;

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
  ...memorySchema.pick({ instances: true, sleeping: true }).shape,
  marks: recordSchema.shape.marks,
});

export function readRecord(configMap: KubeObject | undefined): StoredRecord {
  const empty: PassRecord = { version: RECORD_VERSION, places: [], marks: {} };
  if (!configMap) return { record: empty };
  const has = (key: string): boolean => textAt(configMap, key) !== undefined;
  const record = readKey(configMap, RECORD_KEY, RECORD_VERSION, recordSchema);
  const memory = has(MEMORY_KEY) ? readKey(configMap, MEMORY_KEY, MEMORY_VERSION, memorySchema) : {};
  const state = has(POLICY_STATE_KEY)
    ? readKey(configMap, POLICY_STATE_KEY, POLICY_STATE_VERSION, policyStateSchema)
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

function textAt(configMap: KubeObject | undefined, key: string): string | undefined {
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
  schema: z.ZodType<T>,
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
  const result = v.validate(schema, json);
  return "value" in result ? result : garbled(v.describeIssues(result.issues));
}
