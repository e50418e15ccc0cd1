import type { Cost, Footprint } from "./footprint.ts";
import type { PolicyReport } from "./policy-report.ts";
import { kindRef, type ObjectRef } from "../kubernetes/objects/object.ts";
import type { Message } from "../util/message.ts";

/** The one vocabulary from which output, logs, metrics, Events and conditions are all derived. */

export type { Cost, Footprint };

export const DEMANDS = ["Needed", "Unused", "Unknown"] as const;
export type Demand = (typeof DEMANDS)[number];

export const ACTIONS = [
  "create",
  "update",
  "delete",
  "mark",
  "unmark",
  "keep",
  "skip",
  "adopt",
  "release",
  "restore",
  "sleep",
  "wake",
] as const;
export type Action = (typeof ACTIONS)[number];

export const INSTALLING: readonly Action[] = ["create", "update", "wake"];
export const REMOVING: readonly Action[] = ["delete", "sleep"];

export const OUTCOMES = ["planned", "done", "failed", "pending", "held", "deferred"] as const;
export type Outcome = (typeof OUTCOMES)[number];

export const CHANGE_REASONS = [
  "Needed",
  "Changed",
  "Drifted",
  "ChangedHands",
  "ReplicasClamped",
  "Unused",
  "Disabled",
  "Dropped",
  "Deleted",
  "Orphaned",
  "GracePeriod",
  "Unknown",
  "Suspended",
  "NotOurs",
  "Kept",
  "Protected",
  "DependentsRemain",
  "ReplacementMissing",
  "TooManyRemovals",
  "Blocked",
  "Terminating",
  "Requested",
  "ConfigurationChanged",
  "SlowRead",
  "PutBack",
  "AwaitingPermit",
  "PossibleCallers",
  "RecentTraffic",
  "TrafficUnknown",
  "ScaledByKeda",
  "CannotStoreCount",
  "HoldsData",
  "StillRunning",
  "AwaitingStores",
] as const;
export type ChangeReason = (typeof CHANGE_REASONS)[number];

export const PROBLEM_REASONS = [
  "UnreadableDefinition",
  "UnreadableFile",
  "ReadFailed",
  "ClusterUnreachable",
  "NotInstalled",
  "InvalidSettings",
  "InvalidRecord",
  "InvalidFeature",
  "DependencyCycle",
  "MissingDependency",
  "ClaimedTwice",
  "CannotCreate",
  "WrongNamespace",
  "UnmatchedOverride",
  "AutoscalerClash",
  "TooManyInstances",
  "TooManyRemovals",
  "WriteFailed",
  "LeaseUnavailable",
  "Refused",
  "NotReady",
  "ScaledToZero",
  "WorkloadMissing",
  "InvalidPolicy",
  "InvalidReport",
  "ReportNotWritten",
  "AliasFailed",
  "RouteFailed",
  "NoSuchFeature",
] as const;
export type ProblemReason = (typeof PROBLEM_REASONS)[number];

export const WARNING_REASONS = [
  "NoSuchFeature",
  "NeverAskedFor",
  "Blocked",
  "ExcludedSource",
  "RbacNotInstalled",
  "FlagsMissing",
  "SkippedFile",
  "EventNotRecorded",
  "StillNamed",
  "ConfigurationChanged",
  "NoLongerNeeded",
  "NoNamespace",
  "PutBack",
  "WorkloadMissing",
  "Hook",
  "MayBeInUse",
  "ClaimedTwice",
  "ScaledToZero",
  "PoliciesUnread",
  "RecordFull",
  "Unsearched",
  "HoldsData",
  "CountRecovered",
  "Overlay",
] as const;
export type WarningReason = (typeof WARNING_REASONS)[number];

/** An object in the cluster, a file, or an object in a file. An empty `name` stands for a whole kind. */
export type Subject = (ObjectRef & { file?: string }) | { file: string };

/** Where in an object a notice applies. */
export interface Position {
  path: readonly PropertyKey[];
  /** If the field holds a text, such as a definition: the line within that text. */
  line?: number;
  /** What is wrong there, without the line. */
  message: Message;
}

export interface Notice<Reason> {
  subject: Subject;
  reason: Reason;
  message: Message;
  /** Set when the notice concerns one feature alone. */
  feature?: string;
  /** For finding the line in a file. They are left out of the JSON. */
  positions?: readonly Position[];
}

/** Something failed or could not be read. Any problem makes the exit status 1. */
export type Problem = Notice<ProblemReason>;
export type Warning = Notice<WarningReason>;

export interface Need {
  source: Subject;
  /** The ConfigMap key, or the configured source's field, that holds the definition. */
  key?: string;
  /** An operation such as `POST /orders`, a rule's path, the field that holds an address, `x-housekeeper` or `dependsOn`. */
  at: string;
  /** Where `at` is an operation: the field that holds the address. */
  field?: string;
}

export const NEEDS_LISTED = 20;

/** Something that might call an add-on, although no object shows that it does. */
export interface PossibleCaller {
  source: ObjectRef;
  reason:
    | "SameNamespace"
    | "Secret"
    | "MovedToSecret"
    | "Exposed"
    | "SamePod"
    | "MayPull"
    | "VariableHost"
    | "Unsearched";
  message: string;
}

export interface FeatureReport {
  /** A FeatureService's name, `FlagService/<namespace>/<name>`, `SleepPolicy/<name>/<namespace>/<workload>`, or the same with no workload for applications. */
  name: string;
  /** Set for an add-on that a policy covers: `SleepPolicy/<name>`. */
  policy?: string;
  demand: Demand;
  /** How many places ask for it. One definition can do so in each of its operations. */
  neededByCount: number;
  /** How many objects those places are in, if that is fewer. */
  askerCount?: number;
  neededBy: Need[];
  mode: "Auto" | "Enabled" | "Disabled";
  /** Set while its mode is `Enabled` only for a time. */
  enabledUntil?: string;
  suspended: boolean;
  ready: boolean;
  /** The reason and message of the `Ready` condition. */
  state: string;
  message: Message;
  /** Why the demand is `Unknown`. */
  unknownBecause?: Message;
  /** Why it is kept although it is `Unused`: the change was on our own side. */
  heldBecause?: Message;
  /** Set while it is `Unused`, if it has `findCallers` and does not ignore them: the first few. */
  possibleCallers?: PossibleCaller[];
  /** Set if it follows its callers, and these CronJobs are all that keeps it awake. */
  keptByCronJobs?: ObjectRef[];
  /** Set if it is `Unused` because its callers are at rest. */
  callersAreAtRest?: boolean;
  /** Set for a namespace's applications. */
  applications?: { namespace: string; changedAt: string; sleepsAt?: string };
  /** Set while it is `Unused`, if it has been needed: who needed it last, and when a pass first found it unused. */
  lastNeededBy?: Need[];
  lastNeededAt?: string;
  removeAt?: string;
  overrides?: string[];
  /** Set while the feature is unused, and what it ran has been stopped. */
  saving?: Footprint;
  /** Set while it is `Unused` and still holds something. */
  cost?: Cost;
}

export interface Change {
  action: Action;
  outcome: Outcome;
  reason: ChangeReason;
  /** Empty for Housekeeper's own objects. */
  feature: string;
  /** Set for an add-on that a policy covers: `SleepPolicy/<name>`. */
  policy?: string;
  /** Set for the objects of a per-definition feature. */
  instance?: string;
  object: ObjectRef;
  message?: Message;
  removeAt?: string;
  /** In a preview, beside `removeAt`: the hold that it will meet then, if nothing changes. */
  thenHeld?: { reason: ChangeReason; message?: Message };
  /** In a preview: what the removal depends on, and the preview could not find out. */
  proviso?: string;
  /** Set on a mark or a hold of a workload that would be scaled to zero, and not deleted. */
  sleeps?: boolean;
  /** With `plan --diff`. */
  diff?: FieldChange[];
}

export interface FieldChange {
  path: string;
  from?: unknown;
  to?: unknown;
}

export interface Report {
  /** Which cluster, which release of Housekeeper, and when. A result from files alone has only the release. */
  cluster?: string;
  version?: string;
  at?: string;
  dryRun: boolean;
  features: FeatureReport[];
  /** Unset if there is no SleepPolicy. */
  policies?: PolicyReport[];
  changes: Change[];
  problems: Problem[];
  warnings: Warning[];
  /** Set when the pass left work undone: it asked the Lease's holder to do it, or it ran out of time. */
  deferred?: "LeaseHeld" | "OutOfTime";
  /** What a command has to say beyond its changes. Passes have none. */
  notes?: Message[];
}

export function emptyReport(dryRun: boolean, problems: Problem[] = []): Report {
  return { dryRun, features: [], changes: [], problems, warnings: [] };
}

/** The subject of a problem with the cluster as a whole. */
export const CLUSTER_REF = kindRef({ apiVersion: "v1", kind: "Cluster" });
