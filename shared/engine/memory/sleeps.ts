import type { Snapshot } from "../snapshot/snapshot.ts";
import { countOf, countToWakeWith, workloadOfKey, type Sleep } from "../../api/sleep.ts";
import { own, sameJson } from "../../util/json.ts";
import { keyOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import { isPlanned, type JudgedUnit, type Step } from "../drivers/driver.ts";
import type { Mode } from "../judge/mode.ts";
import { isPutBack, returnsOf, whyLeftAwake } from "../drivers/put-back.ts";
import { SLEEPS_PER_WORKLOAD, type InstanceMemory, type Memory } from "../../api/memory.ts";
import type { StoredSleep } from "../drivers/wakes.ts";
import type { Unit } from "../units/units.ts";
import { storedSleep } from "../../api/stored.ts";

/** A scaling that got no answer may still arrive. Its count stays stored for so long, so that it can be undone. */
const LATE_WRITE_MS = 600_000;
/** How long the count of a workload that is gone, and that nothing lists, stays stored. */
const AWAITED_MS = 3_600_000;
const RETRY_AFTER_MS = 60_000;

/** What a candidate has in addition if it is a listed workload. */
export interface Sleeper {
  isPutBack: boolean;
  leftAwakeBecause?: string;
}

/** A cleanup tries again after a fight. */
export function sleeperOf(live: KubeObject, unit: JudgedUnit, snapshot: Snapshot, mode: Mode): Sleeper {
  const sleep = storedSleep(snapshot, keyOf(live));
  const returns = returnsOf(sleep, live, snapshot.now);
  return {
    isPutBack: isPutBack(sleep, live),
    leftAwakeBecause: isRetried(unit, sleep, snapshot.now, mode)
      ? undefined
      : whyLeftAwake(returns, live, unit.feature),
  };
}

/** A cleanup tries once. So it does not forgive a return from a sleep so recent that it may be its own. */
function isRetried(unit: JudgedUnit, sleep: Sleep | undefined, now: number, mode: Mode): boolean {
  return mode.isDecided(unit) && (!sleep || now - Date.parse(sleep.at) > RETRY_AFTER_MS);
}

/** What must be stored about the workloads before any of these steps is taken. */
export function planSleeping(
  standings: ReadonlyMap<string, StoredSleep>,
  steps: readonly Step[],
  snapshot: Snapshot,
  mode: Mode,
): Memory["sleeping"] {
  // Only its own feature can note that a sleep has ended.
  const mayHideListers = snapshot.pruneBlockedReason !== undefined;
  const sleeping = new Map<string, Sleep>();
  for (const [key, sleep] of Object.entries(snapshot.stored.memory?.sleeping ?? {})) {
    const live = snapshot.workloads.get(key);
    const standing = standings.get(key);
    const lister = standing?.isListed ? standing.unit : undefined;
    // `kubectl replace --force` deletes a workload before it makes the new one.
    const missingSince = live === null ? (sleep.missingSince ?? new Date(snapshot.now).toISOString()) : undefined;
    const mayReturn =
      lister ?? (missingSince && sleep.replicas && snapshot.now - Date.parse(missingSince) < AWAITED_MS);
    const isAwaited = live === null && mayReturn && !snapshot.goneNamespaces.has(sleep.workload.namespace);
    const isUnseen = live === undefined || (!lister && mayHideListers);
    const next = isUnseen || isAwaited ? sleep : live && carriedOver(sleep, live, standing, snapshot.now, mode);
    if (next) sleeping.set(key, { ...next, doubtedSince: standing?.doubtedSince, missingSince });
  }

  for (const { live, unit } of steps.filter((step) => isPlanned(step, "sleep"))) {
    const workload = live && workloadOfKey(keyOf(live));
    if (!live || !workload) continue;
    const { uid = "", generation = 0 } = live.metadata;
    const earlier = sleeping.get(keyOf(live));
    const ruledOut = unit.ruledOut();
    const isRecent = earlier && snapshot.now - Date.parse(earlier.at) < LATE_WRITE_MS / 2;
    if (isRecent && isCountStored(earlier, live) && sameJson(earlier.ruledOut, ruledOut)) continue;
    const at = new Date(snapshot.now).toISOString();
    sleeping.set(keyOf(live), {
      workload,
      uid,
      feature: unit.feature,
      replicas: countOf(live),
      generation,
      at,
      returns: earlier?.returns ?? 0,
      ruledOut,
    });
  }
  return sleeping.size > 0 ? Object.fromEntries(sleeping) : undefined;
}

/** Whether the count of this very version of the workload is stored. */
export function isCountStored(sleep: Sleep | undefined, live: KubeObject): boolean {
  const { uid, generation = 0 } = live.metadata;
  return (
    sleep !== undefined && sleep.uid === uid && sleep.generation === generation && sleep.replicas === countOf(live)
  );
}

function carriedOver(
  sleep: Sleep,
  live: KubeObject,
  standing: StoredSleep | undefined,
  now: number,
  mode: Mode,
): Sleep | undefined {
  const lister = standing?.isListed ? standing.unit : undefined;
  const feature = lister?.feature ?? sleep.feature;
  const { uid = "", generation = 1 } = live.metadata;
  // One that has come back at zero under the same name is still ours to wake.
  if (sleep.uid !== uid)
    return countToWakeWith(sleep, live) ? { ...sleep, feature, uid, generation: generation - 1 } : undefined;
  const isForgiven = !lister || standing?.wake !== undefined || isRetried(lister, sleep, now, mode);
  const returns = isForgiven ? 0 : returnsOf(sleep, live, now);
  const mayArrive = isCountStored(sleep, live) && now - Date.parse(sleep.at) < LATE_WRITE_MS;
  if (mayArrive || countToWakeWith(sleep, live)) return { ...sleep, feature, returns };
  return returns > 0 ? { ...sleep, feature, returns, replicas: undefined } : undefined;
}

/** The sleeps that have ended, with any that this pass finds over. They explain a gap in its traffic, and `why` shows the last. */
export function pastSleeps(
  { workloads: listed }: Unit,
  before: InstanceMemory["sleeps"] = [],
  { stored, workloads, now }: Snapshot,
): NonNullable<InstanceMemory["sleeps"]> {
  return [...listed].flatMap((workload) => {
    const known = before.filter((one) => one.workload === workload);
    const [sleep, live] = [own(stored.memory?.sleeping ?? {}, workload), workloads.get(workload)];
    const hasEnded = sleep?.replicas && live && countOf(live) > 0 && live.metadata.generation !== sleep.generation;
    if (!hasEnded || known.some(({ from }) => from === sleep.at)) return known;
    return [...known, { workload, from: sleep.at, to: new Date(now).toISOString() }].slice(-SLEEPS_PER_WORKLOAD);
  });
}
