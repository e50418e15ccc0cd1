import { describeNeed, type Change } from "../../api/report.ts";
import { refKey } from "../../kubernetes/objects/object.ts";
import type { Decision } from "../plan/decide.ts";
import { storedSleep } from "../../api/record.ts";
import { scaleEvent, type ClusterEvent } from "../../features/events.ts";

/** Events on the workloads that we scale, since that is where their own teams look. */

/** `decision` is the one that called for these changes. */
export function scaleEvents(done: readonly Change[], { snapshot, verdicts }: Decision, holder: string): ClusterEvent[] {
  return done.flatMap(({ action, object, feature, reason, message }) => {
    const [live, sleep] = [snapshot.workloads.get(refKey(object)), storedSleep(snapshot, refKey(object))];
    if ((action !== "sleep" && action !== "wake") || !live || !sleep?.replicas) return [];
    const [need] = verdicts.get(feature)?.needs ?? [];
    const causes: Partial<Record<Change["reason"], string>> = {
      Unused: ["nothing asks for it", message].filter(Boolean).join("; "),
      Disabled: "its feature is Disabled",
      Needed: need ? `${describeNeed(need)} needs it` : "its feature is enabled",
    };
    const because = causes[reason] ?? message ?? reason;
    return scaleEvent(live, { action, replicas: sleep.replicas, feature, holder, because });
  });
}
