import { type Action, type Change } from "../../api/report.ts";
import type { Feature, StatusUpdate } from "../../features/feature.ts";
import { groupBy } from "../../util/collections.ts";
import { clip } from "../../util/text.ts";
import { describeRef, refKey } from "../../kubernetes/objects/object.ts";
import { asArray, getIn, objectsIn } from "../../util/json.ts";
import { scaleEvent, type ClusterEvent } from "../../features/events.ts";
import type { Decision } from "../plan/decide.ts";
import { storedSleep } from "../../api/stored.ts";
import { describeNeed } from "../../api/describe.ts";
import { ownerOf } from "../units/unit.ts";
import { bare } from "../../util/message.ts";

const WORDS: Partial<Record<Action, { reason: string; verb: string }>> = {
  create: { reason: "Installed", verb: "Created" },
  update: { reason: "Updated", verb: "Updated" },
  mark: { reason: "Marked", verb: "Marked for removal" },
  unmark: { reason: "Reprieved", verb: "No longer marked" },
  delete: { reason: "Removed", verb: "Deleted" },
  sleep: { reason: "Asleep", verb: "Scaled to zero" },
  wake: { reason: "Woken", verb: "Scaled up" },
};

const MARKED_TO_SLEEP = { reason: "Marked", verb: "Marked for sleep" };

/** One Event for each thing done to a feature, or under a policy. Nothing is done twice, so none repeats. */
export function changeEvents(done: readonly Change[], features: readonly Feature[]): ClusterEvent[] {
  const byId = new Map(features.map((feature) => [feature.id, feature]));
  return [...groupBy(done, (one) => `${ownerOf(one)}\0${one.action}\0${one.sleeps}`).values()].flatMap((changes) => {
    const [first] = changes;
    const feature = first && byId.get(ownerOf(first));
    const words = first && (first.sleeps ? MARKED_TO_SLEEP : WORDS[first.action]);
    if (!first || !feature || !words) return [];
    const cause = first.removeAt
      ? `${first.reason}, ${first.sleeps ? "sleeps" : "goes"} at ${first.removeAt}`
      : first.reason;
    const objects = clip(changes.map(({ object }) => describeRef(object)).join(", "), 600);
    const message = `${words.verb} (${cause}): ${objects}${first.message ? `; ${bare(first.message)}` : ""}`;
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

/** Events on the workloads that we scale, since that is where their own teams look. */

/** `decision` is the one that called for these changes. */
export function scaleEvents(done: readonly Change[], { snapshot, verdicts }: Decision, holder: string): ClusterEvent[] {
  return done.flatMap(({ action, object, feature, reason, message }) => {
    const [live, sleep] = [snapshot.workloads.get(refKey(object)), storedSleep(snapshot, refKey(object))];
    if ((action !== "sleep" && action !== "wake") || !live || !sleep?.replicas) return [];
    const { needs = [] } = verdicts.get(feature) ?? {};
    const need = needs.find(({ source }) => "kind" in source && source.namespace === object.namespace) ?? needs[0];
    const { following, applications } = snapshot.callers.get(feature) ?? {};
    const unused = following?.hasRestingCaller ? "its callers are at rest" : "nothing asks for it";
    const causes: Partial<Record<Change["reason"], string>> = {
      Unused: [applications ? "" : unused, bare(message)].filter(Boolean).join("; "),
      Disabled: "its feature is Disabled",
      Needed: need ? `${describeNeed(need)} needs it` : "its feature is enabled",
    };
    const because = causes[reason] ?? bare(message) ?? reason;
    return scaleEvent(live, { action, replicas: sleep.replicas, feature, holder, because });
  });
}
