import type { Snapshot } from "../../observe/snapshot.ts";
import { countOf, countToWakeWith, type Sleep } from "../../../api/sleep.ts";
import { own, sameJson } from "../../../util/json.ts";
import { keyOf, refKey, type KubeObject } from "../../../kubernetes/objects/object.ts";
import type { Instance } from "../../render/instance.ts";
import { isPlanned, type Step } from "../step.ts";
import type { Mode } from "../mode.ts";
import { isPutBack, returnsOf, whyLeftAwake } from "./put-back.ts";
import type { Memory } from "../../../api/memory.ts";
import { sortedBy } from "../../../util/collections.ts";
import type { SleepStandings, Standing } from "./endings.ts";

/** A listed workload is planned like one of our objects. Only at the end does its delete become a sleep. */

/** A scaling that got no answer may still arrive. Its count stays stored for so long, so that it can be undone. */
const LATE_WRITE_MS = 600_000;
const RETRY_AFTER_MS = 60_000;

export function storedSleep({ stored }: Pick<Snapshot, "stored">, key: string): Sleep | undefined {
  return own(stored.memory?.sleeping ?? {}, key);
}

/** What a candidate has in addition if it is a listed workload. */
export interface Sleeper {
  isPutBack: boolean;
  leftAwakeBecause?: string;
}

/** A cleanup tries again after a fight. */
export function sleeperOf(live: KubeObject, { feature }: Instance, snapshot: Snapshot, mode: Mode): Sleeper {
  const sleep = storedSleep(snapshot, keyOf(live));
  const returns = returnsOf(sleep, live, snapshot.now);
  return {
    isPutBack: isPutBack(sleep, live),
    leftAwakeBecause: isRetried(feature, sleep, snapshot.now, mode) ? undefined : whyLeftAwake(returns, live, feature),
  };
}

/** A cleanup tries once. So it does not forgive a return from a sleep so recent that it may be its own. */
function isRetried(feature: string, sleep: Sleep | undefined, now: number, mode: Mode): boolean {
  return mode.isDecided(feature) && (!sleep || now - Date.parse(sleep.at) > RETRY_AFTER_MS);
}

export function asSleeps(steps: readonly Step[]): Step[] {
  const converted = new Map(
    steps.map((step): [Step, Step] => {
      const sleeps = isPlanned(step, "delete") && step.instance.workloads.has(refKey(step.change.object));
      return [step, sleeps ? { ...step, replicas: 0, change: { ...step.change, action: "sleep" } } : { ...step }];
    }),
  );
  for (const step of converted.values()) step.after &&= step.after.map((earlier) => converted.get(earlier) ?? earlier);
  return [...converted.values()];
}

/** What must be stored about the workloads before any of these steps is taken. */
export function planSleeping(
  standings: SleepStandings,
  steps: readonly Step[],
  snapshot: Snapshot,
  mode: Mode,
): Memory["sleeping"] {
  // Only its own feature can note that a sleep has ended.
  const mayHideListers = snapshot.pruneBlockedReason !== undefined;
  const sleeping = new Map<string, Sleep>();
  for (const [key, sleep] of Object.entries(snapshot.stored.memory?.sleeping ?? {})) {
    const live = snapshot.workloads.get(key);
    const standing = standings.all.get(key);
    const lister = standing?.isListed ? standing.instance : undefined;
    // `kubectl replace --force` deletes a workload before it makes the new one.
    const isAwaited = live === null && lister && !snapshot.goneNamespaces.has(sleep.workload.namespace);
    const isUnseen = live === undefined || (!lister && mayHideListers);
    const next = isUnseen || isAwaited ? sleep : live && carriedOver(sleep, live, standing, snapshot.now, mode);
    if (next) sleeping.set(key, { ...next, doubtedSince: standing?.doubtedSince });
  }

  for (const { live, instance } of steps.filter((step) => isPlanned(step, "sleep"))) {
    const workload = live && instance.workloads.get(keyOf(live));
    if (!live || !workload) continue;
    const { uid = "", generation = 0 } = live.metadata;
    const earlier = sleeping.get(keyOf(live));
    const ruledOut = standings.ruledOutBy(instance);
    const isRecent = earlier && snapshot.now - Date.parse(earlier.at) < LATE_WRITE_MS / 2;
    if (isRecent && isCountStored(earlier, live) && sameJson(earlier.ruledOut, ruledOut)) continue;
    const at = new Date(snapshot.now).toISOString();
    sleeping.set(keyOf(live), {
      workload,
      uid,
      feature: instance.feature,
      replicas: countOf(live),
      generation,
      at,
      returns: earlier?.returns ?? 0,
      ruledOut,
    });
  }
  return sleeping.size > 0 ? Object.fromEntries(sortedBy(sleeping, ([key]) => key)) : undefined;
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
  standing: Standing | undefined,
  now: number,
  mode: Mode,
): Sleep | undefined {
  const lister = standing?.isListed ? standing.instance : undefined;
  // The count is not ours to give to another object, but whoever wakes that one needs to know it.
  if (sleep.uid !== live.metadata.uid) return lister && countOf(live) === 0 ? sleep : undefined;
  const feature = lister?.feature ?? sleep.feature;
  const isForgiven = !lister || standing?.ending !== undefined || isRetried(feature, sleep, now, mode);
  const returns = isForgiven ? 0 : returnsOf(sleep, live, now);
  const mayArrive = isCountStored(sleep, live) && now - Date.parse(sleep.at) < LATE_WRITE_MS;
  if (mayArrive || countToWakeWith(sleep, live)) return { ...sleep, feature, returns };
  return returns > 0 ? { ...sleep, feature, returns, replicas: undefined } : undefined;
}
