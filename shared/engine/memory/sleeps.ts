import type { Snapshot } from "../snapshot/snapshot.ts";
import {
  afterStaleSync,
  ARGO_CD_MANAGER,
  countOf,
  countToWakeWith,
  sleeperOfKey,
  type Sleep,
} from "../../api/sleep.ts";
import { own, sameJson } from "../../util/json.ts";
import { keyOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import { isPlanned, type JudgedUnit, type Step } from "../drivers/driver.ts";
import type { Mode } from "../judge/mode.ts";
import { SLEEPS_PER_WORKLOAD, type InstanceMemory, type Memory } from "../../api/memory.ts";
import type { StoredSleep } from "../drivers/wakes.ts";
import { storedSleep } from "../../api/stored.ts";
import { fightOver, isHealed, isPutBack, isRetried, returnsOf } from "../units/put-back.ts";
import type { Unit } from "../units/unit.ts";
import type { Message } from "../../util/message.ts";

/** A scaling that got no answer may still arrive. Its count stays stored for so long, so that it can be undone. */
const LATE_WRITE_MS = 600_000;
/** A sync that was under way at a wake has applied its objects within this. */
const SYNC_MS = 120_000;
/** How long the count of a workload that is gone, and that nothing lists, stays stored. */
const AWAITED_MS = 3_600_000;

/** What a candidate has in addition if it is a listed workload. */
export interface Sleeper {
  isPutBack: boolean;
  leftAwakeBecause?: Message;
}

/** A cleanup tries again after a fight. */
export function sleeperOf(live: KubeObject, unit: JudgedUnit, snapshot: Snapshot, mode: Mode): Sleeper {
  const isBack = isPutBack(storedSleep(snapshot, keyOf(live)), live);
  return { isPutBack: isBack, leftAwakeBecause: fightOver(live, unit, snapshot, mode)?.cause };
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
    const next =
      isUnseen || isAwaited
        ? sleep
        : live && carriedOver(afterStaleSync(sleep, live), live, standing, snapshot.now, mode);
    if (next) sleeping.set(key, { ...next, doubtedSince: standing?.doubtedSince, missingSince });
  }

  for (const { live, unit } of steps.filter((step) => isPlanned(step, "sleep"))) {
    const workload = live && sleeperOfKey(keyOf(live));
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
  // Any return wakes applications, so there a wake does not show that it was needed.
  const isFight = lister?.id.application
    ? sleep.returns > 0 || (lister.changes?.isScaledUp && isHealed(sleep, live, now))
    : standing?.wake === undefined;
  const isForgiven = !lister || !isFight || isRetried(lister, sleep, now, mode);
  const returns = isForgiven ? 0 : returnsOf(sleep, live, now);
  const mayArrive = isCountStored(sleep, live) && now - Date.parse(sleep.at) < LATE_WRITE_MS;
  if (mayArrive || countToWakeWith(sleep, live)) return { ...sleep, feature, returns };
  if (returns > 0) return { ...sleep, feature, returns, replicas: undefined, woken: undefined };
  const isSynced = live.metadata.managedFields?.some(({ manager }) => manager === ARGO_CD_MANAGER);
  const {
    woken = sleep.replicas && isSynced ? { replicas: countOf(live), at: new Date(now).toISOString() } : undefined,
  } = sleep;
  const maySyncAgain = woken && countOf(live) > 0 && now - Date.parse(woken.at) < SYNC_MS;
  return maySyncAgain ? { ...sleep, feature, returns, replicas: undefined, woken } : undefined;
}

/** The sleeps that have ended, with any that this pass finds over. They explain a gap in its traffic, and `why` shows the last. */
export function pastSleeps(
  { id, workloads: listed }: Unit,
  before: InstanceMemory["sleeps"] = [],
  { stored, workloads, now }: Snapshot,
): NonNullable<InstanceMemory["sleeps"]> {
  // A gateway reports whether or not applications are awake.
  return (id.application ? [] : [...listed]).flatMap((workload) => {
    const known = before.filter((one) => one.workload === workload);
    const [sleep, live] = [own(stored.memory?.sleeping ?? {}, workload), workloads.get(workload)];
    const hasEnded = sleep?.replicas && live && countOf(live) > 0 && live.metadata.generation !== sleep.generation;
    if (!hasEnded || known.some(({ from }) => from === sleep.at)) return known;
    return [...known, { workload, from: sleep.at, to: new Date(now).toISOString() }].slice(-SLEEPS_PER_WORKLOAD);
  });
}
