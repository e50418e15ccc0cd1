import type { Action, Change } from "../../api/report.ts";
import type { Feature, ClusterEvent, StatusUpdate } from "../features/feature.ts";
import { groupBy } from "../../util/collections.ts";
import { clip } from "../../util/text.ts";
import { describeRef } from "../../kubernetes/objects/object.ts";
import { asArray, getIn, objectsIn } from "../../util/json.ts";

const WORDS: Partial<Record<Action, { reason: string; verb: string }>> = {
  create: { reason: "Installed", verb: "Created" },
  update: { reason: "Updated", verb: "Updated" },
  mark: { reason: "Marked", verb: "Marked for removal" },
  unmark: { reason: "Reprieved", verb: "No longer marked" },
  delete: { reason: "Removed", verb: "Deleted" },
  sleep: { reason: "Asleep", verb: "Scaled to zero" },
  wake: { reason: "Woken", verb: "Scaled up" },
};

/** One Event for each thing done to a feature. Nothing is done twice, so none repeats. */
export function changeEvents(done: readonly Change[], features: readonly Feature[]): ClusterEvent[] {
  return [...groupBy(done, ({ feature, action }) => `${feature}\0${action}`).values()].flatMap((changes) => {
    const [first] = changes;
    const feature = features.find(({ id }) => id === first?.feature);
    const words = first && WORDS[first.action];
    if (!first || !feature || !words) return [];
    const cause = first.removeAt ? `${first.reason}, goes at ${first.removeAt}` : first.reason;
    const objects = clip(changes.map(({ object }) => describeRef(object)).join(", "), 600);
    const message = `${words.verb} (${cause}): ${objects}${first.message ? `; ${first.message}` : ""}`;
    return {
      on: feature.object,
      feature: feature.id,
      type: "Normal",
      reason: words.reason,
      message: clip(message, 1000),
    } as const;
  });
}

/** A failure or a hold gets an Event only when it first appears in the status, so a lasting one does not repeat. */
export function statusEvents({ feature, status }: StatusUpdate): ClusterEvent[] {
  const known = asArray(getIn(feature.object, ["status", "problems"]));
  const fresh = status.problems?.filter((problem) => !known.includes(problem)) ?? [];
  const isHold = ({ reason }: { reason?: unknown }): boolean => reason === "ConfigurationChanged";
  const wasHeld = objectsIn(getIn(feature.object, ["status", "conditions"])).some(isHold);
  return [
    ...(fresh.length > 0 ? [{ reason: "Failed", message: fresh.join("; ") }] : []),
    ...(wasHeld ? [] : status.conditions.filter(isHold)),
  ].map(({ reason, message }) => ({
    on: feature.object,
    feature: feature.id,
    type: "Warning",
    reason,
    message: clip(message, 1000),
  }));
}
