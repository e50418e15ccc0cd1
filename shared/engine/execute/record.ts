import { digest, own, sameJson } from "../../util/json.ts";
import { ANNOTATION } from "../../api/names.ts";
import type { Step } from "../drivers/driver.ts";
import { resourceOf, type Round } from "./round.ts";
import { MEMORY_TASK, RECORD_TASK, reportTask, type RoundResult } from "./results.ts";
import { keyOf, refKey } from "../../kubernetes/objects/object.ts";
import { afterWrites, writeRecord, writeReport } from "../../writing/record.ts";
import type { RecordContent } from "../../api/record.ts";
import type { Change } from "../../api/report.ts";
import { mapInParallel } from "../../util/collections.ts";
import type { StorageWrites } from "../../api/storage.ts";

export interface RecordWrite extends StorageWrites {
  content: RecordContent;
  /** The marks and unmarks that it holds. */
  steps: Step[];
  /** Set if only the memory changes. */
  isRefresh: boolean;
}

/** Returns what is now stored, and the marks and unmarks that are in it. The reports come first, so that a stop loses nothing. */
export async function updateStored(
  round: Round,
  write: RecordWrite,
): Promise<Pick<RoundResult, "stored" | "recorded">> {
  const { client, tracker, lease, snapshot } = round;
  const { stored: before } = snapshot;
  if (lease.mustFence) await fenceUnmarked(round, write.steps);
  const reports = await mapInParallel(write.reports, async ([namespace, memory]) => {
    const live = before.reports.get(namespace)?.object;
    const written = await tracker.attempt(reportTask(namespace), lease.signal, () =>
      writeReport(client, namespace, live, { memory }),
    );
    if (written) tracker.noteContent(reportTask(namespace), digest(memory));
    return written ? [[namespace, written.result] as const] : [];
  });
  const { record } = write;
  const written =
    record && (await tracker.attempt(RECORD_TASK, lease.signal, () => writeRecord(client, before, record)));
  // The times in it differ with each attempt, so it counts as new content only once it has been written.
  if (written) tracker.noteContent(RECORD_TASK, digest(record));
  if (!written && reports.flat().length === 0) return { stored: before, recorded: [] };
  if (write.isRefresh) tracker.noteRewrite(MEMORY_TASK);
  const stored = afterWrites(before, reports.flat(), written?.result);
  const recorded = write.steps.flatMap(({ change }): Change[] => {
    const key = refKey(change.object);
    return sameJson(own(stored.record.marks, key), own(write.content.record.marks, key))
      ? [{ ...change, outcome: "done" }]
      : [];
  });
  return { stored, recorded };
}

/** Gives each object that loses its mark a new resourceVersion, so that a late DELETE fails its precondition. */
async function fenceUnmarked({ client, snapshot }: Round, steps: readonly Step[]): Promise<void> {
  const annotations = { [ANNOTATION.fenced]: new Date(snapshot.now).toISOString() };
  for (const { change, unit, live } of steps) {
    if (change.action !== "unmark" || !live || unit.suspended) continue;
    // We write nothing of a listed workload but its count. A late sleep is undone with the count that stays stored.
    if (unit.workloads.has(keyOf(live))) continue;
    // A conflict means that it has a new version already. After any other failure, its mark must still be cleared.
    await client.patch(resourceOf(snapshot, live), live, { metadata: { annotations } }).catch(() => {});
  }
}
