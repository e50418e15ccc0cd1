import type { Subject } from "../../api/report.ts";
import type { Node } from "../judge/graph.ts";
import type { SourceMatch } from "../snapshot/snapshot.ts";
import type { Changes } from "./activity.ts";
import type { Declared, Feature } from "../../features/feature.ts";
import type { FeatureKind } from "../../features/kinds.ts";
import type { KubeObject } from "../../kubernetes/objects/object.ts";
import type { Message } from "../../util/message.ts";

/** What comes and goes together: a feature, one instance of a per-definition feature, an add-on, or a namespace's applications. */
export interface Unit extends Node, Declared, Waiting {
  /** Set for applications. */
  changes?: Changes;
  /** The key of the policy that covers it. */
  policy?: string;
  kind: FeatureKind;
  /** Its live objects, ours or not, in the order of removal. A workload that it scales is among them while it is awake. */
  objects: readonly KubeObject[];
  /** For an instance: a match that may ask for it, and its namespace or the object that holds its definition, or last did. */
  definition?: SourceMatch;
  source?: Subject;
  suspended: boolean;
  /** Why nothing of it may be written or removed. */
  faulty?: Message;
  /** Why it cannot be told that its owner is really gone. */
  ownerDoubt?: Message;
}

/** The key of its feature, or of its policy. */
export function ownerOf({ policy, feature }: Pick<Unit, "policy" | "feature">): string {
  return policy ?? feature;
}

/** Whether it is what reports call a feature: neither one instance of that, nor left behind by one. */
export function isReported<T extends Unit>(unit: T): unit is T & { owner: Feature } {
  return unit.owner !== undefined && !unit.id.instance;
}

/** How long an unused unit stays. */
export interface Waiting {
  gracePeriodMs: number;
  /** Set if its callers are still there, and at rest. Rule 7 is about callers that were lost, so it does not count this. */
  followsRest?: boolean;
}
