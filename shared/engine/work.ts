import { ANNOTATION } from "../api/names.ts";
import type { Change } from "../api/report.ts";
import { SAVED_COPY_PREFIX } from "../api/saved-copy.ts";
import type { KubeObject } from "../kubernetes/objects/object.ts";
import type { Writes } from "./execute/execute.ts";
import {
  allProblems,
  expiryTask,
  isOpen,
  RECORD_TASK,
  statusTask,
  type PassResults,
  type Task,
} from "./execute/results.ts";
import type { StatusUpdate } from "./features/feature.ts";
import type { Snapshot } from "./observe/snapshot.ts";
import type { Decision } from "./plan/decide.ts";
import { keepDirectiveOn } from "./plan/keep.ts";
import { isPlanned, isSelected, type PlanOptions, type Step } from "./plan/step.ts";
import { statusUpdates } from "./report/status.ts";

/** All that is still to be written for a decision. */
export interface Work extends Writes {
  statuses: StatusUpdate[];
}

/** Every write that a decision calls for, whether or not it has been tried. */
export function wantedTasks(decision: Decision, options: PlanOptions, done: readonly Change[]): Task[] {
  return [
    ...objectWrites(decision, options, done).map(({ change }) => change),
    ...(decision.record ? [RECORD_TASK] : []),
    ...expiredCopies(decision.snapshot).map(expiryTask),
    ...decision.snapshot.features.map(statusTask),
  ];
}

export function workFor(decision: Decision, options: PlanOptions, results: PassResults): Work {
  const { record, steps, snapshot } = decision;
  const open = objectWrites(decision, options, results.done).filter(({ change }) => isOpen(change, results));
  const marks = steps.filter((step) => isPlanned(step, "mark", "unmark"));
  return {
    record: record && isOpen(RECORD_TASK, results) ? { content: record, steps: marks } : undefined,
    applies: open.filter((step) => step.manifest),
    deletes: open.filter((step) => !step.manifest),
    expiredCopies: expiredCopies(snapshot).filter((configMap) => isOpen(expiryTask(configMap), results)),
    // A status written before its objects would be out of date at once.
    statuses: open.length > 0 ? [] : statusesToWrite(decision, options, results),
  };
}

function objectWrites({ steps }: Decision, options: PlanOptions, done: readonly Change[]): Step[] {
  return steps.filter(
    (step) => isPlanned(step, "create", "update", "delete") && isSelected(step.change, options, done),
  );
}

function expiredCopies({ savedCopies, settings, now }: Snapshot): KubeObject[] {
  return savedCopies.filter(
    (configMap) =>
      !settings.suspend &&
      !keepDirectiveOn(configMap) &&
      configMap.metadata.name.startsWith(SAVED_COPY_PREFIX) &&
      Date.parse(configMap.metadata.annotations?.[ANNOTATION.expires] ?? "") < now,
  );
}

function statusesToWrite(decision: Decision, { cleanup }: PlanOptions, results: PassResults): StatusUpdate[] {
  // A cleanup tries no install, so it cannot say how one is going.
  const unfinished = decision.steps.filter((step) => cleanup && isPlanned(step, "create", "update"));
  return statusUpdates(decision, allProblems(decision, results)).filter(
    ({ feature }) =>
      isOpen(statusTask(feature), results) && !unfinished.some(({ change }) => change.feature === feature.id),
  );
}

export function changesObjects({ record, applies, deletes }: Work): boolean {
  return record !== undefined || applies.length + deletes.length > 0;
}

export function isIdle(work: Work): boolean {
  return !changesObjects(work) && work.expiredCopies.length + work.statuses.length === 0;
}
