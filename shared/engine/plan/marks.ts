import type { Mark } from "../../api/record.ts";
import type { Action, ChangeReason } from "../../api/report.ts";
import { groupBy } from "../../util/collections.ts";
import { formatDuration } from "../../util/duration.ts";
import { own } from "../../util/json.ts";
import type { Snapshot } from "../observe/snapshot.ts";
import { firstHold, type Candidate } from "./guards.ts";
import { changeOf, type PlanOptions, type Step } from "./step.ts";

export interface Marked {
  /** With a `delete` for each object whose time is up. The rules about other instances have yet to be applied. */
  steps: Step[];
  marks: Record<string, Mark>;
}

/**
 * Marks each candidate, and plans its deletion once its grace period is over. `incomplete` are the instances that
 * still lack an object.
 */
export function planMarks(
  candidates: readonly Candidate[],
  incomplete: ReadonlySet<string>,
  snapshot: Snapshot,
  { cleanup }: PlanOptions,
): Marked {
  const steps: Step[] = [];
  const marks: Record<string, Mark> = {};
  const add = (candidate: Candidate, action: Action, reason: ChangeReason, details = {}): void => {
    const { instance, object } = candidate;
    steps.push({ instance, live: object, change: changeOf(instance, object, action, reason, details) });
  };
  const storedMark = ({ key, object, instance }: Candidate): Mark | undefined => {
    const mark = own(snapshot.stored.record.marks, key);
    return mark && mark.uid === object.metadata.uid && mark.instance === instance.id ? mark : undefined;
  };

  const waiting: (Candidate & { mark: Mark })[] = [];
  for (const candidate of candidates) {
    const { key, object, instance, dropped } = candidate;
    const stored = storedMark(candidate);
    const hold = firstHold(candidate, cleanup !== undefined);
    if (object.metadata.deletionTimestamp) {
      const message = `waiting for its finalizers: ${object.metadata.finalizers?.join(", ") ?? "none"}`;
      add(candidate, "delete", "Terminating", { outcome: "pending", message });
    } else if (hold) {
      if (stored) add(candidate, "unmark", hold.reason);
      add(candidate, "keep", hold.reason, { message: hold.message });
    } else if (dropped && incomplete.has(instance.id)) {
      if (stored) marks[key] = stored;
      add(candidate, "keep", "ReplacementMissing", { message: "what the feature now declares is not all in place" });
    } else if (cleanup?.features?.length && !cleanup.features.includes(instance.feature)) {
      if (stored) marks[key] = stored;
    } else {
      const since = new Date(snapshot.now).toISOString();
      const mark = stored ?? { uid: object.metadata.uid ?? "", instance: instance.id, since };
      marks[key] = mark;
      waiting.push({ ...candidate, mark });
    }
  }

  // An instance's objects go together, when the newest of their marks is old enough. A dropped object has its own time.
  for (const group of groupBy(waiting, ({ key, instance, dropped }) => (dropped ? key : instance)).values()) {
    const since = Math.max(...group.map(({ mark }) => Date.parse(mark.since)));
    for (const candidate of group) {
      const { instance, dropped } = candidate;
      const reason = dropped ? "Dropped" : instance.unusedReason;
      const gracePeriodMs = dropped ? instance.dropGracePeriodMs : instance.gracePeriodMs;
      if (cleanup?.skipGracePeriod || gracePeriodMs === 0 || snapshot.now >= since + gracePeriodMs) {
        add(candidate, "delete", reason);
        continue;
      }
      const removeAt = new Date(since + gracePeriodMs).toISOString();
      const message = `its grace period is ${formatDuration(gracePeriodMs)}`;
      if (storedMark(candidate)) add(candidate, "keep", "GracePeriod", { removeAt, message });
      else add(candidate, "mark", reason, { removeAt, message });
    }
  }
  return { steps, marks };
}
