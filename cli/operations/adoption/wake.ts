import { Client } from "../../../shared/kubernetes/client/client.ts";
import type { StoredRecord } from "../../../shared/api/record.ts";
import { ChangeSet } from "../change-set.ts";
import { countToWakeWith, resourceOfWorkload } from "../../../shared/api/sleep.ts";
import type { KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { retryOnConflict } from "../retry-on-conflict.ts";
import type { Snapshot } from "../../../shared/engine/observe/snapshot.ts";
import { getIn } from "../../../shared/util/json.ts";
import { patchSpec } from "../switch-mode.ts";
import { writeRecord } from "../../../shared/engine/execute/record.ts";

/** Wakes the workloads that these features, or any, have put to sleep. Returns the keys of those that are now awake. */
export async function wakeAll(
  client: Client,
  stored: StoredRecord,
  changeSet: ChangeSet,
  features?: readonly string[],
): Promise<string[]> {
  const awake: string[] = [];
  for (const [key, sleep] of Object.entries(stored.memory?.sleeping ?? {})) {
    if (features && !features.includes(sleep.feature)) continue;
    const resource = resourceOfWorkload(sleep.workload);
    const found = await client.get(resource, sleep.workload);
    const scale = async (live: KubeObject): Promise<boolean> => {
      const replicas = countToWakeWith(sleep, live);
      if (replicas) await client.scale(resource, live, replicas);
      return true;
    };
    const details = { feature: sleep.feature, message: `it gets back its count of ${sleep.replicas}` };
    const isAwake =
      !found ||
      !countToWakeWith(sleep, found) ||
      (await changeSet.write("wake", found, () => retryOnConflict(client, resource, found, scale), details));
    if (isAwake) awake.push(key);
  }
  return awake;
}

/** Takes the workloads out of their features, so that no pass puts them to sleep again, and wakes them. */
export async function releaseWorkloads(
  client: Client,
  { features, stored }: Snapshot,
  ids: readonly string[],
  changeSet: ChangeSet,
): Promise<void> {
  for (const feature of features.filter(
    ({ id, object }) => ids.includes(id) && getIn(object, ["spec", "scaleToZero"]),
  )) {
    const details = { feature: feature.id, message: "its scaleToZero is dropped" };
    await changeSet.write("update", feature.object, () => patchSpec(client, feature, { scaleToZero: null }), details);
    changeSet.note(`Take scaleToZero out of your file for ${feature.id} too, or applying that file brings it back.`);
  }
  const awake = await wakeAll(client, stored, changeSet, ids);
  if (awake.length === 0 || changeSet.report.dryRun || !stored.memory || stored.fault) return;
  const rest = Object.entries(stored.memory.sleeping ?? {}).filter(([key]) => !awake.includes(key));
  await writeRecord(client, stored, { ...stored, memory: { ...stored.memory, sleeping: Object.fromEntries(rest) } });
}
