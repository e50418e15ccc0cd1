import * as z from "zod";
import * as v from "./validation.ts";
import { sleepSchema } from "./sleep.ts";
import type { Resource } from "../kubernetes/objects/resources.ts";
import { getOrInsert, indexBy } from "../util/collections.ts";
import { refOfKey } from "../kubernetes/objects/object.ts";
import { digest } from "../util/json.ts";
import { parseDuration } from "../util/duration.ts";

/** What last needed each unit. With it, a pass can tell "nobody asks any more" from "we stopped listening". */

export const MEMORY_VERSION = 2;
export const MEMORY_KEY = "memory.json";

const refSchema = z.object({ group: z.string(), kind: z.string(), namespace: z.string(), name: z.string() });
const needSchema = z.object({ source: refSchema, key: z.string().optional(), at: z.string() });

/** An object that asked for an instance. */
const askerSchema = needSchema.extend({
  apiVersion: v.apiVersion,
  plural: z.string().regex(/^[a-z][-a-z0-9]*$/),
  /** Of its labels, annotations and content, when it last counted. */
  digest: z.string(),
  /** The ids of the rules, and of the settings' source, through which it counted. */
  rules: z.array(z.string()),
  /** Set if it counted although `excludedSources` names it, as it can through an `object` rule. */
  excluded: z.boolean().optional(),
  /** Set once it was seen unchanged and no longer counting. Later edits to it then release nothing. */
  unheard: z.boolean().optional(),
});

/** When a namespace's workloads last changed, and what it takes to see the next change. */
const activitySchema = z.object({
  coveredAt: z.iso.datetime(),
  changedAt: z.iso.datetime(),
  /** As the policy last said it. A wake needs it while the policy cannot be read. */
  unchangedFor: v.duration,
  /** Digests of its workloads with their pod templates, and of the Jobs and Pods that were made at `lastRunAt`. */
  seen: z.array(z.string()),
  /** When the newest Job or Pod was made that no schedule or controller made. */
  lastRunAt: z.string().optional(),
  /** Digests of the workloads that someone else has at zero. */
  stopped: z.array(z.string()).optional(),
  /** Set while its applications wait for its stores. */
  wakingSince: z.iso.datetime().optional(),
});

export const instanceSchema = z.object({
  askers: z.array(askerSchema).optional(),
  /** The UID of the FeatureService in which it was last `Enabled`. */
  enabledIn: z.string().optional(),
  /** The instances whose objects it has taken over, and whose askers it has therefore been given. */
  inheritedFrom: z.array(z.string()).optional(),
  /** Who last needed it, where `askers` does not say. */
  lastNeededBy: z.array(needSchema).optional(),
  /** When a pass first found it unused. Unset while it is needed. */
  lastNeededAt: z.iso.datetime().optional(),
  /** The UIDs of the objects that were seen beside their FlagService. */
  seen: z.array(z.string()).optional(),
  /** The keys of the workloads that it lists under `scaleToZero`. They carry no label that would say so. */
  workloads: z.array(z.string()).optional(),
  /** By the `callerId` of a present or former caller: digests of what it took from Secrets when it was first seen. */
  callers: z.record(z.string(), z.array(z.string())).optional(),
  /** The last times for which we had a workload asleep, and in which it could report no traffic. */
  sleeps: z.array(z.object({ workload: z.string(), from: z.iso.datetime(), to: z.iso.datetime() })).optional(),
  /** Set if it was found running and has never been needed, as after an adoption. Removing it is then a saving. */
  hasRun: z.boolean().optional(),
  /** Under a policy: since when nothing has spoken for it. Unlike a mark, this outlasts a failed read. */
  idleSince: z.iso.datetime().optional(),
  /** Set if its policy follows callers. Else one failed read of that policy would make every resting caller count. */
  follows: z.boolean().optional(),
  activity: activitySchema.optional(),
  /** The time of the newest mark that a function has announced. */
  announced: z.string().optional(),
});

export const memorySchema = z.object({
  /** Format 1 also held what is now in the ServiceReports. */
  version: z.literal([1, MEMORY_VERSION]),
  /** What differed from the defaults, for `install` to show if the settings are lost. */
  settings: z.object({ summary: z.string() }).optional(),
  instances: z.record(z.string(), instanceSchema),
  /** By the key of a workload. */
  sleeping: z.record(z.string(), sleepSchema).optional(),
});

export type Memory = z.infer<typeof memorySchema>;
export type InstanceMemory = z.infer<typeof instanceSchema>;
export type Activity = z.infer<typeof activitySchema>;
export type Asker = z.infer<typeof askerSchema>;
export type RememberedNeed = z.infer<typeof needSchema>;

export const EMPTY_MEMORY: Memory = { version: MEMORY_VERSION, instances: {} };

/** Stands among the former callers for those that there was no room to remember. */
export const UNREMEMBERED = "*";

/** A caller may be another team's, so only its kind and a digest are stored. Stored: never change it. */
export function callerId(key: string): string {
  const { group, kind, namespace } = refOfKey(key);
  return key === UNREMEMBERED || namespace === "*" ? key : `${group}/${kind}/*/${digest(key, 16)}`;
}

export function withCallerIds(callers: NonNullable<InstanceMemory["callers"]>): typeof callers {
  return Object.fromEntries(Object.entries(callers).map(([key, secrets]) => [callerId(key), secrets]));
}

/** From when a namespace counts as unchanged. */
export function unchangedFrom({ changedAt, unchangedFor }: Pick<Activity, "changedAt" | "unchangedFor">): number {
  return Date.parse(changedAt) + (parseDuration(unchangedFor) ?? 0);
}

export const SLEEPS_PER_WORKLOAD = 4;
export const LAST_NEEDS = 3;

export function lastNeededBy({ askers = [], lastNeededBy: others }: InstanceMemory = {}): RememberedNeed[] {
  return (
    others ??
    askers.slice(0, LAST_NEEDS).map(({ source, key, at }) => ({ source, ...(key !== undefined && { key }), at }))
  );
}

const listers = new WeakMap<Memory, Map<string, string[]>>();

/** The ids of the instances that are remembered as listing any of these workloads. */
export function formerListersOf(memory: Memory, workloads: readonly string[]): string[] {
  const { instances } = memory;
  const index = getOrInsert(listers, memory, () =>
    indexBy(Object.keys(instances), (id) => instances[id]?.workloads ?? []),
  );
  return [...new Set(workloads.flatMap((key) => index.get(key) ?? []))];
}

export function rememberedAskers({ instances }: Memory): Asker[] {
  return Object.values(instances).flatMap(({ askers = [] }) => askers);
}

export function resourceOfAsker({ apiVersion, plural, source }: Asker): Resource {
  return { apiVersion, plural, kind: source.kind, namespaced: source.namespace !== "" };
}
