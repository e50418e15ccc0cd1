import type { Installation } from "../../api/installation.ts";
import type { StoredRecord } from "../../api/record.ts";
import type { Problem, Subject, Warning } from "../../api/report.ts";
import type { Settings } from "../../api/settings.ts";
import type { KubeObject } from "../../kubernetes/objects/object.ts";
import type { ObjectType, Resource } from "../../kubernetes/objects/resources.ts";
import type { Feature } from "../features/feature.ts";

/** What an observation hands to the pure stages. */

/** Something that could not be read, and the features that it could bear on. */
export interface UnknownCause {
  features: readonly string[] | "all";
  message: string;
  /** Set if all that is in doubt is who asks, which a `Disabled` feature does not care about. */
  onlyDemand?: boolean;
}

/** What one definition or object says, by feature. It holds no text of the definition's but short names. */
export interface MatchResult {
  /** Where each feature's rules matched. */
  matches: [feature: string, at: string[]][];
  /** The names under `x-housekeeper.features`. */
  requested: string[];
  /** Features whose rules ran into something that cannot be followed. */
  undecided: [feature: string, cause: string][];
  /** Set if the definition is unreadable. It then has nothing else. */
  problem?: string;
}

export interface SourceMatch {
  source: Subject;
  /** The ConfigMap key, or the configured source's field, that holds the definition. */
  key?: string;
  isDefinition: boolean;
  result: MatchResult;
  /** The per-definition feature that made the source object. */
  madeBy?: string;
  /** Kept only for a definition that may get an instance of its own. */
  text?: string;
}

export type InventoryScope = ObjectType & { namespace: string } & (
    | { state: "listed"; resource: Resource }
    /** Confirmed to hold nothing, and nothing can be put there. */
    | { state: "void"; cause: string }
    | { state: "failed" }
  );

export interface Inventory {
  scopes: Map<string, InventoryScope>;
  /** By key: our objects, and any others that bear a declared object's name. */
  objects: Map<string, KubeObject>;
  /** By the key of a workload with `min` or `max`: its autoscaler, or why one cannot be ruled out. */
  autoscalers: Map<string, string>;
}

export interface Configuration {
  settings: Settings;
  stored: StoredRecord;
  installation?: Installation;
  features: Feature[];
  /** The metadata of the ConfigMaps that hold copies of adopted objects. */
  savedCopies: KubeObject[];
  /** Why nothing at all may be removed: the settings, the record or the features are not known. */
  pruneBlockedReason?: string;
  /** Why a FlagService's absence proves nothing; otherwise its CRD, if that is there to stay. */
  flagServices: { unknown?: string; crd?: KubeObject };
}

export interface ReadIssues {
  unknownCauses: UnknownCause[];
  problems: Problem[];
  warnings: Warning[];
}

export interface Snapshot extends Configuration, ReadIssues {
  now: number;
  sourceMatches: SourceMatch[];
  inventory: Inventory;
}
