import { ANNOTATION } from "../../api/names.ts";
import { isRecorded, placeKeyOf } from "../../api/record.ts";
import { applyJudged } from "../../kubernetes/client/apply.ts";
import type { Client } from "../../kubernetes/client/client.ts";
import { keyOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import type { Resource } from "../../kubernetes/objects/resources.ts";
import { groupBy } from "../../util/json.ts";
import { mapInParallel } from "../../util/parallel.ts";
import type { World } from "../observe/snapshot.ts";
import type { Decision } from "../plan/decide.ts";
import { isPlanned, type Step } from "../plan/step.ts";
import type { Journal } from "./journal.ts";
import { writeRecord } from "./stored.ts";
import { RECORD_TASK } from "./work.ts";

/** The right to write, for as long as it lasts. */
export interface Authority {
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
  authority: Authority;
  world: World;
}

export function resourceOf({ live }: World, object: KubeObject): Resource {
  const place = live.places.get(placeKeyOf(object));
  if (place?.state !== "listed") throw new Error(`${placeKeyOf(object)} was not listed`);
  return place.resource;
}

export async function updateRecord(round: Round, { record, steps }: Decision): Promise<void> {
  const { client, journal, authority, world } = round;
  if (!record) return;
  if (authority.mustFence) await fenceReprieved(round, steps);
  const written = await journal.attempt(RECORD_TASK, authority.signal, () => writeRecord(client, world.stored, record));
  if (!written) return;
  journal.noteWritten(RECORD_TASK, record);
  world.stored = written.result;
  const marks = steps.filter((step) => isPlanned(step, "mark", "unmark"));
  journal.done.push(...marks.map(({ change }) => ({ ...change, outcome: "done" as const })));
}

/** A new resourceVersion fails the precondition of any delete that is still on its way. */
async function fenceReprieved({ client, authority, world }: Round, steps: readonly Step[]): Promise<void> {
  const annotations = { [ANNOTATION.fenced]: new Date(world.now).toISOString() };
  for (const { change, instance, live } of steps) {
    if (change.action !== "unmark" || !live || instance.suspended) continue;
    // A conflict means that it has a new version already. No failure is worth leaving its mark in the record.
    await client
      .patch(resourceOf(world, live), live, { metadata: { annotations } })
      .catch(() => authority.signal.throwIfAborted());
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

async function applyOne({ client, journal, authority, world }: Round, { change, manifest, live }: Step): Promise<void> {
  if (!manifest) return;
  if (!live && !isRecorded(world.stored.record, manifest)) {
    if (journal.failureOf(RECORD_TASK)) journal.fail(change, "its kind and namespace could not be recorded first");
    return;
  }
  const applied = await journal.attempt(change, authority.signal, () => {
    authority.check();
    return applyJudged(client, resourceOf(world, manifest), manifest, live);
  });
  if (!applied) return;
  world.live.objects.set(keyOf(manifest), applied.result);
  if (applied.result.metadata.resourceVersion === live?.metadata.resourceVersion) journal.settle(change);
  else journal.done.push({ ...change, outcome: "done" });
}
