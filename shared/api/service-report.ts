import * as z from "zod";
import { instanceSchema } from "./memory.ts";
import { markSchema, type WorkloadMemory } from "./record.ts";
import { sleepSchema } from "./sleep.ts";
import { conditionSchema } from "./status.ts";
import type { KubeObject } from "../kubernetes/objects/object.ts";
import { digest, isNestedDeeperThan } from "../util/json.ts";
import { partsSchema } from "./stored-message.ts";

/** A ServiceReport is one namespace's whole view of Housekeeper. It names no object of another team. */

export const MAX_REPORT_BYTES = 250_000;
const MAX_DIGESTED_NESTING = 200;
export const REPORT_MEMORY_VERSION = 1;

/**
 * Maps are stored as lists of pairs. Their keys differ in every report, and once V8 has met some 1,500 objects that each
 * begin with another key, it handles all small objects slowly.
 */
function pairsOf<T extends z.ZodType>(value: T): z.ZodOptional<z.ZodArray<z.ZodTuple<[z.ZodString, T], null>>> {
  return z.array(z.tuple([z.string(), value])).optional();
}

/** What is remembered about a namespace's workloads. It stands outside `status`, which a restore drops. */
export const reportMemorySchema = z.object({
  version: z.literal(REPORT_MEMORY_VERSION),
  marks: pairsOf(markSchema),
  instances: pairsOf(instanceSchema),
  sleeping: pairsOf(sleepSchema),
});

const messageParts = partsSchema
  .optional()
  .describe("If the message names a command: its parts, so that a reader's flags can be given to that.");

const serviceSchema = z.object({
  feature: z.string().optional().describe("Unset for a definition that cannot be read."),
  key: z.string().optional().describe("The key or field of the definition, where it has an instance of its own."),
  state: z.string().describe("Ready, Progressing, or the reason of a failure."),
  message: z.string().optional(),
  parts: messageParts,
  since: z.string().optional().describe("When it began to be Progressing."),
  addresses: z.array(z.string()).optional().describe("Hosts and ports in the cluster, the alias first."),
  hosts: z.array(z.string()).optional().describe("The hosts of its routes."),
  warnings: z.array(z.string()).optional().describe("Why it has no alias or no route. It works without them."),
});

const askerSchema = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  name: z.string(),
  version: z.string().describe("A digest of the labels, annotations and content that this entry is about."),
  services: z.array(serviceSchema),
});

const workloadSchema = z.object({
  kind: z.string(),
  name: z.string(),
  owner: z.string().describe("The feature or policy that covers it."),
  state: z.string().describe("Needed, Waiting, Held, Asleep or Stopped."),
  message: z.string(),
  parts: messageParts,
  replicas: z.int().optional().describe("While it is Asleep: the count that it gets back."),
  asleepSince: z.string().optional(),
  sleepsAt: z.string().optional(),
});

export const reportStatusSchema = z.object({
  conditions: z.array(conditionSchema).describe("Ready: all that is asked for here can serve."),
  askers: z.array(askerSchema).optional().describe("The objects that ask for features, and what each gets."),
  workloads: z.array(workloadSchema).optional().describe("The workloads that may be put to sleep."),
  asleep: z.int().optional(),
  sleepsAt: z.string().optional().describe("When the next of its workloads goes to sleep, if nothing changes."),
  omitted: z.int().optional().describe("How many askers and workloads there was no room to list."),
});

export type ReportMemory = z.infer<typeof reportMemorySchema>;
export type ReportStatus = z.infer<typeof reportStatusSchema>;
export type AskerEntry = z.infer<typeof askerSchema>;
export type ServiceEntry = z.infer<typeof serviceSchema>;
export type WorkloadEntry = z.infer<typeof workloadSchema>;

export function asReportMemory({ marks = {}, instances = {}, sleeping = {} }: WorkloadMemory): ReportMemory {
  return {
    version: REPORT_MEMORY_VERSION,
    marks: Object.entries(marks),
    instances: Object.entries(instances),
    sleeping: Object.entries(sleeping),
  };
}

/** Whether waiting will not help. */
export function isFailed({ state }: Pick<ServiceEntry, "state">): boolean {
  return state !== "Ready" && state !== "Progressing";
}

/** What "unchanged" means for an asker: its labels, annotations and content, and not its status. */
export function askerDigest(object: KubeObject): string {
  const { apiVersion: _apiVersion, status: _status, metadata, ...content } = object;
  const standIn = isNestedDeeperThan(MAX_DIGESTED_NESTING, content) && String(metadata.generation);
  return digest([metadata.labels ?? {}, metadata.annotations ?? {}, standIn || content], 16);
}
