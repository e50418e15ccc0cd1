import {
  describeRef,
  kindRef,
  refKey,
  refOf,
  type KubeObject,
  type ObjectRef,
} from "../../kubernetes/objects/object.ts";
import { ownRef, RECORD_NAME, REPORT_NAME, SERVICE_REPORTS } from "../../api/names.ts";
import type { Feature } from "../../features/feature.ts";
import type { Change, Problem, ProblemReason } from "../../api/report.ts";
import { isAboutAlias, isAboutRoute, type Step } from "../drivers/driver.ts";
import type { Decision } from "../plan/decide.ts";
import { sortedBy } from "../../util/collections.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import type { StoredRecord } from "../../api/stored.ts";
import { withCount } from "../../api/sleep.ts";

/** One write that a pass may make. A `Change` is one too. */
export interface Task {
  action: string;
  object: ObjectRef;
  feature?: string;
  policy?: string;
  instance?: string;
  /** Set for a write in a team's namespace. What that team's quota or webhook does to it is no failure of the pass. */
  failsAs?: ProblemReason;
}

export const RECORD_TASK: Task = { action: "update", object: ownRef("ConfigMap", RECORD_NAME) };

/** A write of the record in which only the memory changes. */
export const MEMORY_TASK: Task = { ...RECORD_TASK, action: "refresh" };

export function reportTask(namespace: string, action = "update"): Task {
  const object = { ...kindRef(SERVICE_REPORTS, namespace), name: REPORT_NAME };
  return { action, object, failsAs: "ReportNotWritten" };
}

/** The write that carries a step out. */
export function taskOf(step: Step): Task {
  const { change, unit } = step;
  if (change.action === "mark" || change.action === "unmark")
    return unit.workloads.has(refKey(change.object)) ? reportTask(change.object.namespace) : RECORD_TASK;
  if (isAboutRoute(step)) return { ...change, failsAs: "RouteFailed" };
  return isAboutAlias(step) ? { ...change, failsAs: "AliasFailed" } : change;
}

export function statusTask(feature: Feature): Task {
  return { action: "status update", object: refOf(feature.object) };
}

export function expiryTask(savedCopies: KubeObject): Task {
  return { action: "delete", object: refOf(savedCopies) };
}

export function taskKey({ action, object }: Task): string {
  return `${refKey(object)} ${action}`;
}

/** A step that was carried out. */
export interface WriteResult {
  change: Change;
  /** The object as the API server returned it. Unset if it is gone. */
  object?: KubeObject;
}

/** `/scale` does not answer with the workload, so this is the workload as it must now be. */
export function scaledResult(change: Change, live: KubeObject, replicas: number): WriteResult {
  const metadata = { ...live.metadata, generation: (live.metadata.generation ?? 0) + 1 };
  return {
    change: { ...change, outcome: "done" },
    object: withCount({ ...live, metadata }, replicas),
  };
}

/** What one round of writes did. */
export interface RoundResult {
  /** The record as it now stands. */
  stored: StoredRecord;
  /** The marks and unmarks, which are done once the record is written. */
  recorded: Change[];
  written: WriteResult[];
}

/** What a pass has done so far. */
export interface PassResults {
  done: readonly Change[];
  /** By task key. A failed write is not tried again in the same pass. */
  failures: ReadonlyMap<string, Problem>;
  /** The keys of the writes that changed nothing, and so are not made again. */
  unchanged: ReadonlySet<string>;
  /** The keys of the writes whose content keeps changing. They are left for the pass that the next change wakes. */
  deferredWrites: ReadonlySet<string>;
  /** By `failureGroup`: writes of which others have been failing slowly, and which are not tried in this pass. */
  stalled: ReadonlySet<string>;
}

export const NO_RESULTS: PassResults = {
  done: [],
  failures: new Map(),
  unchanged: new Set(),
  deferredWrites: new Set(),
  stalled: new Set(),
};

/**
 * Writes that are likely to fail alike: a per-definition feature's instances, or the objects of one kind of a feature or
 * policy. A wake or an alias goes only with those of its own namespace, so that no other team's webhook can put it off.
 */
export function failureGroup({ action, object, feature = "", policy = feature, instance }: Task): string {
  const sort = action === "wake" || (instance && object.kind === "Service") ? object.namespace : action === "delete";
  return [policy, instance === undefined ? object.kind : "", sort].join("\0");
}

export function isOpen(
  task: Task,
  { failures, unchanged, deferredWrites, stalled }: Omit<PassResults, "done">,
): boolean {
  const isSettled = [failures, unchanged, deferredWrites].some((keys) => keys.has(taskKey(task)));
  return !isSettled && !stalled.has(failureGroup(task));
}

/** Why a step that has not failed is left for a later pass. Undefined if it can still be taken. */
export function whyDeferred(
  step: Step,
  results: PassResults,
  isSelected: (change: Change) => boolean,
): string | undefined {
  const { change, after = [] } = step;
  if (results.deferredWrites.has(taskKey(change))) return "its manifest keeps changing, so the next pass writes it";
  if (results.stalled.has(failureGroup(change))) return "writes like it have been failing slowly, so it was not tried";
  const awaited = after.find(
    (earlier) =>
      results.failures.has(taskKey(earlier.change)) ||
      !isSelected(earlier.change) ||
      whyDeferred(earlier, results, isSelected),
  );
  return awaited && `it waits for the ${awaited.change.action} of ${describeRef(awaited.change.object)}`;
}

/** The decision's problems, followed by the failed writes. */
export function allProblems({ problems }: Decision, { failures }: PassResults): Problem[] {
  return [...problems, ...sortedBy(failures, ([key]) => key).map(([, problem]) => problem)];
}

/** A new snapshot with a round's writes laid over it. Statuses come from this, which saves reading everything again. */
export function snapshotAfter(snapshot: Snapshot, { stored, written }: RoundResult): Snapshot {
  const objects = new Map(snapshot.inventory.objects);
  const workloads = new Map(snapshot.workloads);
  for (const { change, object } of written) {
    if (change.action === "sleep" || change.action === "wake") workloads.set(refKey(change.object), object ?? null);
    else if (object) objects.set(refKey(change.object), object);
    else objects.delete(refKey(change.object));
  }
  return { ...snapshot, stored, workloads, inventory: { ...snapshot.inventory, objects } };
}
