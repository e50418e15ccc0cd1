import { ANNOTATION, RECORD_NAME } from "../../api/names.ts";
import { ownConfigMap } from "../../api/own-config-map.ts";
import { GARBLED_KEY, RECORD_KEY, type PassRecord, type StoredRecord } from "../../api/record.ts";
import { conditionalOn } from "../../kubernetes/client/apply.ts";
import type { Client } from "../../kubernetes/client/client.ts";
import { CONFIG_MAPS } from "../../kubernetes/objects/resources.ts";
import { getIn } from "../../util/json.ts";
import type { Step } from "../plan/step.ts";
import { RECORD_TASK } from "./results.ts";
import { resourceOf, type Round } from "./round.ts";

const MAX_GARBLED_CHARACTERS = 200_000;

export async function writeRecord(client: Client, stored: StoredRecord, record: PassRecord): Promise<StoredRecord> {
  const garbled = getIn(stored.configMap, ["data", stored.fault ? RECORD_KEY : GARBLED_KEY]);
  const data = {
    [RECORD_KEY]: JSON.stringify(record),
    [GARBLED_KEY]: typeof garbled === "string" ? garbled.slice(0, MAX_GARBLED_CHARACTERS).toWellFormed() : undefined,
  };
  const manifest = conditionalOn(stored.configMap, ownConfigMap(RECORD_NAME, data));
  return { record, configMap: await client.apply(CONFIG_MAPS, manifest) };
}

/** Undefined if the record could not be written. */
export async function updateRecord(
  round: Round,
  record: PassRecord,
  steps: readonly Step[],
): Promise<StoredRecord | undefined> {
  const { client, tracker, lease, snapshot } = round;
  if (lease.mustFence) await fenceUnmarked(round, steps);
  const written = await tracker.attempt(RECORD_TASK, lease.signal, () => writeRecord(client, snapshot.stored, record));
  if (written) tracker.noteWritten(RECORD_TASK, record);
  return written?.result;
}

/** Gives each object that loses its mark a new resourceVersion, so that a late DELETE fails its precondition. */
async function fenceUnmarked({ client, snapshot }: Round, steps: readonly Step[]): Promise<void> {
  const annotations = { [ANNOTATION.fenced]: new Date(snapshot.now).toISOString() };
  for (const { change, instance, live } of steps) {
    if (change.action !== "unmark" || !live || instance.suspended) continue;
    // A conflict means that it has a new version already. After any other failure, its mark must still be cleared.
    await client.patch(resourceOf(snapshot, live), live, { metadata: { annotations } }).catch(() => {});
  }
}
