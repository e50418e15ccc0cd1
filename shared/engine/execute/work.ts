import { ANNOTATION, ownRef, RECORD_NAME } from "../../api/names.ts";
import type { Change } from "../../api/report.ts";
import { SAVED_COPY_PREFIX } from "../../api/saved-copy.ts";
import { refKey, refOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import type { Feature } from "../features/feature.ts";
import type { Decision } from "../plan/decide.ts";
import { keepDirectiveOn } from "../plan/keep.ts";
import { isPlanned, type PlanOptions, type Step } from "../plan/step.ts";
import { statusUpdates, type StatusUpdate } from "../report/status.ts";
import type { Journal, Task } from "./journal.ts";

export const RECORD_TASK: Task = { action: "update", object: ownRef("ConfigMap", RECORD_NAME) };

export function statusTask(feature: Feature): Task {
  return { action: "status update", object: refOf(feature.object) };
}

export function expiryTask(configMap: KubeObject): Task {
  return { action: "delete", object: refOf(configMap) };
}

/** What is still to be written for a decision. */
export interface Work {
  record: boolean;
  applies: Step[];
  deletes: Step[];
  expiredCopies: KubeObject[];
  statuses: StatusUpdate[];
}

/** A cleanup installs nothing, except what it has just removed if that turns out to be needed after all. */
export function isInScope(change: Change, { cleanup }: PlanOptions, journal: Journal): boolean {
  if (!cleanup || change.action === "unmark") return true;
  if (change.action === "create") {
    return journal.done.some(({ action, object }) => action === "delete" && refKey(object) === refKey(change.object));
  }
  const selected = !cleanup.features?.length || cleanup.features.includes(change.feature);
  return selected && change.action !== "update" && change.action !== "skip";
}

export function workFor(decision: Decision, options: PlanOptions, journal: Journal): Work {
  const { snapshot } = decision;
  const steps = decision.steps.filter(({ change }) => isInScope(change, options, journal));
  const expired = snapshot.savedCopies.filter(
    (configMap) =>
      !snapshot.settings.suspend &&
      !keepDirectiveOn(configMap) &&
      configMap.metadata.name.startsWith(SAVED_COPY_PREFIX) &&
      Date.parse(configMap.metadata.annotations?.[ANNOTATION.expires] ?? "") < snapshot.now,
  );
  const writes = steps.filter((step) => isPlanned(step, "create", "update", "delete"));
  journal.keepFailuresOf([
    ...writes.map(({ change }) => change),
    ...(decision.record ? [RECORD_TASK] : []),
    ...expired.map(expiryTask),
    ...snapshot.features.map(statusTask),
  ]);

  const open = writes.filter(({ change }) => journal.isOpen(change));
  return {
    record: decision.record !== undefined && journal.isOpen(RECORD_TASK),
    applies: open.filter((step) => step.manifest),
    deletes: open.filter((step) => !step.manifest),
    expiredCopies: expired.filter((configMap) => journal.isOpen(expiryTask(configMap))),
    // Statuses wait until the objects have settled.
    statuses: open.length > 0 ? [] : statusesToWrite(decision, options, journal),
  };
}

function statusesToWrite(decision: Decision, { cleanup }: PlanOptions, journal: Journal): StatusUpdate[] {
  // A cleanup tries no install, so it cannot say how one is going.
  const unfinished = decision.steps.filter((step) => cleanup && isPlanned(step, "create", "update"));
  return statusUpdates(decision, [...decision.problems, ...journal.problems]).filter(
    ({ feature }) =>
      journal.isOpen(statusTask(feature)) && !unfinished.some(({ change }) => change.feature === feature.id),
  );
}

export function changesObjects({ record, applies, deletes }: Work): boolean {
  return record || applies.length + deletes.length > 0;
}

export function isIdle(work: Work): boolean {
  return !changesObjects(work) && work.expiredCopies.length + work.statuses.length === 0;
}
