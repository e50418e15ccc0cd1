import type { Writes } from "../execute/execute.ts";
import type { Feature, StatusUpdate } from "../../features/feature.ts";
import type { Decision } from "../plan/decide.ts";
import { isPlanned, isSelected, type Step } from "../drivers/driver.ts";
import { INSTALLING, REMOVING, type Change } from "../../api/report.ts";
import {
  allProblems,
  expiryTask,
  isOpen,
  MEMORY_TASK,
  RECORD_TASK,
  statusTask,
  whyDeferred,
  type PassResults,
  type Task,
} from "../execute/results.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { getIn, objectsIn, sameJson } from "../../util/json.ts";
import type { RecordWrite } from "../execute/record.ts";
import type { KubeObject } from "../../kubernetes/objects/object.ts";
import { keepDirectiveOn } from "../../features/keep.ts";
import { SAVED_COPY_PREFIX } from "../../api/saved-copy.ts";
import { ANNOTATION } from "../../api/names.ts";
import { statusUpdates } from "../report/status.ts";
import { ownerOf } from "../units/units.ts";

/** All that is still to be written for a decision. */
export interface Work extends Writes {
  statuses: StatusUpdate[];
}

/** Every write that a decision calls for, whether or not it has been tried. */
export function wantedTasks(decision: Decision, done: readonly Change[]): Task[] {
  return [
    ...objectWrites(decision, done).map(({ change }) => change),
    ...(decision.record ? [RECORD_TASK] : []),
    ...expiredCopies(decision.snapshot).map(expiryTask),
    ...[...decision.snapshot.features, ...decision.snapshot.policies].map(statusTask),
  ];
}

/** Features whose writes failed in the last pass wait until all else is done, since they may use up the time again. */
export function workFor(decision: Decision, results: PassResults): Work {
  const selects = (change: Change): boolean => isSelected(change, decision.mode, results.done);
  const open = objectWrites(decision, results.done).filter(
    (step) => isOpen(step.change, results) && !whyDeferred(step, results, selects),
  );
  const failing = failingFeatures(decision.snapshot);
  const first = open.filter(({ unit }) => ![unit.feature, ...unit.dependsOn].some((id) => failing.has(id)));
  // A status written before its objects would be out of date at once.
  const busy = new Set(open.map(({ unit }) => ownerOf(unit)));
  const statuses =
    first.length > 0 ? [] : statusesToWrite(decision, results).filter(({ feature }) => !busy.has(feature.id));
  const record = recordWrite(decision, results);
  const steps = first.length + statuses.length > 0 ? first : open;
  return {
    record,
    applies: steps.filter((step) => isPlanned(step, ...INSTALLING)),
    deletes: steps.filter((step) => isPlanned(step, ...REMOVING)),
    expiredCopies: expiredCopies(decision.snapshot).filter((configMap) => isOpen(expiryTask(configMap), results)),
    statuses,
  };
}

/** The status affects only the order of the work here, never what is decided. */
function failingFeatures({ features }: Snapshot): Set<string> {
  const hasFailed = ({ object }: Feature): boolean =>
    objectsIn(getIn(object, ["status", "conditions"])).some(({ reason }) => reason === "WriteFailed");
  return new Set(features.filter(hasFailed).map(({ id }) => id));
}

function recordWrite(
  { record, memory, steps, snapshot: { stored } }: Decision,
  results: PassResults,
): RecordWrite | undefined {
  if (!record || !isOpen(RECORD_TASK, results)) return undefined;
  const isRefresh = !stored.fault && sameJson([record, memory.sleeping], [stored.record, stored.memory?.sleeping]);
  if (isRefresh && !isOpen(MEMORY_TASK, results)) return undefined;
  return { content: { record, memory }, steps: steps.filter((step) => isPlanned(step, "mark", "unmark")), isRefresh };
}

function objectWrites({ steps, mode }: Decision, done: readonly Change[]): Step[] {
  return steps.filter((step) => isPlanned(step, ...INSTALLING, ...REMOVING) && isSelected(step.change, mode, done));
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

function statusesToWrite(decision: Decision, results: PassResults): StatusUpdate[] {
  // A cleanup tries no install, so it cannot say how one is going.
  const unfinished = decision.steps.filter((step) => !decision.mode.installs && isPlanned(step, ...INSTALLING));
  return statusUpdates(decision, allProblems(decision, results)).filter(
    ({ feature }) =>
      isOpen(statusTask(feature), results) && !unfinished.some(({ unit }) => ownerOf(unit) === feature.id),
  );
}

export function changesObjects({ record, applies, deletes }: Work): boolean {
  return record !== undefined || applies.length + deletes.length > 0;
}

/** Deletes wait for a round in which nothing else is written. */
export function removesNow({ record, applies, deletes }: Work): boolean {
  return deletes.length > 0 && !record && applies.length === 0;
}

export function isIdle(work: Work): boolean {
  return !changesObjects(work) && work.expiredCopies.length + work.statuses.length === 0;
}
