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
  reportTask,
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
import { MEMORY_VERSION } from "../../api/memory.ts";
import { isRecorded, scopeKey } from "../../api/record.ts";
import { reportUpdates, type ReportUpdate } from "../report/service-reports.ts";
import { uniqueBy } from "../../util/collections.ts";
import { ownerOf } from "../units/unit.ts";
import { isFailed } from "../../api/service-report.ts";

/** All that is still to be written for a decision. */
export interface Work extends Writes {
  statuses: StatusUpdate[];
  reports: ReportUpdate[];
}

/** Every write that a decision calls for, whether or not it has been tried. */
export function wantedTasks(decision: Decision, results: PassResults): Task[] {
  const { done, failures } = results;
  const reports = failures.size > 0 ? reportUpdates(decision, allProblems(decision, results)) : [];
  return [
    ...reports.map(({ namespace }) => reportTask(namespace, "status update")),
    ...objectWrites(decision, done).map(({ change }) => change),
    ...(decision.storage.record ? [RECORD_TASK] : []),
    ...[...decision.storage.reports.keys()].map((namespace) => reportTask(namespace)),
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
    // A report would be out of date at once, too.
    reports: open.some(({ manifest }) => manifest) ? [] : reportsToWrite(decision, results),
  };
}

/** The status affects only the order of the work here, never what is decided. */
function failingFeatures({ features }: Snapshot): Set<string> {
  const hasFailed = ({ object }: Feature): boolean =>
    objectsIn(getIn(object, ["status", "conditions"])).some(({ reason }) => reason === "WriteFailed");
  return new Set(features.filter(hasFailed).map(({ id }) => id));
}

function recordWrite(
  { content, storage, steps, snapshot: { stored } }: Decision,
  results: PassResults,
): RecordWrite | undefined {
  const record = isOpen(RECORD_TASK, results) ? storage.record : undefined;
  const reports = new Map([...storage.reports].filter(([namespace]) => isOpen(reportTask(namespace), results)));
  if (!record && reports.size === 0) return undefined;
  const isRefresh =
    !stored.fault && sameJson([content.record, content.memory.sleeping], [stored.record, stored.memory?.sleeping]);
  if (isRefresh && !isOpen(MEMORY_TASK, results)) return undefined;
  return { content, record, reports, steps: steps.filter((step) => isPlanned(step, "mark", "unmark")), isRefresh };
}

function reportsToWrite(decision: Decision, results: PassResults): ReportUpdate[] {
  return reportUpdates(decision, allProblems(decision, results)).filter(({ namespace }) =>
    isOpen(reportTask(namespace, "status update"), results),
  );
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

/** What was just installed may be the very thing that an asker lacked, so a failure is told only after the next look. */
export function reportsAfter({ applies }: Work, { reports }: Work): ReportUpdate[] {
  if (!applies.some(({ manifest }) => manifest)) return reports;
  return reports.filter(({ askers }) => !askers.some(({ entry }) => entry.services.some(isFailed)));
}

export function changesObjects({ record, applies, deletes }: Work): boolean {
  return record !== undefined || applies.length + deletes.length > 0;
}

/** Deletes wait for a round in which nothing else is written. */
export function removesNow({ record, applies, deletes }: Work): boolean {
  return deletes.length > 0 && !record && applies.length === 0;
}

export function isIdle(work: Work): boolean {
  return !changesObjects(work) && work.expiredCopies.length + work.statuses.length + work.reports.length === 0;
}

function onlyApplying(applies: Step[]): Work {
  return { applies, deletes: [], expiredCopies: [], statuses: [], reports: [] };
}

/** Up to this many reports take no time to write. */
const FEW_REPORTS = 12;

/** A wake needs nothing stored. So in the morning, when every namespace has news, the wakes go before the reports. */
export function wakesBeforeAll({ record, applies, reports }: Work): Work | undefined {
  const wakes = applies.filter((step) => isPlanned(step, "wake"));
  const isMuch = (record?.reports.size ?? 0) + reports.length > FEW_REPORTS;
  return isMuch && wakes.length > 0 && wakes.length === applies.length ? onlyApplying(wakes) : undefined;
}

/**
 * What a partial snapshot is good for: waking what is called, or else applying manifests, after adding their kinds and
 * namespaces to the record.
 */
export function earlyWork({ steps, content, snapshot: { stored, within } }: Decision): Work {
  const isCalled = ({ change }: Step): boolean => change.reason === "Needed" || change.reason === "PossibleCallers";
  if (within) return onlyApplying(steps.filter((step) => isPlanned(step, "wake") && isCalled(step)));
  const applies = steps.filter((step) => step.manifest && isPlanned(step, ...INSTALLING));
  const work = onlyApplying(applies);
  if (applies.every(({ manifest }) => manifest && isRecorded(stored.record, manifest))) return work;
  // All else in the record stays as it is, so it must be sound and of today's format.
  const { inRecord, fault } = stored;
  if (fault || inRecord.memory?.version !== MEMORY_VERSION) return { ...work, applies: [] };
  const places = uniqueBy([...content.record.places, ...inRecord.record.places], (one) => scopeKey(one, one.namespace));
  const record = { ...inRecord, record: { ...inRecord.record, places } };
  return { ...work, record: { content, record, reports: new Map(), steps: [], isRefresh: false } };
}
