import { unchangedFrom, type Activity } from "../../api/memory.ts";
import { countOf } from "../../api/sleep.ts";
import { storedSleep } from "../../api/stored.ts";
import { parseUnitKey } from "../../api/unit-id.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import type { Declared } from "../../features/feature.ts";
import { sortedBy } from "../../util/collections.ts";
import { digest, own } from "../../util/json.ts";

/** When a namespace's applications were last changed. */

export interface Changes {
  activity: Activity;
  /** Set if all that has happened is that someone brought a workload up from zero. */
  isScaledUp: boolean;
}

/** Gives, by namespace, when an add-on last went to sleep there that someone else has since scaled up. */
export function addOnReturnsIn({ stored }: Snapshot): Map<string, string> {
  const returned = Object.values(stored.memory?.sleeping ?? {}).filter(
    ({ feature, returns, replicas }) => returns > 0 && !replicas && parseUnitKey(feature).addOn,
  );
  return new Map(sortedBy(returned, ({ at }) => at).map(({ workload, at }) => [workload.namespace, at]));
}

/** `returnedFrom` is the namespace's entry in `addOnReturnsIn`. */
export function changesTo(unit: Declared, snapshot: Snapshot, returnedFrom = ""): Changes | undefined {
  const { applications: facts, isPartial } = snapshot.callers.get(unit.key) ?? {};
  const before = own(snapshot.stored.memory?.instances, unit.key)?.activity;
  const unchangedFor = unit.unchangedFor ?? before?.unchangedFor;
  if (!facts || !unchangedFor) return undefined;

  const now = new Date(snapshot.now).toISOString();
  const lastRunAt = latest([before?.lastRunAt, facts.runs[0]?.changedAt]);
  const runsFrom = (time = ""): typeof facts.runs => facts.runs.filter(({ changedAt = now }) => changedAt >= time);
  const known = new Set(before?.seen);
  const isChanged = [...facts.workloads, ...runsFrom(before?.lastRunAt)].some((one) => !known.has(one.digest));

  const members = [...unit.workloads].flatMap((key) => {
    const live = snapshot.workloads.get(key);
    return live ? { live, sleep: storedSleep(snapshot, key), id: digest(key, 6) } : [];
  });
  const hasRisen = ({ live, sleep, id }: (typeof members)[number]): boolean =>
    countOf(live) > 0 &&
    (before?.stopped?.includes(id) === true ||
      (!!sleep?.replicas && (live.metadata.generation ?? 0) >= sleep.generation + 2));
  const stopped = members.filter(({ live, sleep }) => countOf(live) === 0 && !sleep?.replicas).map(({ id }) => id);

  const guessed = latest([...facts.workloads, ...facts.runs].map(({ changedAt = now }) => changedAt)) ?? now;
  const last = before?.changedAt ?? new Date(Math.min(Date.parse(guessed), snapshot.now)).toISOString();
  // Until it is due, a scaler's morning is no change. After that, putting it back to zero would be a fight.
  const isDue = snapshot.now >= unchangedFrom({ changedAt: last, unchangedFor });
  const isNew = before !== undefined && isChanged;
  const isScaledUp = !isNew && isDue && (members.some(hasRisen) || returnedFrom > last);

  const present = [...facts.workloads, ...runsFrom(lastRunAt)].map((one) => one.digest);
  // What a failed list hides must not look new when it is seen again.
  const seen = [...new Set(isPartial ? [...present, ...known] : present)].toSorted();
  const activity = {
    coveredAt: before?.coveredAt ?? now,
    changedAt: isNew || isScaledUp ? now : last,
    unchangedFor,
    seen,
    lastRunAt,
    stopped: stopped[0] ? stopped.toSorted() : undefined,
    wakingSince: before?.wakingSince,
  };
  return { activity, isScaledUp };
}

function latest(times: readonly (string | undefined)[]): string | undefined {
  return times
    .flatMap((time) => time ?? [])
    .toSorted()
    .at(-1);
}

export function isUnchanged({ changes }: { changes?: Changes }, now: number): boolean {
  return changes !== undefined && now >= unchangedFrom(changes.activity);
}
