import type { FeatureSpec, ReplicaRule } from "../../api/feature-service.ts";
import { FEATURE_SERVICES, FLAG_SERVICES } from "../../api/names.ts";
import type { Notice, ProblemReason } from "../../api/report.ts";
import { kindRef, refOf, type KubeObject, type ObjectRef } from "../../kubernetes/objects/object.ts";

/** A manifest with the operator's overrides laid on, and perhaps with placeholders. */
export interface Template {
  manifest: KubeObject;
  replicas?: ReplicaRule;
}

export interface Fault {
  reason: ProblemReason;
  message: string;
}

/** A FeatureService or a FlagService, in the one form that the stages work on. */
export interface Feature {
  /** Its name in reports. */
  id: string;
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
  unmatched: string[];
}

export function featureId(kind: string, namespace: string | undefined, name: string): string {
  return kind === FLAG_SERVICES.kind ? `${kind}/${namespace}/${name}` : name;
}

export function isFlagServiceId(id: string): boolean {
  return id.startsWith(`${FLAG_SERVICES.kind}/`);
}

export function featureRef(id: string): ObjectRef {
  const [, namespace = "", name = id] = isFlagServiceId(id) ? id.split("/") : [];
  return { ...kindRef(isFlagServiceId(id) ? FLAG_SERVICES : FEATURE_SERVICES, namespace), name };
}

export function noticeOf<Reason>(feature: Feature, reason: Reason, message: string): Notice<Reason> {
  return { subject: refOf(feature.object), reason, message, feature: feature.id };
}
