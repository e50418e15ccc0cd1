import { CONFIG_MAPS } from "../kubernetes/objects/resources.ts";
import { writeStatuses } from "./execute/announce.ts";
import { removeBatch } from "./execute/remove.ts";
import { applyAll, updateRecord, type Round } from "./execute/round.ts";
import { changesObjects, expiryTask, RECORD_TASK, workFor, type Work } from "./execute/work.ts";
import { decide, type Decision } from "./plan/decide.ts";
import type { PlanOptions } from "./plan/step.ts";

/** Does what one observation allows. Whatever must wait for another look is left for the next round. */
export async function runRound(round: Round, decision: Decision, work: Work, options: PlanOptions): Promise<void> {
  const { client, journal, lease, snapshot } = round;
  lease.check();
  if (work.record) await updateRecord(round, decision);
  await applyAll(round, work.applies);

  if (journal.failureOf(RECORD_TASK)) {
    for (const { change } of work.deletes) journal.fail(change, "it stays, as the record could not be written");
  } else if (!work.record && work.applies.length === 0) {
    // Rule 5: no write of ours stands between the look at demand and the deletes.
    await removeBatch(round, work.deletes);
  }

  for (const configMap of work.expiredCopies) {
    await journal.attempt(expiryTask(configMap), lease.signal, () => client.delete(CONFIG_MAPS, configMap));
  }

  const after = changesObjects(work) ? workFor(decide(snapshot, options), options, journal) : work;
  await writeStatuses(round, after.statuses);
}
