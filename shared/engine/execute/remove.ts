import { ApiError, hasStatus } from "../../kubernetes/client/errors.ts";
import { keyOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import { groupBy } from "../../util/collections.ts";
import { digest } from "../../util/json.ts";
import { mapInParallel } from "../../util/parallel.ts";
import { isAdopted } from "../features/ownership.ts";
import { explain } from "../observe/explain.ts";
import type { Step } from "../plan/step.ts";
import { StaleJudgement } from "./journal.ts";
import { resourceOf, type Round } from "./round.ts";
import { copyOf, saveCopies } from "./stored.ts";

/** Whole instances are added to a batch until it has this many objects. */
const BATCH_OBJECTS = 100;
/** Once the look at demand is older than this, no further delete leaves on the strength of it. */
const MAX_KNOWLEDGE_AGE_MS = 10_000;

/** Rule 5: this is called only straight after an observation, and deletes one batch. */
export async function removeBatch(round: Round, steps: readonly Step[]): Promise<void> {
  const unsaved = steps.filter(({ live }) => live && isAdopted(live) && !isSaved(round, live));
  if (unsaved.length > 0) return saveAll(round, unsaved);

  const batch: Step[][] = [];
  for (const ofInstance of groupBy(steps, ({ instance }) => instance).values()) {
    if (batch.flat().length < BATCH_OBJECTS) batch.push(ofInstance);
  }
  await mapInParallel(batch, async (ofInstance) => {
    for (const step of ofInstance) if (!(await removeOne(round, step))) return;
  });
  return undefined;
}

/** False if the rest of the instance must be judged again first. */
async function removeOne({ client, journal, lease, snapshot }: Round, { change, live }: Step): Promise<boolean> {
  const isStale = (): boolean => client.now() - snapshot.now > MAX_KNOWLEDGE_AGE_MS;
  if (!live || isStale()) return false;
  let sent = false;
  const beforeSend = (): void => {
    lease.check();
    // A retry would come after a wait, in which demand may have returned.
    if (sent || isStale()) throw new StaleJudgement();
    sent = true;
  };
  const deleted = await journal.attempt(change, lease.signal, () =>
    client.delete(resourceOf(snapshot, live), live, beforeSend).catch((error: unknown) => {
      if (sent && !(error instanceof ApiError && error.status < 500)) lease.noteUnansweredDelete();
      throw error;
    }),
  );
  if (!deleted) {
    if (sent) journal.unconfirmed.set(keyOf(live), change);
    return !journal.isOpen(change);
  }
  journal.unconfirmed.delete(keyOf(live));
  if (deleted.result) snapshot.inventory.objects.set(keyOf(live), deleted.result);
  else snapshot.inventory.objects.delete(keyOf(live));
  journal.done.push({ ...change, outcome: deleted.result ? "pending" : "done" });
  return true;
}

function isSaved({ journal }: Round, live: KubeObject): boolean {
  return journal.saved.get(live.metadata.uid ?? "") === digest(copyOf(live));
}

async function saveAll({ client, journal, lease }: Round, steps: readonly Step[]): Promise<void> {
  for (const [feature, group] of groupBy(steps, ({ change }) => change.feature)) {
    const objects = group.flatMap(({ live }) => live ?? []);
    try {
      await saveCopies(client, feature, objects);
      for (const object of objects) journal.saved.set(object.metadata.uid ?? "", digest(copyOf(object)));
    } catch (error) {
      lease.signal.throwIfAborted();
      const cause = hasStatus(error, 409) ? "its ConfigMap changed meanwhile" : explain(error);
      for (const { change } of group) journal.fail(change, `it stays, as no copy of it could be stored: ${cause}`);
    }
  }
}
