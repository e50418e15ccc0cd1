import type { Installation } from "../api/installation.ts";
import { type Problem, type Subject, type Warning } from "../api/report.ts";
import type { Settings } from "../api/settings.ts";
import type { Feature } from "../features/feature.ts";
import type { FeatureKind } from "../features/kinds.ts";
import type { Policy } from "../features/policy.ts";
import type { KubeObject } from "../kubernetes/objects/object.ts";
import type { ObjectType, Resource } from "../kubernetes/objects/resources.ts";
import type { StoredRecord } from "../api/stored.ts";
import { describeNotice } from "../api/describe.ts";
import type { Message } from "../util/message.ts";

/** What Housekeeper itself keeps in the cluster. */
export interface Configuration {
  readonly settings: Settings;
  /** Set if there are none, or their text is empty. */
  readonly settingsAreMissing?: boolean;
  /** Set if they could not be read. They are then taken to say `suspend`, which stops every write but a wake. */
  readonly settingsUnread?: boolean;
  readonly stored: StoredRecord;
  readonly installation?: Installation;
  readonly features: readonly Feature[];
  readonly policies: readonly Policy[];
  /** Why the policies could not be listed. */
  readonly policiesUnread?: string;
  /** Set if the FeatureServices could not be listed, so that one which is missing may not be gone. */
  readonly featuresUnread?: boolean;
  readonly featureKinds: ReadonlyMap<FeatureKind, FeatureKindState>;
  /** The metadata of the ConfigMaps that hold copies of adopted objects. */
  readonly savedCopies: readonly KubeObject[];
  /** Why nothing at all may be removed: the settings, the record or the features could not be read. */
  readonly pruneBlockedReason?: Message;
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
  /** The keys of the units. */
  features: readonly string[] | "all";
  message: Message;
  /** Set if it hides only who asks for a feature. That does not matter to a `Disabled` feature. */
  onlyDemand?: boolean;
}

/** The live objects that the features declare, or that we made earlier. */
export interface Inventory {
  readonly scopes: ReadonlyMap<string, InventoryScope>;
  /** By key: our objects, and any others that have the name of a declared object. */
  readonly objects: ReadonlyMap<string, KubeObject>;
  /** If a feature has aliases: the keys of all the other Services, whose names are taken. */
  readonly otherServices: ReadonlySet<string>;
  /** By the key of a workload with `min` or `max`: its autoscaler, or why one cannot be ruled out. */
  readonly autoscalers: ReadonlyMap<string, string>;
}

/** One kind in one namespace, and how listing it went. */
export type InventoryScope = ObjectType & { namespace: string } & (
    | { state: "listed"; resource: Resource }
    /** The kind or the namespace does not exist, so there are no objects and none can be created. */
    | { state: "unavailable"; cause: Message; isMistake?: boolean }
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
  message: Message,
  affected: Omit<UnknownCause, "message">,
): Partial<ReadIssues> {
  return {
    problems: [{ subject, reason: "ReadFailed", message }],
    unknownCauses: [{ ...affected, message: describeNotice({ subject, message }) }],
  };
}
