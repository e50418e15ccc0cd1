import type { KubeObject } from "../../kubernetes/objects/object.ts";
import type { ReplicaRule } from "../../api/feature-service.ts";
import type { FeatureKind } from "../features/kinds.ts";
import type { ChangeReason, Demand, Subject } from "../../api/report.ts";
import type { Asking } from "../demand/edges.ts";
import type { Workload } from "../../api/sleep.ts";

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
  /** Set if its feature is one of many under one custom resource. The guards against mass removal count them together. */
  group?: string;
  /** The name and source of a per-definition instance. */
  name?: string;
  source?: Subject;
  demand: Demand;
  unknownBecause?: string;
  /** Those that ask for it in their own right. */
  askings: readonly Asking[];
  /** The features through which something asks for it, whether or not they are needed now. */
  through: readonly string[];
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
  /** By key: the workloads that it lists under `scaleToZero`. */
  workloads: ReadonlyMap<string, Workload>;
  /** For a per-definition instance: the objects that all instances of its feature have in common. */
  shared?: readonly Desired[];
  /** Whether its workloads may sleep although that loses data. */
  discardsData: boolean;
  suspended: boolean;
  /** Unset where `suspend` is only assumed, because what would say so cannot be read. */
  wakesAreSuspended: boolean;
  /** Why nothing of it may be created. */
  blocked?: string;
  /** Why nothing of it may be written or removed. */
  faulty?: string;
}

/** The keys of the objects that these instances declare or list. */
export function claimedKeys(instances: readonly Instance[]): Set<string> {
  return new Set(
    instances.flatMap(({ desired, workloads }) => [...desired.map(({ key }) => key), ...workloads.keys()]),
  );
}
