import type { StatusUpdate } from "../../features/feature.ts";
import type { Decision } from "../plan/decide.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { type Status, statusSchema } from "../../api/status.ts";
import type { StoredRecord } from "../../api/record.ts";
import { bareObject } from "../../kubernetes/objects/object.ts";
import { clip } from "../../util/text.ts";
import { describeTextProblem } from "../../openapi/document/unreadable.ts";
import { sameJson } from "../../util/json.ts";
import { sourceKey } from "../../features/instance-name.ts";
import { uniqueBy } from "../../util/collections.ts";
import { unreadableDefinitions } from "../memory/unreadable.ts";
import type { ClusterEvent } from "../../features/events.ts";
import type { Asking } from "../judge/graph.ts";

/**
 * Events on the objects that ask, where their own teams look. Each follows from a write that stores the new state, so
 * none repeats.
 */

/** States that pass by themselves, or that someone chose. */
const NOT_FAILURES = new Set(["Ready", "Progressing", "NotInstalled", "PartlyInstalled", "Suspended", "Unknown"]);

/** Each Event is a write. */
const MAX_TOLD_OF_READINESS = 200;

/** Tells each asker to which a status gives a new state. */
export function readinessEvents({ feature, status }: StatusUpdate, { verdicts }: Decision): ClusterEvent[] {
  if (!("neededBy" in status)) return [];
  const before = statusSchema.safeParse(feature.object.status).data;
  const askings = verdicts.get(feature.id)?.askings ?? [];
  const askers = uniqueBy(askings, ({ source }) => sourceKey({ source }));
  return askers.slice(0, MAX_TOLD_OF_READINESS).flatMap((match) => {
    const [was, now] = [before, status].map((one) => one && stateFor(match, one));
    if (!now || was?.reason === now.reason) return [];
    if (now.reason === "Ready")
      return eventOn(match, "Normal", "FeatureReady", `${feature.id}, which this asks for, is ready`);
    if (NOT_FAILURES.has(now.reason)) return [];
    return eventOn(
      match,
      "Warning",
      "FeatureFailed",
      `${feature.id}, which this asks for, is not ready: ${now.message}`,
    );
  });
}

/** Undefined if the status shows that this object did not ask. A definition with an instance of its own goes by that. */
function stateFor({ source }: Asking, status: Status): { reason: string; message: string } | undefined {
  const ready = status.conditions.find(({ type }) => type === "Ready");
  const own = status.instances?.filter((one) => one.demand === "Needed" && sameJson(one.source, source)) ?? [];
  if (own.length > 0 && own.every((instance) => instance.ready)) return { reason: "Ready", message: "" };
  const mayAsk =
    status.neededByCount > status.neededBy.length || status.neededBy.some((need) => sameJson(need.source, source));
  if (own.length === 0 && !mayAsk) return undefined;
  // Without an instance, as when there are too many, the others' readiness says nothing.
  return status.instances && ready?.reason === "Ready" ? undefined : ready;
}

/** One Event for each unreadable definition that `stored` names and the snapshot's memory did not. */
export function unreadableEvents(snapshot: Snapshot, stored: StoredRecord): ClusterEvent[] {
  const fresh = stored.memory?.told?.filter((id) => !snapshot.stored.memory?.told?.includes(id)) ?? [];
  return [...unreadableDefinitions(snapshot)].flatMap(([id, match]) => {
    const {
      key,
      result: { problem },
    } = match;
    if (!problem || !fresh.includes(id)) return [];
    const message = `${key ?? "its definition"} cannot be read, so nothing is installed for it: ${describeTextProblem(problem)}`;
    return eventOn(match, "Warning", "UnreadableDefinition", message);
  });
}

function eventOn(
  { source, origin, uid }: Pick<Asking, "source" | "origin" | "uid">,
  type: ClusterEvent["type"],
  reason: string,
  message: string,
): ClusterEvent[] {
  if (!origin || !("kind" in source)) return [];
  const on = bareObject(origin.resource, source.name, source.namespace);
  return [{ on: { ...on, metadata: { ...on.metadata, uid } }, type, reason, message: clip(message, 1000) }];
}
