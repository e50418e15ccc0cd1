import { type StoredRecord } from "../../api/record.ts";
import { digest } from "../../util/json.ts";
import { ANNOTATION } from "../../api/names.ts";
import type { Step } from "../drivers/driver.ts";
import { resourceOf, type Round } from "./round.ts";
import { MEMORY_TASK, RECORD_TASK } from "./results.ts";
import { keyOf } from "../../kubernetes/objects/object.ts";
import { writeRecord } from "../../writing/record.ts";

export interface RecordWrite {
  content: Pick<StoredRecord, "record" | "memory">;
  /** The marks and unmarks that it holds. */
  steps: Step[];
  /** Set if only the memory changes. */
  isRefresh: boolean;
}

/** Undefined if the record could not be written. */
export async function updateRecord(
  round: Round,
  { content, steps, isRefresh }: RecordWrite,
): Promise<StoredRecord | undefined> {
  const { client, tracker, lease, snapshot } = round;
  if (lease.mustFence) await fenceUnmarked(round, steps);
  const written = await tracker.attempt(RECORD_TASK, lease.signal, () => writeRecord(client, snapshot.stored, content));
  // The times in it differ with each attempt, so it counts as new content only once it has been written.
  if (written) tracker.noteContent(RECORD_TASK, digest(content));
  if (written && isRefresh) tracker.noteRewrite(MEMORY_TASK);
  return written?.result;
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
