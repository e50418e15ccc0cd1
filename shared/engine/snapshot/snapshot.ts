import { groupKindOf, type KubeObject, type ObjectRef } from "../../kubernetes/objects/object.ts";
import { type Need, type Subject } from "../../api/report.ts";
import type { MatchResult } from "../../openapi/match.ts";
import type { ReleaseIdentity } from "../../kubernetes/objects/release.ts";
import type { Resource } from "../../kubernetes/objects/resources.ts";
import type { InstanceMemory } from "../../api/memory.ts";
import type { Permit } from "../../api/permit.ts";
import type { Front } from "../../traffic/subject.ts";
import type { Coverage } from "../../features/coverage.ts";
import type { Suspect, Suspicion } from "../../add-ons/suspects.ts";
import type { Finding } from "../judge/graph.ts";
import type { Behind, Holder } from "../../features/claims.ts";
import type { Declared } from "../../features/feature.ts";
import type { Configuration, Inventory, ReadIssues } from "../../reading/state.ts";
import { INSTALLATION_NAME, RECORD_NAME, SETTINGS_NAME, SYSTEM_NAMESPACE } from "../../api/names.ts";
import { SAVED_COPY_PREFIX } from "../../api/saved-copy.ts";

/** No DELETE is sent on the strength of a read that began longer ago than this. */
export const MAX_READ_AGE_MS = 10_000;
/** For the texts of all instances together. It fits the default 100 instances with the largest objects that etcd stores. */
export const MAX_KEPT_BYTES = 160_000_000;

/** The present state of a cluster, as one observation read it. Nothing changes a snapshot once it is made. */
export interface Snapshot extends Configuration, ReadIssues {
  /** By the API server's clock. */
  readonly now: number;
  /** When this pass first read the cluster. */
  readonly passBeganAt: number;
  /** When the oldest read began that a delete would rest on. */
  readonly readAt: number;
  /** Why demand could not be read quickly enough to delete by. Set only in an observation that precedes deletes. */
  readonly staleBecause?: string;
  /** The features, and the add-ons and applications that policies cover, by their keys' order. */
  readonly declared: readonly Declared[];
  readonly sourceMatches: readonly SourceMatch[];
  /** By key: each remembered asker, as it is now. */
  readonly askers: ReadonlyMap<string, AskerState>;
  readonly inventory: Inventory;
  /** Set if callers were not looked for. What is needed without them is needed, so it is good for installing that, and no more. */
  readonly isPartial?: boolean;
  /** If set, nothing outside these namespaces was read. What is needed there is needed, so it is good for waking that. */
  readonly within?: readonly string[];
  /** If set, only these features' objects were read afresh. The snapshot is then good only for deleting those. */
  readonly narrowedTo?: ReadonlySet<string>;
  /** By key: each workload that is listed under `scaleToZero` or may be asleep. Null if there is none; left out if it is unreadable. */
  readonly workloads: ReadonlyMap<string, KubeObject | null>;
  /** By the key of each of those: the data that a sleep would lose. */
  readonly holdsData: ReadonlyMap<string, string>;
  /** The namespaces of listed workloads that do not exist, or are being deleted. */
  readonly goneNamespaces: ReadonlySet<string>;
  /** By policy. */
  readonly coverage: ReadonlyMap<string, Coverage>;
  /** By the key of each unit with `findCallers`. */
  readonly callers: ReadonlyMap<string, CallerFacts>;
  /** What the sources have gathered about the units that are in question. */
  readonly evidence: readonly Finding[];
  /** Set for a fleet's worker, which removes nothing without one of these. */
  readonly permits?: readonly Permit[];
  /** The features whose objects were not looked for, since none is known. */
  readonly unlisted: ReadonlySet<string>;
  /** By feature: the keys of objects that may hold its address, and are known not to count. */
  readonly excused: ReadonlyMap<string, ReadonlySet<string>>;
  /** Whether callers were looked for beyond the well-known kinds. */
  readonly searchedEveryKind: boolean;
  /** By feature: what it needs from its users, and does not have. */
  readonly lacking: ReadonlyMap<string, readonly Lack[]>;
}

export interface Lack {
  /** Unset if it is only a guess, as for a Secret, which is never read. */
  state?: "MissingConfigMap" | "MissingReferenceGrant";
  message: string;
  /** Set if it fails only the askers of one kind in one namespace. */
  only?: Pick<ObjectRef, "group" | "kind" | "namespace">;
  /** Set if only this instance lacks it. Its name may then be another team's. */
  instance?: string;
}

/** An object that holds a unit's address. */
export interface Caller extends Holder, Pick<SourceMatch, "uid" | "origin"> {
  source: ObjectRef;
  at: string;
}

/** What the search for callers found about one unit. */
export interface CallerFacts {
  callers: Caller[];
  /** Where its own configuration shows that it works with no caller. */
  pulls: Need[];
  /** Empty if it has a caller, or ignores them. */
  suspicion: Suspicion;
  /** Set if a well-known kind could not be listed. */
  isPartial: boolean;
  fronts: Front[];
  /** What the memory must now say of its callers. */
  remembered: InstanceMemory["callers"];
  following?: Following;
  applications?: ApplicationFacts;
}

/** What a unit that follows its callers knows in addition. */
export interface Following {
  /** Its possible callers in its own namespace that may themselves be put to sleep. They are not in `suspicion`. */
  neighbours: (Behind & { suspect: Suspect })[];
  hasRestingCaller: boolean;
  /** Set if these are all the callers that are not at rest. */
  cronJobs?: ObjectRef[];
}

/** How a namespace's workloads stand now, its add-ons among them. */
export interface ApplicationFacts {
  /** A digest of each with its pod template, and when it was last changed. */
  workloads: { digest: string; changedAt?: string }[];
  /** The Jobs and Pods that no schedule or controller made, the newest first. */
  runs: { digest: string; changedAt?: string }[];
  /** Why an application cannot sleep. One that `ends` is a Job or a Pod. */
  sleepless: { cause: string; ends: boolean }[];
  /** By the key of each CronJob: the keys of the workloads that it calls. */
  calledByCronJobs: ReadonlyMap<string, string[]>;
}

/** What the rules found in one definition, or in one object that an `object` rule names. */
export interface SourceMatch {
  source: Subject;
  /** That of the source object. */
  uid?: string;
  /** The ConfigMap key, or the configured source's field, that holds the definition. */
  key?: string;
  /** The field that holds the definition. */
  path?: string[];
  isDefinition: boolean;
  result: MatchResult;
  /** If it is unreadable: the features that it cannot be asking for all the same. */
  spares?: string[];
  /** The feature that made the source object, if that is a per-definition object or a Pod. */
  madeBy?: string;
  /** The Helm release that the source object is part of. */
  release?: ReleaseIdentity;
  /** The id of the settings' source through which it was read. */
  sourceId?: string;
  /** What it takes to remember the source object as an asker. */
  origin?: { resource: Resource; digest: string };
  /** As UTF-8. Kept only for a definition that may get an instance of its own. */
  text?: Buffer;
}

export type AskerState =
  | { state: "present"; digest: string }
  | { state: "gone" }
  | { state: "unreadable"; cause: string };

/** Our record and saved copies name Services, and call none. */
export function isBookkeeping(object: KubeObject): boolean {
  const { namespace, name } = object.metadata;
  const isOwn = [RECORD_NAME, SETTINGS_NAME, INSTALLATION_NAME].includes(name) || name.startsWith(SAVED_COPY_PREFIX);
  return isOwn && namespace === SYSTEM_NAMESPACE && groupKindOf(object) === "/ConfigMap";
}
