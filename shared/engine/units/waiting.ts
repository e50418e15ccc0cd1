import { lastNeededBy, type RememberedNeed } from "../../api/memory.ts";
import { FOLLOWING_MS } from "../../api/sleep.ts";
import { storedSleep } from "../../api/stored.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import type { Changes } from "./activity.ts";
import { returnsOf } from "./put-back.ts";
import type { Waiting } from "./unit.ts";
import type { Declared } from "../../features/feature.ts";
import { refKey } from "../../kubernetes/objects/object.ts";
import { parseDuration } from "../../util/duration.ts";
import { own } from "../../util/json.ts";

export function gracePeriodOf({ spec }: Pick<Declared, "spec">, { settings }: Snapshot): number {
  return parseDuration(spec.gracePeriod ?? settings.gracePeriod) ?? Infinity;
}

/** `since` is when it was marked, or else now. */
export function waitingOf(unit: Declared, since: number, changes: Changes | undefined, snapshot: Snapshot): Waiting {
  const whole = gracePeriodOf(unit, snapshot);
  const { following, callers = [] } = snapshot.callers.get(unit.key) ?? {};
  if (!following) return { gracePeriodMs: whole };

  const memory = own(snapshot.stored.memory?.instances, unit.key);
  const needs = lastNeededBy(memory);
  // A Job or a Pod that is gone has finished.
  const remains = ({ source }: RememberedNeed): boolean =>
    source.kind === "Job" || source.kind === "Pod" || callers.some(({ key }) => key === refKey(source));
  const lostAt = memory?.lastNeededAt ? Date.parse(memory.lastNeededAt) : since;
  const hasLostCallers = needs.length > 0 && !needs.some(remains) && since <= lostAt + whole;
  const short = Math.min(FOLLOWING_MS, whole);

  if (changes) {
    const untilFirstSleep = Date.parse(changes.activity.coveredAt) + whole - since;
    return { gracePeriodMs: Math.max(untilFirstSleep, hasLostCallers ? whole : needs.length > 0 ? short : 0) };
  }
  // Whoever scaled it up wants it for more than a few minutes.
  const wasPutBack = [...unit.workloads].some((key) => {
    const [sleep, live] = [storedSleep(snapshot, key), snapshot.workloads.get(key)];
    return live && returnsOf(sleep, live, snapshot.now) > 0;
  });
  const followsRest = following.hasRestingCaller && !hasLostCallers && !wasPutBack;
  return { gracePeriodMs: followsRest ? short : whole, followsRest };
}
