import { ANNOTATION } from "../../api/names.ts";
import { isRecorded, scopeKeyOf } from "../../api/record.ts";
import { applyIfUnchanged } from "../../kubernetes/client/apply.ts";
import type { Client } from "../../kubernetes/client/client.ts";
import { keyOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import type { Resource } from "../../kubernetes/objects/resources.ts";
import { groupBy } from "../../util/collections.ts";
import { mapInParallel } from "../../util/parallel.ts";
import type { Snapshot } from "../observe/snapshot.ts";
import type { Decision } from "../plan/decide.ts";
import { isPlanned, type Step } from "../plan/step.ts";
import type { Journal } from "./journal.ts";
import { writeRecord } from "./stored.ts";
import { RECORD_TASK } from "./work.ts";

/** The right to write, for as long as it lasts. */
export interface LeaseGuard {
  /** Aborts when the pass must stop, or the Lease is lost. */
  signal: AbortSignal;
  /** Throws, and aborts the signal, if the Lease may have passed to another. */
  check(): void;
  /** A delete may still be on its way: one that got no answer, or one of a holder that froze. */
  readonly mustFence: boolean;
  noteUnansweredDelete(): void;
}

/** The writes that follow one observation. They update `world`, so that statuses can follow with no new look. */
export interface Round {
  client: Client;
  journal: Journal;
  lease: LeaseGuard;
  snapshot: Snapshot;
}

export function resourceOf({ inventory }: Snapshot, object: KubeObject): Resource {
  const scope = inventory.scopes.get(scopeKeyOf(object));
  if (scope?.state !== "listed") throw new Error(`${scopeKeyOf(object)} was not listed`);
  return scope.resource;
}

export async function updateRecord(round: Round, { record, steps }: Decision): Promise<void> {
  const { client, journal, lease, snapshot } = round;
  if (!record) return;
  if (lease.mustFence) await fenceReprieved(round, steps);
  const written = await journal.attempt(RECORD_TASK, lease.signal, () => writeRecord(client, snapshot.stored, record));
  if (!written) return;
  journal.noteWritten(RECORD_TASK, record);
  snapshot.stored = written.result;
  const marks = steps.filter((step) => isPlanned(step, "mark", "unmark"));
  journal.done.push(...marks.map(({ change }) => ({ ...change, outcome: "done" as const })));
}

/** A new resourceVersion fails the precondition of any delete that is still on its way. */
async function fenceReprieved({ client, lease, snapshot }: Round, steps: readonly Step[]): Promise<void> {
  const annotations = { [ANNOTATION.fenced]: new Date(snapshot.now).toISOString() };
  for (const { change, instance, live } of steps) {
    if (change.action !== "unmark" || !live || instance.suspended) continue;
    // A conflict means that it has a new version already. No failure is worth leaving its mark in the record.
    await client
      .patch(resourceOf(snapshot, live), live, { metadata: { annotations } })
      .catch(() => lease.signal.throwIfAborted());
  }
}

/** Dependencies go first, and instances of one depth side by side. A failure stops nothing else. */
export async function applyAll(round: Round, steps: readonly Step[]): Promise<void> {
  const byDepth = groupBy(steps, ({ instance }) => instance.dependsOn.length);
  for (const [, level] of [...byDepth].toSorted(([a], [b]) => a - b)) {
    await mapInParallel([...groupBy(level, ({ instance }) => instance).values()], async (ofInstance) => {
      for (const step of ofInstance) await applyOne(round, step);
    });
  }
}

async function applyOne({ client, journal, lease, snapshot }: Round, { change, manifest, live }: Step): Promise<void> {
  if (!manifest) return;
  if (!live && !isRecorded(snapshot.stored.record, manifest)) {
    if (journal.failureOf(RECORD_TASK)) journal.fail(change, "its kind and namespace could not be recorded first");
    return;
  }
  const applied = await journal.attempt(change, lease.signal, () => {
    lease.check();
    return applyIfUnchanged(client, resourceOf(snapshot, manifest), manifest, live);
  });
  if (!applied) return;
  snapshot.inventory.objects.set(keyOf(manifest), applied.result);
  if (applied.result.metadata.resourceVersion === live?.metadata.resourceVersion) journal.settle(change);
  else journal.done.push({ ...change, outcome: "done" });
}
