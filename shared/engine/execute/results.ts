import { ownRef, RECORD_NAME } from "../../api/names.ts";
import type { StoredRecord } from "../../api/record.ts";
import type { Change, Problem } from "../../api/report.ts";
import { refKey, refOf, type KubeObject, type ObjectRef } from "../../kubernetes/objects/object.ts";
import { sortedBy } from "../../util/collections.ts";
import type { Feature } from "../features/feature.ts";
import type { Snapshot } from "../observe/snapshot.ts";
import type { Decision } from "../plan/decide.ts";

/** One write that a pass may make. A `Change` is one too. */
export interface Task {
  action: string;
  object: ObjectRef;
  feature?: string;
}

export const RECORD_TASK: Task = { action: "update", object: ownRef("ConfigMap", RECORD_NAME) };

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
}

export const NO_RESULTS: PassResults = { done: [], failures: new Map(), unchanged: new Set() };

export function isOpen(task: Task, { failures, unchanged }: Omit<PassResults, "done">): boolean {
  return !failures.has(taskKey(task)) && !unchanged.has(taskKey(task));
}

/** The decision's problems, followed by the failed writes. */
export function allProblems({ problems }: Decision, { failures }: PassResults): Problem[] {
  return [...problems, ...sortedBy(failures, ([key]) => key).map(([, problem]) => problem)];
}

/** A new snapshot with a round's writes laid over it. Statuses come from this, which saves reading everything again. */
export function snapshotAfter(snapshot: Snapshot, { stored, written }: RoundResult): Snapshot {
  const objects = new Map(snapshot.inventory.objects);
  for (const { change, object } of written) {
    if (object) objects.set(refKey(change.object), object);
    else objects.delete(refKey(change.object));
  }
  return { ...snapshot, stored, inventory: { ...snapshot.inventory, objects } };
}
