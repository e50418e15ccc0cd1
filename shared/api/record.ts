import * as z from "zod";
import { EMPTY_MEMORY, MEMORY_KEY, MEMORY_VERSION, memorySchema, type Memory } from "./memory.ts";
import * as v from "./validation.ts";
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import { groupOf, type KubeObject } from "../kubernetes/objects/object.ts";
import type { ObjectType } from "../kubernetes/objects/resources.ts";
import { getIn } from "../util/json.ts";
import { sleepSchema } from "./sleep.ts";
import { LABEL } from "./names.ts";
import { nextStep } from "../util/shell.ts";
import { advice, type Message } from "../util/message.ts";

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
export const markSchema = z.object({ uid: z.string(), instance: z.string(), since: z.iso.datetime() });

export const recordSchema = z.object({
  version: z.literal(RECORD_VERSION),
  places: z.array(scopeSchema),
  marks: z.record(z.string(), markSchema),
});

/** A kind and namespace where we have put objects, and the features that they belong to. Stored under `places`. */
export type RecordedScope = z.infer<typeof scopeSchema>;
export type Mark = z.infer<typeof markSchema>;
export type PassRecord = z.infer<typeof recordSchema>;

/** All that passes store, wherever it is. */
export interface RecordContent {
  record: PassRecord;
  /** Unset if there is none, as in a record that release 0.1.0 left. */
  memory?: Memory;
}

export const RECORD_KEY = "record.json";
/** Where the text of a garbled record is set aside when it is replaced. */
export const GARBLED_KEY = "garbled.txt";
const MAX_GARBLED_BYTES = 200_000;
export const SPARE_KEY = "spare.json.br";
/** Release 0.3.0 kept here what is now in the ServiceReports. It is only read. */
const POLICY_STATE_KEY = "policies.json.br";

const MAX_UNPACKED_BYTES = 32_000_000;
/** Higher levels take far longer, and gain little. */
const QUALITY = { params: { [constants.BROTLI_PARAM_QUALITY]: 4 } };

/** What is remembered about some workloads. */
const workloadMemorySchema = z
  .object({ marks: recordSchema.shape.marks, ...memorySchema.pick({ instances: true, sleeping: true }).shape })
  .partial();

export type WorkloadMemory = z.infer<typeof workloadMemorySchema>;

/** What serves if a namespace's ServiceReport is lost, cannot be read, or has yet to be written. */
const spareSchema = z.object({
  /** By the key of each sleeping workload. A server does not note who has scaled one, so nothing else shows that we did. */
  counts: z.record(
    z.string(),
    sleepSchema.pick({ feature: true, replicas: true, generation: true, at: true, ruledOut: true, doubtedSince: true }),
  ),
  /** By namespace: what an earlier release stored here, until it is in that namespace's report. */
  unmoved: z.record(z.string(), workloadMemorySchema),
});

export type Spare = z.infer<typeof spareSchema>;

/** The ConfigMap `housekeeper-record`. */
export interface RecordParts extends RecordContent {
  spare?: Spare;
}

export interface ReadRecord extends RecordParts {
  configMap?: KubeObject;
  /**
   * A garbled record is replaced, and grace periods start again. An unusable one is newer or could not be read, and is
   * never overwritten.
   */
  fault?: { kind: "garbled" | "unusable"; key?: string; message: Message };
  /** Set if a part that may hold the only counts of sleeping workloads cannot be read. */
  hasLostCounts?: boolean;
}

/** Stands for the namespace of aliases, which may be in any. */
export const EVERY_NAMESPACE = "*";

export function isAlias({ metadata }: KubeObject): boolean {
  return metadata.labels?.[LABEL.alias] !== undefined;
}

export function scopeKey(type: ObjectType, namespace = ""): string {
  return `${groupOf(type.apiVersion)}/${type.kind}/${namespace}`;
}

export function scopeNamespaceOf(object: KubeObject): string {
  return isAlias(object) ? EVERY_NAMESPACE : (object.metadata.namespace ?? "");
}

export function scopeKeyOf(object: KubeObject): string {
  return scopeKey(object, scopeNamespaceOf(object));
}

export function isRecorded({ places }: PassRecord, object: KubeObject): boolean {
  return places.some((place) => scopeKey(place, place.namespace) === scopeKeyOf(object));
}

export function readRecord(configMap: KubeObject | undefined): ReadRecord {
  const empty: PassRecord = { version: RECORD_VERSION, places: [], marks: {} };
  if (!configMap) return { record: empty };
  const optional = <T>(key: string, version: number, schema: z.ZodType<T>): ReturnType<typeof readKey<T>> =>
    textAt(configMap, key) === undefined ? {} : readKey(configMap, key, version, schema);
  const { value: record = empty, fault: recordFault } = readKey(configMap, RECORD_KEY, RECORD_VERSION, recordSchema);
  const { value: memory, fault: memoryFault } = optional(MEMORY_KEY, MEMORY_VERSION, memorySchema);
  const { value: spare, fault: spareFault } = optional(SPARE_KEY, 1, spareSchema);
  const { value: state, fault: stateFault } = optional(POLICY_STATE_KEY, 1, workloadMemorySchema);
  // The one that holds the most counts of sleeping workloads is the one that is set aside.
  const faults = [stateFault, spareFault, recordFault, memoryFault];
  const fault = faults.find((one) => one?.kind === "unusable") ?? faults.find(Boolean);
  const read = { record, memory, spare, configMap, fault, hasLostCounts: Boolean(memoryFault ?? stateFault) };
  if (!state) return read;
  const instances = { ...state.instances, ...memory?.instances };
  return {
    ...read,
    record: { ...record, marks: { ...state.marks, ...record.marks } },
    memory: { ...EMPTY_MEMORY, ...memory, instances, sleeping: { ...state.sleeping, ...memory?.sleeping } },
  };
}

export function packed(spare: Spare): Buffer {
  return brotliCompressSync(JSON.stringify({ version: 1, ...spare }), QUALITY);
}

function textAt(configMap: KubeObject | undefined, key: string): string | undefined {
  const text = getIn(configMap, [key.endsWith(".br") ? "binaryData" : "data", key]);
  return typeof text === "string" ? text : undefined;
}

/** The text that the next write must keep under `GARBLED_KEY`. */
export function garbledText({ configMap, fault }: Pick<ReadRecord, "configMap" | "fault">): string | undefined {
  const text = textAt(configMap, fault?.key ?? GARBLED_KEY);
  return text && Buffer.from(text).toString("utf8", 0, MAX_GARBLED_BYTES);
}

const IF_GARBLED: Record<string, Message> = {
  [RECORD_KEY]: advice`grace periods start again, and ${nextStep("housekeeper", "cleanup", "--deep", "--yes")} finds what it named`,
  [MEMORY_KEY]: "who last needed each feature is forgotten",
  [SPARE_KEY]: "it is made again from the ServiceReports",
  [POLICY_STATE_KEY]: "the counts of the workloads that policies have put to sleep are forgotten",
};

function readKey<T>(
  configMap: KubeObject,
  key: string,
  readable: number,
  schema: z.ZodType<T>,
): { value?: T; fault?: ReadRecord["fault"] } {
  const garbled = (cause: string): Pick<ReadRecord, "fault"> => ({
    fault: { kind: "garbled", key, message: advice`${cause}; ${IF_GARBLED[key]}` },
  });
  let json: unknown;
  try {
    const text = textAt(configMap, key) ?? "";
    const limit = { maxOutputLength: MAX_UNPACKED_BYTES };
    json = JSON.parse(key.endsWith(".br") ? brotliDecompressSync(Buffer.from(text, "base64"), limit).toString() : text);
  } catch {
    return garbled(`${key} is missing or is not JSON`);
  }
  const message = whyTooNew(json, readable);
  if (message) return { fault: { kind: "unusable", message } };
  const result = v.validate(schema, json);
  return "value" in result ? result : garbled(v.describeIssues(result.issues));
}

export function whyTooNew(stored: unknown, readable: number): string | undefined {
  const version = getIn(stored, ["version"]);
  const isNewer = typeof version === "number" && version > readable;
  return isNewer
    ? `it has format ${version} and this release reads ${readable}: upgrade this CLI or the functions`
    : undefined;
}
