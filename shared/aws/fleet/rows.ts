import * as z from "zod";
import { DEMANDS } from "../../api/report.ts";
import type { Permit } from "../../api/permit.ts";
import { partsSchema } from "../../api/stored-message.ts";

/** What the fleet's table holds. Times are milliseconds since 1970, but a mark keeps the text that its cluster gave it. */

const featureSchema = z.object({
  name: z.string(),
  demand: z.enum(DEMANDS),
  state: z.string(),
  /** Whether it has anything in the cluster that could be removed. */
  runs: z.boolean(),
  removeAt: z.string().optional(),
  /** Set if what happens then is a sleep. */
  sleeps: z.boolean().optional(),
});

/** A feature that has marks in the cluster. */
const removalSchema = z.object({
  feature: z.string(),
  /** Set if the cluster would lose the whole feature: when that was first reported. */
  lossSince: z.number().optional(),
  /** The newest mark that has been known for long enough to earn a permit. */
  ripe: z.string().optional(),
  /** A newer mark, and the tick in which it was first reported. */
  ripening: z.object({ mark: z.string(), tick: z.number() }).optional(),
});

/** How a cluster looked in one pass. */
const summarySchema = z.object({
  at: z.number(),
  health: z.enum(["Healthy", "Problems", "Failing", "Unreachable"]),
  /** The release that last ran `install` there. */
  version: z.string().optional(),
  /** Set if its settings say `suspend`. */
  suspended: z.boolean().optional(),
  problemCount: z.number(),
  problems: z.array(z.string()),
  /** Set if a problem names a command: the parts of each. */
  problemParts: z.array(partsSchema).optional(),
  features: z.array(featureSchema),
  saving: z.object({ pods: z.number(), cpuMillis: z.number(), memoryBytes: z.number(), loadBalancers: z.number() }),
});

export const resultSchema = summarySchema.extend({
  /** Set if the last pass could not read it: when the one ran from which `features` are. */
  seenAt: z.number().optional(),
  /** How many passes in a row have not reached it. */
  misses: z.number(),
  removals: z.array(removalSchema),
  /** The features that it has lost within the last day. */
  losses: z.array(z.object({ feature: z.string(), lossSince: z.number(), at: z.number() })),
});

export const MODES = ["run", "no-removals", "paused"] as const;

export const controlSchema = z.object({
  mode: z.enum(MODES).default("run"),
  /** How many times every cluster has been queued, and when last. */
  tick: z.number().default(0),
  tickAt: z.number().default(0),
  discoveredAt: z.number().default(0),
  discoveryProblems: z.array(z.string()).default([]),
  /** The regions that an account cannot use, and that the log has named, as `locationArn` writes them. */
  skippedRegions: z.array(z.string()).default([]),
});

export const holdSchema = z.object({
  /** Unset while the feature is not held. */
  heldSince: z.number().optional(),
  /** The losses that were reported until then have been approved. */
  approvedAt: z.number().optional(),
});

export type ClusterSummary = z.infer<typeof summarySchema>;
export type ClusterResult = z.infer<typeof resultSchema>;
export type Removal = z.infer<typeof removalSchema>;
export type Control = z.infer<typeof controlSchema>;
export type FeatureHold = z.infer<typeof holdSchema>;

/** When passes of one cluster began. Only a worker writes these. */
export interface PassTimes {
  /** The latest. */
  startedAt?: number;
  /** The one whose result is stored. */
  resultOf?: number;
  /** The earliest that had stored no result when the latest began. */
  unfinishedSince?: number;
}

export interface ClusterRow extends PassTimes {
  /** Its ARN. */
  cluster: string;
  /** Only a worker writes this. Unset until the first pass. */
  result?: ClusterResult;
  /** Only `dispatch` writes these. */
  permits: Permit[];
}

export interface FleetState {
  control: Control;
  clusters: ClusterRow[];
  holds: Map<string, FeatureHold>;
}

/**
 * Every read is consistent. A method that returns a boolean says whether its condition held. A write whose answer was
 * lost is sent again, so each condition also holds after that same write.
 */
export interface FleetTable {
  readAll(): Promise<FleetState>;
  readControl(): Promise<Control>;
  readCluster(cluster: string): Promise<ClusterRow | undefined>;
  /** With `ifTickAt`, it sets `tickAt`, and only if nobody else has begun a tick since that one. */
  updateControl(change: Partial<Control>, ifTickAt?: number): Promise<boolean>;
  updateHold(feature: string, change: FeatureHold): Promise<void>;
  addCluster(cluster: string): Promise<void>;
  removeCluster(cluster: string): Promise<void>;
  setPermits(cluster: string, permits: readonly Permit[]): Promise<void>;
  /** Notes that a pass begins, unless the cluster has no row or one has begun since `due`. */
  claim(cluster: string, due: number, times: Required<Omit<PassTimes, "resultOf">>): Promise<boolean>;
  /** Does nothing if the row is gone, or has the result of a pass that began later. */
  saveResult(cluster: string, startedAt: number, result: ClusterResult): Promise<void>;
}
