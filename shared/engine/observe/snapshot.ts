import type { KubeObject } from "../../kubernetes/objects/object.ts";
import type { Settings } from "../../api/settings.ts";
import type { StoredRecord } from "../../api/record.ts";
import type { Installation } from "../../api/installation.ts";
import type { Feature } from "../features/feature.ts";
import type { FeatureKind } from "../features/kinds.ts";
import { describeNotice, type ChangeReason, type Problem, type Subject, type Warning } from "../../api/report.ts";
import type { MatchResult } from "../../openapi/match.ts";
import type { ReleaseIdentity } from "../../kubernetes/objects/release.ts";
import type { ObjectType, Resource } from "../../kubernetes/objects/resources.ts";
import type { InstanceMemory } from "../../api/memory.ts";
import type { Permit } from "../../api/permit.ts";
import type { Front } from "../../traffic/subject.ts";
import type { Coverage } from "../features/coverage.ts";
import type { Policy } from "../features/policy.ts";
import type { Suspicion } from "../../add-ons/suspects.ts";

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
  readonly sourceMatches: readonly SourceMatch[];
  /** By key: each remembered asker, as it is now. */
  readonly askers: ReadonlyMap<string, AskerState>;
  readonly inventory: Inventory;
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
  /** By each feature with `findCallers`. */
  readonly callers: ReadonlyMap<string, CallerFacts>;
  /** By feature. It is gathered only for those whose removal is due. */
  readonly evidence: ReadonlyMap<string, readonly Evidence[]>;
  /** Set for a fleet's worker, which removes nothing without one of these. */
  readonly permits?: readonly Permit[];
  /** The features whose objects were not looked for, since none is known. */
  readonly unlisted: ReadonlySet<string>;
  /** By feature: the keys of objects that may hold its address, and are known not to count. */
  readonly excused: ReadonlyMap<string, ReadonlySet<string>>;
  /** Whether callers were looked for beyond the well-known kinds. */
  readonly searchedEveryKind: boolean;
  /** By feature: what it needs from its users and does not have, as sentences. */
  readonly lacking: ReadonlyMap<string, readonly string[]>;
}

/** What the search for callers found about one feature, besides the callers themselves. */
export interface CallerFacts {
  /** Empty if it has a caller, or ignores them. */
  suspicion: Suspicion;
  /** Set if a well-known kind could not be listed. */
  isPartial: boolean;
  fronts: Front[];
  /** What the memory must now say of its callers. */
  remembered: InstanceMemory["callers"];
}

/** What one kind of evidence says about a feature that nothing asks for. */
export type Evidence = Objection | { says: "quiet" };

export interface Objection {
  /** "used" holds whoever asks. The others yield to a person, and "suspected" also to evidence that it is quiet. */
  says: "used" | "unknown" | "suspected";
  reason: ChangeReason;
  message: string;
}

/** All that demand depends on. */
export type DemandInputs = Pick<Snapshot, "features" | "sourceMatches" | "unknownCauses" | "pruneBlockedReason">;

/** What Housekeeper itself keeps in the cluster. */
export interface Configuration {
  readonly settings: Settings;
  /** Changes when the settings are made anew. It is "" if they are missing or empty, and unset if they are unreadable. */
  readonly settingsId?: string;
  /** Set if they could not be read. They are then taken to say `suspend`, which stops every write but a wake. */
  readonly settingsUnread?: boolean;
  readonly stored: StoredRecord;
  readonly installation?: Installation;
  readonly features: readonly Feature[];
  /** A snapshot's `features` include the add-ons that these cover. */
  readonly policies: readonly Policy[];
  /** Why the policies could not be listed. */
  readonly policiesUnread?: string;
  /** Set if the FeatureServices could not be listed, so that one which is missing may not be gone. */
  readonly featuresUnread?: boolean;
  readonly featureKinds: ReadonlyMap<FeatureKind, FeatureKindState>;
  /** The metadata of the ConfigMaps that hold copies of adopted objects. */
  readonly savedCopies: readonly KubeObject[];
  /** Why nothing at all may be removed: the settings, the record or the features could not be read. */
  readonly pruneBlockedReason?: string;
}

/** Whether a missing custom resource of this kind can be taken as deleted on purpose. */
export interface FeatureKindState {
  listFailure?: string;
  /** Unset if the CRD is absent or being deleted. */
  crd?: KubeObject;
}

/** What went wrong while reading. */
export interface ReadIssues {
  readonly unknownCauses: readonly UnknownCause[];
  readonly problems: readonly Problem[];
  readonly warnings: readonly Warning[];
}

/** Something that could not be read. The features that it could affect are `Unknown`. */
export interface UnknownCause {
  features: readonly string[] | "all";
  message: string;
  /** Set if it hides only who asks for a feature. That does not matter to a `Disabled` feature. */
  onlyDemand?: boolean;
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
  /** Set if it counts even where the source object is a feature's own. */
  isUnconditional?: boolean;
  /** The Helm release that the source object is part of. */
  release?: ReleaseIdentity;
  /** Set if the source object is a workload that this feature has put to sleep. */
  sleepsWith?: string;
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

/** The live objects that the features declare, or that we made earlier. */
export interface Inventory {
  readonly scopes: ReadonlyMap<string, InventoryScope>;
  /** By key: our objects, and any others that have the name of a declared object. */
  readonly objects: ReadonlyMap<string, KubeObject>;
  /** By the key of a workload with `min` or `max`: its autoscaler, or why one cannot be ruled out. */
  readonly autoscalers: ReadonlyMap<string, string>;
}

/** One kind in one namespace, and how listing it went. */
export type InventoryScope = ObjectType & { namespace: string } & (
    | { state: "listed"; resource: Resource }
    /** The kind or the namespace does not exist, so there are no objects and none can be created. */
    | { state: "unavailable"; cause: string; isMistake?: boolean }
    | { state: "failed" }
  );

export function mergeIssues(...parts: readonly Partial<ReadIssues>[]): ReadIssues {
  return {
    unknownCauses: parts.flatMap(({ unknownCauses = [] }) => unknownCauses),
    problems: parts.flatMap(({ problems = [] }) => problems),
    warnings: parts.flatMap(({ warnings = [] }) => warnings),
  };
}

/** The problem and the `Unknown` features that follow from a failed list. */
export function failedListIssues(
  subject: Subject,
  message: string,
  affected: Omit<UnknownCause, "message">,
): Partial<ReadIssues> {
  return {
    problems: [{ subject, reason: "ReadFailed", message }],
    unknownCauses: [{ ...affected, message: describeNotice({ subject, message }) }],
  };
}
