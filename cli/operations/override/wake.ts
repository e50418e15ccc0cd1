import { Client } from "../../../shared/kubernetes/client/client.ts";
import { ChangeSet } from "../../access/change-set.ts";
import { getIn } from "../../../shared/util/json.ts";
import {
  afterStaleSync,
  countOf,
  countToWakeWith,
  describeWake,
  isCronJob,
  resourceOfWorkload,
  scaleStep,
  workloadKey,
  type Sleep,
} from "../../../shared/api/sleep.ts";
import { describeObject, keyOf, refOf, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { retryOnConflict } from "../../access/retry-on-conflict.ts";
import { type Snapshot } from "../../../shared/engine/index.ts";
import { groupBy, mapInParallel, sortedBy } from "../../../shared/util/collections.ts";
import { patchSpec } from "./switch-mode.ts";
import { scaleEvent } from "../../../shared/features/events.ts";
import { writeEvents } from "../../../shared/writing/events.ts";
import { storedSleep, type StoredRecord } from "../../../shared/api/stored.ts";
import { writeStored } from "../../access/write-stored.ts";
import { parseUnitKey } from "../../../shared/api/unit-id.ts";
import { setCount } from "../../../shared/writing/scale.ts";
import { advice, type Message } from "../../../shared/util/message.ts";

export interface Waking {
  /** Only the workloads of these features. */
  features?: readonly string[];
  /** Who does it and why, for each workload's Event. */
  holder: string;
  because: string;
}

/** Wakes the workloads that we have put to sleep. Returns the keys of those that are now awake. */
export async function wakeAll(
  client: Client,
  stored: StoredRecord,
  changeSet: ChangeSet,
  waking: Waking,
): Promise<string[]> {
  if (stored.configMap && stored.hasLostCounts) {
    changeSet.refuse(
      stored.configMap,
      advice`it may hold the counts of sleeping workloads, and is unreadable: ${stored.fault?.message}. If none sleeps, delete it`,
    );
  }
  const sleeps = Object.entries(stored.memory?.sleeping ?? {}).filter(
    ([, { feature }]) => waking.features?.includes(feature) ?? true,
  );
  const read = await mapInParallel(sleeps, async ([key, sleep]) => ({
    key,
    sleep,
    found: await client.get(resourceOfWorkload(sleep.workload), sleep.workload),
  }));
  // Add-ons come first, then applications, and CronJobs last. Nothing here can wait for them to be ready.
  const turns = groupBy(
    read,
    ({ sleep }) => Number(!!parseUnitKey(sleep.feature).application) + Number(isCronJob(sleep.workload)),
  );
  const awake: string[] = [];
  for (const [, turn] of sortedBy(turns, ([rank]) => String(rank))) {
    const woken = await mapInParallel(turn, async ({ key, sleep, found }) =>
      !found || (await wakeOne(client, afterStaleSync(sleep, found), found, changeSet, waking)) ? key : [],
    );
    awake.push(...woken.flat());
  }
  return awake;
}

async function wakeOne(
  client: Client,
  sleep: Sleep,
  found: KubeObject,
  changeSet: ChangeSet,
  waking: Waking,
): Promise<boolean> {
  const { feature, workload } = sleep;
  const resource = resourceOfWorkload(workload);
  if (!countToWakeWith(sleep, found)) {
    if (sleep.replicas && countOf(found) === 0) changeSet.note(leftAtZero(found, sleep.replicas));
    return true;
  }
  const scale = async (live: KubeObject): Promise<boolean> => {
    const replicas = countToWakeWith(sleep, live);
    if (!replicas) return true;
    await setCount(client, live, replicas);
    await writeEvents(client, [scaleEvent(live, { ...waking, action: "wake", replicas, feature })]);
    return true;
  };
  const details = { feature, message: describeWake(found, sleep.replicas ?? 1) };
  return changeSet.write("wake", found, () => retryOnConflict(client, resource, found, scale), details);
}

/** Takes the workloads out of their features, so that no pass puts them to sleep again, and wakes them. */
export async function releaseWorkloads(
  client: Client,
  snapshot: Snapshot,
  ids: readonly string[],
  changeSet: ChangeSet,
  holder: string,
): Promise<void> {
  const { features, stored } = snapshot;
  noteLeftAtZero(snapshot, changeSet, ids);
  for (const feature of features.filter(
    ({ id, object }) => ids.includes(id) && getIn(object, ["spec", "scaleToZero"]),
  )) {
    const details = { feature: feature.id, message: "its scaleToZero is dropped" };
    await changeSet.write("update", feature.object, () => patchSpec(client, feature, { scaleToZero: null }), details);
    changeSet.note(`Take scaleToZero out of your file for ${feature.id} too, or applying that file brings it back.`);
  }
  const awake = await wakeAll(client, stored, changeSet, {
    features: ids,
    holder,
    because: "its feature was released",
  });
  if (awake.length === 0 || changeSet.report.dryRun || !stored.memory || stored.fault) return;
  const rest = Object.entries(stored.memory.sleeping ?? {}).filter(([key]) => !awake.includes(key));
  await writeStored(client, stored, { ...stored, memory: { ...stored.memory, sleeping: Object.fromEntries(rest) } });
}

/** Names the listed workloads that are at zero with no stored count, since nothing will report them afterwards. */
export function noteLeftAtZero(
  snapshot: Pick<Snapshot, "features" | "stored" | "workloads">,
  changeSet: ChangeSet,
  ids?: readonly string[],
): void {
  for (const workload of snapshot.features.flatMap(({ id, spec }) =>
    !ids || ids.includes(id) ? (spec.scaleToZero ?? []) : [],
  )) {
    const live = snapshot.workloads.get(workloadKey(workload));
    if (live && countOf(live) === 0 && !storedSleep(snapshot, keyOf(live))?.replicas)
      changeSet.note(leftAtZero(live, 1));
  }
}

function leftAtZero(live: KubeObject, replicas: number): Message {
  return advice`${describeObject(live)} is at 0 replicas with no stored count, and stays so. ${scaleStep(refOf(live), replicas)} wakes it.`;
}
