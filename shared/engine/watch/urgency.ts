import type { ObjectChange } from "./follow.ts";
import { groupKindOf } from "../../kubernetes/objects/object.ts";
import { PODS } from "../../kubernetes/objects/resources.ts";
import type { Configuration } from "../../reading/state.ts";
import { homeOf } from "../../api/stored.ts";

/** How soon a change to a workload or a Pod calls for a pass, where callers are followed. */

/** Pods that are told to stop have gone within this time. */
const DRAINING_MS = 10 * 60_000;

/** Where a pass has work that waits for the cluster. */
export interface Sleepers {
  /** The namespaces in which something sleeps. */
  asleep: ReadonlySet<string>;
  /** Those whose applications are waiting for their stores. */
  waking: ReadonlySet<string>;
}

export function sleepersOf({ stored: { memory } }: Configuration): Sleepers {
  return {
    asleep: new Set(Object.values(memory?.sleeping ?? {}).map(({ workload }) => workload.namespace)),
    waking: new Set(
      Object.entries(memory?.instances ?? {}).flatMap(
        ([key, one]) => (one.activity?.wakingSince && homeOf(key, one)) || [],
      ),
    ),
  };
}

/** What may let something sleep can wait until the cluster has settled. Undefined for any other sort of change. */
export function urgencyOf(
  { type, object, settlingMs }: ObjectChange,
  { waking }: Sleepers,
): "now" | "later" | "never" | undefined {
  if (groupKindOf(object) === groupKindOf(PODS)) {
    if (object.metadata.ownerReferences?.[0]) return type === "DELETED" ? "later" : "never";
    return type === "ADDED" ? "now" : "later";
  }
  if (settlingMs === undefined) return undefined;
  // Only metadata is watched, so it is not known whether a store has turned ready, or a caller's last pod has gone.
  if (waking.has(object.metadata.namespace ?? "")) return "now";
  return settlingMs < DRAINING_MS || object.kind === "Job" ? "later" : "never";
}
