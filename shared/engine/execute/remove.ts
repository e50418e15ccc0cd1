import { setTimeout as sleep } from "node:timers/promises";
import { inTurn, resourceOf, type Round } from "./round.ts";
import type { Step } from "../drivers/driver.ts";
import { reportTask, scaledResult, taskOf, type WriteResult } from "./results.ts";
import { isAdopted } from "../../features/ownership.ts";
import { groupBy, mapInParallel } from "../../util/collections.ts";
import { MAX_READ_AGE_MS, type Snapshot } from "../snapshot/snapshot.ts";
import { isCountStored } from "../memory/sleeps.ts";
import { describeObject, keyOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import { StaleSnapshotError } from "./write-tracker.ts";
import { ApiError, isConflict } from "../../kubernetes/client/errors.ts";
import { metadataOnly } from "../../kubernetes/client/client.ts";
import { digest } from "../../util/json.ts";
import { copyOf, saveCopies } from "./saved-copies.ts";
import { explain } from "../../reading/explain.ts";
import { storedSleep } from "../../api/stored.ts";
import { setCount } from "../../writing/scale.ts";

/** Whole instances are added to a batch until it has this many objects. */
const BATCH_OBJECTS = 100;
const POLL_MS = 100;

/** Deletes one batch, or puts it to sleep. It must be called straight after an observation, so that demand is fresh. */
export async function removeBatch(round: Round, steps: readonly Step[]): Promise<WriteResult[]> {
  const unsaved = steps.filter(
    ({ live, change }) => change.action === "delete" && live && isAdopted(live) && !isSaved(round, live),
  );
  if (unsaved.length > 0) {
    await saveAll(round, unsaved);
    return [];
  }

  const byInstance = await mapInParallel(nextBatch(steps, round.snapshot), async (ofInstance) => {
    const results: WriteResult[] = [];
    const gone = new Set<Step>();
    if (!(await wouldAllSleep(round, ofInstance))) return results;
    for (const step of ofInstance) {
      if (!(step.after ?? []).every((earlier) => gone.has(earlier))) continue;
      const result = await removeOne(round, step);
      if (result?.change.outcome === "done") gone.add(step);
      if (result) results.push(result);
      // After a conflict, the rest of the instance must be planned again.
      else if (!round.tracker.hasFailed(step.change)) break;
    }
    return results;
  });
  return byInstance.flat();
}

/** Applications sleep all or none. So the server is first asked whether a webhook or a missing right would stop one. */
async function wouldAllSleep({ client, tracker, lease }: Round, steps: readonly Step[]): Promise<boolean> {
  for (const { unit, change, live } of steps) {
    if (!unit.id.application || !live || steps.length === 1) return true;
    if (await tracker.attempt(change, lease.signal, () => setCount(client, live, 0, { dryRun: true }))) continue;
    for (const other of tracker.hasFailed(change) ? steps.filter((step) => step.live !== live) : [])
      tracker.fail(other.change, `it stays awake, since ${describeObject(live)} cannot sleep`);
    return false;
  }
  return true;
}

/** The steps of the instances that go next. */
export function nextBatch(steps: readonly Step[], snapshot: Snapshot): Step[][] {
  let objects = 0;
  return inTurn(steps, snapshot).filter(({ length }) => (objects += length) - length < BATCH_OBJECTS);
}

async function removeOne({ client, tracker, lease, snapshot }: Round, step: Step): Promise<WriteResult | undefined> {
  const { change, live } = step;
  const isStale = (): boolean => client.now() - snapshot.readAt > MAX_READ_AGE_MS;
  if (!live || isStale()) return undefined;
  const sleeps = change.action === "sleep";
  if (sleeps && !isCountStored(storedSleep(snapshot, keyOf(live)), live)) {
    if (tracker.hasFailed(reportTask(change.object.namespace)))
      tracker.fail(change, "it stays awake, as its count could not be stored", "ReportNotWritten");
    return undefined;
  }
  let sent = false;
  const beforeSend = (): void => {
    lease.check();
    // A retry would come after a wait, in which demand may have returned.
    if (sent || isStale()) throw new StaleSnapshotError();
    sent = true;
  };
  const send = (): Promise<KubeObject | undefined> =>
    sleeps
      ? setCount(client, live, 0, { beforeSend }).then(() => undefined)
      : client.delete(resourceOf(snapshot, live), live, beforeSend);
  const deleted = await tracker.attempt(taskOf(step), lease.signal, () =>
    send().catch((error: unknown) => {
      if (sent && !(error instanceof ApiError && error.status < 500)) lease.noteUnansweredDelete();
      throw error;
    }),
  );
  if (!deleted) {
    if (sent) tracker.unconfirmedDeletes.set(keyOf(live), change);
    return undefined;
  }
  tracker.unconfirmedDeletes.delete(keyOf(live));
  if (sleeps) return scaledResult(change, live, 0);
  return { change: { ...change, outcome: deleted.result ? "pending" : "done" }, object: deleted.result };
}

/** Waits until one of these terminating objects is gone. False if none is by the deadline. */
export async function untilOneIsGone(
  { client, lease, snapshot }: Round,
  objects: readonly KubeObject[],
  deadline: number,
): Promise<boolean> {
  const isGone = (object: KubeObject): Promise<boolean> =>
    client.get(resourceOf(snapshot, object), object.metadata, metadataOnly("PartialObjectMetadata")).then(
      (live) => live?.metadata.uid !== object.metadata.uid,
      () => false,
    );
  while (performance.now() < deadline) {
    await sleep(POLL_MS, undefined, { signal: lease.signal });
    if ((await mapInParallel(objects, isGone)).includes(true)) return true;
  }
  return false;
}

function isSaved({ tracker }: Round, live: KubeObject): boolean {
  return tracker.savedCopies.get(live.metadata.uid ?? "") === digest(copyOf(live));
}

async function saveAll({ client, tracker, lease }: Round, steps: readonly Step[]): Promise<void> {
  for (const [feature, group] of groupBy(steps, ({ change }) => change.feature)) {
    const objects = group.flatMap(({ live }) => live ?? []);
    try {
      await saveCopies(client, feature, objects);
      for (const object of objects) tracker.savedCopies.set(object.metadata.uid ?? "", digest(copyOf(object)));
    } catch (error) {
      if (lease.signal.aborted) return;
      const cause = isConflict(error) ? "its ConfigMap changed meanwhile" : explain(error);
      for (const { change } of group) tracker.fail(change, `it stays, as no copy of it could be stored: ${cause}`);
    }
  }
}
