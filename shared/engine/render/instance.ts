import type { ReplicaRule } from "../../api/feature-service.ts";
import type { ChangeReason, Demand, Subject } from "../../api/report.ts";
import type { KubeObject } from "../../kubernetes/objects/object.ts";
import type { FeatureKind } from "../features/kinds.ts";

/** An object as it should be, apart from what is carried over from the live one. */
export interface Desired {
  key: string;
  /** With our labels and annotations, and without a replica count. */
  manifest: KubeObject;
  replicas?: Omit<ReplicaRule, "path" | "initial"> & { path: string[]; initial: number };
}

/** The unit that is installed and collected. Every kind of feature becomes instances. */
export interface Instance {
  id: string;
  feature: string;
  kind: FeatureKind;
  /** The name and source of a per-definition instance. */
  name?: string;
  source?: Subject;
  demand: Demand;
  unknownBecause?: string;
  /** The reason that a removal is reported with. */
  unusedReason: Extract<ChangeReason, "Unused" | "Disabled" | "Deleted" | "Orphaned">;
  gracePeriodMs: number;
  /** The grace period of an object that it no longer declares. */
  dropGracePeriodMs: number;
  /** The features that it depends on, directly or not. */
  dependsOn: readonly string[];
  /**
   * Set if its feature as a whole is needed. The instance can then go even though features that depend on that one
   * remain.
   */
  featureNeeded: boolean;
  desired: Desired[];
  suspended: boolean;
  /** Why nothing of it may be created. */
  blocked?: string;
  /** Why nothing of it may be written or removed. */
  faulty?: string;
}
