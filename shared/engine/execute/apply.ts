import { inTurn, resourceOf, type Round } from "./round.ts";
import type { Step } from "../drivers/driver.ts";
import { isRecorded, type PassRecord } from "../../api/record.ts";
import { RECORD_TASK, scaledResult, taskKey, taskOf, type WriteResult } from "./results.ts";
import { groupBy, mapInParallel } from "../../util/collections.ts";
import { ANNOTATION } from "../../api/names.ts";
import { applyIfUnchanged } from "../../kubernetes/client/apply.ts";
import { withoutDefinitions } from "../../reading/inventory.ts";
import { setCount } from "../../writing/scale.ts";

/** Dependencies go first, and instances of one depth side by side. A failure stops only what relies on it. */
export async function applyAll(round: Round, steps: readonly Step[], record: PassRecord): Promise<WriteResult[]> {
  const results: WriteResult[] = [];
  const done = new Set<Step>();
  const isInPlace = (step: Step): boolean => done.has(step) || round.tracker.unchanged.has(taskKey(step.change));
  // Applications follow their stores. Per-definition instances come last, because their number is up to the tenants.
  const byDepth = groupBy(steps, ({ unit: { id, dependsOn } }) =>
    id.instance ? Number.MAX_VALUE : id.application ? Number.MAX_SAFE_INTEGER : dependsOn.length,
  );
  for (const [, level] of [...byDepth].toSorted(([a], [b]) => a - b)) {
    const byUnit = await mapInParallel(inTurn(level, round.snapshot), async (ofUnit) => {
      const written: WriteResult[] = [];
      for (const step of ofUnit) {
        const result =
          (step.after ?? []).every(isInPlace) &&
          (await (step.replicas ? wakeOne(round, step) : applyOne(round, step, record)));
        if (!result) continue;
        done.add(step);
        written.push(result);
      }
      return written;
    });
    results.push(...byUnit.flat());
  }
  return results;
}

async function wakeOne(
  { client, tracker, lease }: Round,
  { change, live, replicas }: Step,
): Promise<WriteResult | undefined> {
  if (!live || !replicas) return undefined;
  const woken = await tracker.attempt(change, lease.signal, () => {
    lease.check();
    return setCount(client, live, replicas);
  });
  return woken && scaledResult(change, live, replicas);
}

async function applyOne(round: Round, step: Step, record: PassRecord): Promise<WriteResult | undefined> {
  const { client, tracker, lease, snapshot } = round;
  const { change, manifest, live } = step;
  if (!manifest) return undefined;
  if (!live && !isRecorded(record, manifest)) {
    if (tracker.hasFailed(RECORD_TASK)) tracker.fail(change, "its kind and namespace could not be recorded first");
    return undefined;
  }
  if (tracker.noteContent(change, manifest.metadata.annotations?.[ANNOTATION.manifestHash] ?? ""))
    tracker.noteRewrite(change);
  const applied = await tracker.attempt(taskOf(step), lease.signal, () => {
    lease.check();
    return applyIfUnchanged(client, resourceOf(snapshot, manifest), manifest, live);
  });
  if (!applied) return undefined;
  if (applied.result.metadata.resourceVersion !== live?.metadata.resourceVersion) {
    return { change: { ...change, outcome: "done" }, object: withoutDefinitions(applied.result) };
  }
  tracker.noteUnchanged(change);
  return undefined;
}
