import type { Action, Change } from "../../api/report.ts";
import { describeRef } from "../../kubernetes/objects/object.ts";
import { groupBy } from "../../util/collections.ts";
import { asArray, getIn } from "../../util/json.ts";
import { clip } from "../../util/text.ts";
import type { Feature, FeatureEvent, StatusUpdate } from "../features/feature.ts";

const WORDS: Partial<Record<Action, { reason: string; verb: string }>> = {
  create: { reason: "Installed", verb: "Created" },
  update: { reason: "Updated", verb: "Updated" },
  mark: { reason: "Marked", verb: "Marked for removal" },
  unmark: { reason: "Reprieved", verb: "No longer marked" },
  delete: { reason: "Removed", verb: "Deleted" },
};

/** One Event for each thing done to a feature. Nothing is done twice, so none repeats. */
export function changeEvents(done: readonly Change[], features: readonly Feature[]): FeatureEvent[] {
  return [...groupBy(done, ({ feature, action }) => `${feature}\0${action}`).values()].flatMap((changes) => {
    const [first] = changes;
    const feature = features.find(({ id }) => id === first?.feature);
    const words = first && WORDS[first.action];
    if (!first || !feature || !words) return [];
    const cause = first.removeAt ? `${first.reason}, goes at ${first.removeAt}` : first.reason;
    const message = `${words.verb} (${cause}): ${changes.map(({ object }) => describeRef(object)).join(", ")}`;
    return { feature, type: "Normal", reason: words.reason, message: clip(message, 1000) } as const;
  });
}

/** A failure gets an Event only when it first appears in the status, so a lasting one does not repeat. */
export function failureEvents({ feature, status }: StatusUpdate): FeatureEvent[] {
  const known = asArray(getIn(feature.object, ["status", "problems"]));
  const fresh = status.problems?.filter((problem) => !known.includes(problem)) ?? [];
  return fresh.length > 0
    ? [{ feature, type: "Warning", reason: "Failed", message: clip(fresh.join("; "), 1000) }]
    : [];
}
