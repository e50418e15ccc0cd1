import type { FeatureSpec } from "../../../shared/api/feature-service.ts";
import { bareObject, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import type { Warning } from "../../../shared/api/report.ts";
import { FEATURE_SERVICES } from "../../../shared/api/names.ts";

/** A FeatureService that `new` has worked out, with what its reader should know. */
export interface Draft {
  name: string;
  spec: Omit<FeatureSpec, "resources"> & { resources?: KubeObject[] };
  /** By field of the spec: the lines of the comment above it. */
  comments: Partial<Record<keyof FeatureSpec, string[]>>;
  warnings: Warning[];
  notes: string[];
}

export const RULES_COMMENT = [
  "It is needed while any of these finds the address of one of its Services: in a definition (`document`),",
  "or in an object of that kind. Secrets are never read. Delete the rules that you have no use for.",
];

export const UNKNOWN_COMMENT = [
  "These policies may keep the address in a Secret. While one exists, it is left as it is.",
];

export function featureServiceOf({ name, spec }: Draft): KubeObject {
  return { ...bareObject(FEATURE_SERVICES, name), spec };
}
