import type { FeatureSpec } from "../../../shared/api/feature-service.ts";
import { bareObject, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import type { Warning } from "../../../shared/api/report.ts";
import { FEATURE_SERVICES } from "../../../shared/api/names.ts";
import type { Message } from "../../../shared/util/message.ts";

/** A FeatureService that `new` has worked out, with what its reader should know. */
export interface Draft {
  name: string;
  spec: Omit<FeatureSpec, "resources"> & { resources?: KubeObject[] };
  /** By field of the spec: the lines of the comment above it. */
  comments: Partial<Record<keyof FeatureSpec, string[]>>;
  warnings: Warning[];
  notes: Message[];
}

export const FIND_CALLERS_COMMENT = [
  "Needed while any object holds its address, and kept while a caller is possible, unless `possibleCallers: Ignore`.",
];

export const TRAFFIC_COMMENT = [
  "It also stays until Prometheus shows this long with no use. Give every pass --prometheus.",
];

export function featureServiceOf({ name, spec }: Draft): KubeObject {
  return { ...bareObject(FEATURE_SERVICES, name), spec };
}
