import { changeOf, type JudgedUnit, type Step } from "../drivers/driver.ts";
import type { Mode } from "../judge/mode.ts";
import type { Mark } from "../../api/record.ts";
import { type Action, type Change, type ChangeReason } from "../../api/report.ts";
import { whyUnmarked, type Candidate } from "./guards.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { own } from "../../util/json.ts";
import { groupBy } from "../../util/collections.ts";
import { formatDuration } from "../../util/duration.ts";
import { lastNeededBy, type InstanceMemory } from "../../api/memory.ts";
import { describeLastNeed, describeUnchanged } from "../../api/describe.ts";
import { advice, type Message } from "../../util/message.ts";

export interface Marked {
  /** With a removal for each object whose time is up. The holds that let a grace period run have yet to be applied. */
  steps: Step[];
  marks: Record<string, Mark>;
  /** For each object whose grace period is running: when it began, and the change that marked it or will. */
  running: { since: string; unit: JudgedUnit; change: Change; isNew: boolean }[];
}

/** Marks each candidate, and plans its removal once its grace period is over. */
export function planMarks(candidates: readonly Candidate[], snapshot: Snapshot, mode: Mode): Marked {
  const steps: Step[] = [];
  const marks: Record<string, Mark> = {};
  const running: Marked["running"] = [];
  const add = (candidate: Candidate, action: Action, reason: ChangeReason, details = {}): void => {
    const { unit, object } = candidate;
    steps.push({ unit, live: object, change: changeOf(unit, object, action, reason, details) });
  };
  const storedMark = ({ key, object, unit, sleeper }: Candidate): Mark | undefined => {
    // Whoever scaled it up gets a whole grace period.
    if (sleeper?.isPutBack) return undefined;
    const mark = own(snapshot.stored.record.marks, key);
    return mark && mark.uid === object.metadata.uid && mark.instance === unit.key ? mark : undefined;
  };

  const waiting: (Candidate & { mark: Mark })[] = [];
  for (const candidate of candidates) {
    const { key, object, unit, notReplacedBecause } = candidate;
    const stored = storedMark(candidate);
    const hold = whyUnmarked(candidate);
    if (object.metadata.deletionTimestamp) {
      const message = `waiting for its finalizers: ${object.metadata.finalizers?.join(", ") ?? "none"}`;
      add(candidate, "delete", "Terminating", { outcome: "pending", message });
    } else if (hold) {
      // That hold says nothing of demand, so a grace period that runs goes on.
      if (stored && hold.reason === "CannotStoreCount") marks[key] = stored;
      else if (stored) add(candidate, "unmark", hold.reason);
      add(candidate, "keep", hold.reason, { message: hold.message });
    } else if (candidate.blocksReplacement && mode.isDecided(unit)) {
      steps.push(candidate.driver.down(unit, object, "Dropped", "it blocks its own replacement"));
    } else if (notReplacedBecause) {
      if (stored) marks[key] = stored;
      add(candidate, "keep", "ReplacementMissing", { message: notReplacedBecause });
    } else if (!mode.removes(unit)) {
      if (stored) marks[key] = stored;
    } else {
      const since = new Date(snapshot.now).toISOString();
      const mark = stored ?? { uid: object.metadata.uid ?? "", instance: unit.key, since };
      marks[key] = mark;
      waiting.push({ ...candidate, mark });
    }
  }

  // A unit's objects go together, when the newest of their marks is old enough. A dropped object has its own time.
  for (const group of groupBy(waiting, ({ key, unit, dropped }) => (dropped ? key : unit)).values()) {
    const since = Math.max(...group.map(({ mark }) => Date.parse(mark.since)));
    for (const candidate of group) {
      const { unit, object, dropped, mark } = candidate;
      const history = dropped ? undefined : historyOf(unit);
      const reason = dropped ? "Dropped" : unit.unusedReason;
      const gracePeriodMs = dropped && unit.kind.dropsAtOnce ? 0 : unit.gracePeriodMs;
      if (!mode.waitsOutGracePeriod || gracePeriodMs === 0 || snapshot.now >= since + gracePeriodMs) {
        steps.push(candidate.driver.down(unit, object, reason, history));
        continue;
      }
      const removeAt = new Date(since + gracePeriodMs).toISOString();
      const message = advice`its grace period is ${formatDuration(gracePeriodMs)}${history && advice`; ${history}`}`;
      const isNew = !storedMark(candidate);
      add(candidate, isNew ? "mark" : "keep", isNew ? reason : "GracePeriod", { removeAt, message });
      const change = changeOf(unit, object, "mark", reason, { outcome: "done", removeAt, message });
      running.push({ since: mark.since, unit, change, isNew });
    }
  }
  return { steps, marks, running };
}

function historyOf({ memory, overruled, isDue, changes }: JudgedUnit): Message | undefined {
  if (overruled && (isDue || overruled.says === "kept"))
    return advice`this cleanup ${overruled.says === "kept" ? "ends" : "overrules"} a hold: ${overruled.message}`;
  if (changes) return describeUnchanged(changes.activity.changedAt);
  return memory.lastNeededAt && describeLastNeed(lastNeededBy(memory), memory.lastNeededAt);
}

/**
 * Each unit's memory, with a note of the newest mark that people have been told of. `unannounced` are the marks
 * that an earlier pass made without telling anyone, as a pipeline's `reconcile` does.
 */
export function planAnnouncements(
  units: readonly JudgedUnit[],
  { marks, running }: Marked,
  { announces }: Mode,
): { entries: Map<string, InstanceMemory>; unannounced: Marked["running"] } {
  const marked = new Set(Object.values(marks).map(({ instance }) => instance));
  const byUnit = groupBy(announces ? running : [], ({ unit }) => unit);
  const entries = new Map<string, InstanceMemory>();
  const unannounced: Marked["running"] = [];
  for (const unit of units) {
    const { memory } = unit;
    const fresh = (byUnit.get(unit) ?? []).filter(({ since }) => since > (memory.announced ?? ""));
    const newest = fresh
      .map(({ since }) => since)
      .toSorted()
      .at(-1);
    entries.set(unit.key, {
      ...memory,
      announced: marked.has(unit.key) ? (newest ?? memory.announced) : undefined,
    });
    unannounced.push(...fresh.filter(({ isNew }) => !isNew));
  }
  return { entries, unannounced };
}
