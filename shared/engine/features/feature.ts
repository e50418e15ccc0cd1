import type { FeatureSpec, ReplicaRule } from "../../api/feature-service.ts";
import { INSTANCE } from "../../api/placeholders.ts";
import { POSITIONS, type Notice, type Position, type ProblemReason } from "../../api/report.ts";
import type { Status } from "../../api/status.ts";
import type { Issue } from "../../api/validation.ts";
import { refOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import type { FeatureKind } from "./kinds.ts";

/** A manifest with the operator's overrides laid on, and perhaps with placeholders. */
export interface Template {
  manifest: KubeObject;
  replicas?: ReplicaRule;
}

export interface Fault {
  reason: ProblemReason;
  message: string;
  /** The invalid fields, if that is the fault. */
  issues?: Issue[];
}

/** A FeatureService or a FlagService, in the one form that the stages work on. */
export interface Feature {
  /** Its name in reports. */
  id: string;
  kind: FeatureKind;
  object: KubeObject;
  spec: FeatureSpec;
  templates: Template[];
  /** A FlagService without rules runs for as long as it exists. */
  unconditional?: boolean;
  /** With a fault, nothing of the feature is written or removed. */
  fault?: Fault;
  /** What a faulty feature may have meant: any words that could be features' names, and objects' keys. */
  mentions?: { names: string[]; objects: string[] };
  /** Overrides that match nothing. */
  unmatched: Position[];
}

export function noticeOf<Reason>(
  feature: Feature,
  reason: Reason,
  message: string,
  positions?: Position[],
): Notice<Reason> {
  return {
    subject: refOf(feature.object),
    reason,
    message,
    feature: feature.id,
    ...(positions && { [POSITIONS]: positions }),
  };
}

export function isPerInstance({ manifest }: Template): boolean {
  return manifest.metadata.name.includes(INSTANCE);
}

export interface StatusUpdate {
  feature: Feature;
  status: Status;
}

/** A Kubernetes Event on a feature's custom resource. */
export interface FeatureEvent {
  feature: Feature;
  type: "Normal" | "Warning";
  reason: string;
  message: string;
}
