import { updateStored, type RecordWrite } from "./record.ts";
import type { Step } from "../drivers/driver.ts";
import type { KubeObject } from "../../kubernetes/objects/object.ts";
import type { Round } from "./round.ts";
import { expiryTask, RECORD_TASK, reportTask, statusTask, type RoundResult } from "./results.ts";
import { applyAll } from "./apply.ts";
import { removeBatch } from "./remove.ts";
import { CONFIG_MAPS } from "../../kubernetes/objects/resources.ts";
import { type StatusUpdate } from "../../features/feature.ts";
import { mapInParallel } from "../../util/collections.ts";
import { hasStatus } from "../../kubernetes/client/errors.ts";
import { digest } from "../../util/json.ts";
import { writeReport } from "../../writing/record.ts";
import type { ReportStatus } from "../../api/service-report.ts";

/** The writes to objects that are still to be made for a decision. */
export interface Writes {
  record?: RecordWrite;
  applies: Step[];
  deletes: Step[];
  expiredCopies: KubeObject[];
}

/**
 * Makes the writes that one observation allows. The rest is left for the next round.
 * If the pass is stopped meanwhile, it returns what it did until then.
 */
export async function execute(round: Round, { record, applies, deletes, expiredCopies }: Writes): Promise<RoundResult> {
  const { client, tracker, lease, snapshot } = round;
  const { stored, recorded } = record ? await updateStored(round, record) : { stored: snapshot.stored, recorded: [] };
  const written = await applyAll(round, applies, stored.record);

  if (tracker.hasFailed(RECORD_TASK)) {
    for (const { change } of deletes) tracker.fail(change, "it stays, as the record could not be written");
  } else if (!record && applies.length === 0) {
    // Other writes take time, in which demand may return. So deletes get a round, and an observation, of their own.
    written.push(...(await removeBatch(round, deletes)));
  }

  for (const configMap of expiredCopies) {
    await tracker.attempt(expiryTask(configMap), lease.signal, () => client.delete(CONFIG_MAPS, configMap));
  }
  return { stored, recorded, written };
}

/** Returns the updates that changed a status. */
export async function writeStatuses(
  { client, tracker, lease }: Round,
  updates: readonly StatusUpdate[],
): Promise<StatusUpdate[]> {
  const written = await mapInParallel(updates, async (update) => {
    const { feature, status } = update;
    const { result } =
      (await tracker.attempt(statusTask(feature), lease.signal, () =>
        client.replaceStatus(feature.kind.resource, feature.object, status).catch((error: unknown) => {
          // It was deleted meanwhile, which the next observation will show.
          if (!hasStatus(error, 404)) throw error;
        }),
      )) ?? {};
    if (!result) return [];
    if (result.metadata.resourceVersion !== feature.object.metadata.resourceVersion) return [update];
    tracker.noteUnchanged(statusTask(feature));
    return [];
  });
  return written.flat();
}

/** Returns the updates that were stored. */
export async function writeReportStatuses<
  Update extends { namespace: string; live?: KubeObject; status?: ReportStatus },
>({ client, tracker, lease }: Round, updates: readonly Update[]): Promise<Update[]> {
  const written = await mapInParallel(updates, async (update) => {
    const { namespace, live, status } = update;
    const task = reportTask(namespace, "status update");
    if (tracker.noteContent(task, digest(status))) tracker.noteRewrite(task);
    return (await tracker.attempt(task, lease.signal, () => writeReport(client, namespace, live, { status })))
      ? [update]
      : [];
  });
  return written.flat();
}
