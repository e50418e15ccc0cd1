import { isRecorded, type PassRecord } from "../../api/record.ts";
import { applyIfUnchanged } from "../../kubernetes/client/apply.ts";
import { groupBy } from "../../util/collections.ts";
import { mapInParallel } from "../../util/parallel.ts";
import type { Step } from "../plan/step.ts";
import { RECORD_TASK, type WriteResult } from "./results.ts";
import { resourceOf, type Round } from "./round.ts";

/** Dependencies go first, and instances of one depth side by side. A failure stops nothing else. */
export async function applyAll(round: Round, steps: readonly Step[], record: PassRecord): Promise<WriteResult[]> {
  const results: WriteResult[] = [];
  const byDepth = groupBy(steps, ({ instance }) => instance.dependsOn.length);
  for (const [, level] of [...byDepth].toSorted(([a], [b]) => a - b)) {
    await mapInParallel(groupBy(level, ({ instance }) => instance).values(), async (ofInstance) => {
      for (const step of ofInstance) {
        const result = await applyOne(round, step, record);
        if (result) results.push(result);
      }
    });
  }
  return results;
}

async function applyOne(
  round: Round,
  { change, manifest, live }: Step,
  record: PassRecord,
): Promise<WriteResult | undefined> {
  const { client, tracker, lease, snapshot } = round;
  if (!manifest) return undefined;
  if (!live && !isRecorded(record, manifest)) {
    if (tracker.hasFailed(RECORD_TASK)) tracker.fail(change, "its kind and namespace could not be recorded first");
    return undefined;
  }
  const applied = await tracker.attempt(change, lease.signal, () => {
    lease.check();
    return applyIfUnchanged(client, resourceOf(snapshot, manifest), manifest, live);
  });
  if (!applied) return undefined;
  if (applied.result.metadata.resourceVersion !== live?.metadata.resourceVersion) {
    return { change: { ...change, outcome: "done" }, object: applied.result };
  }
  tracker.noteUnchanged(change);
  return undefined;
}
