import { ChangeSet } from "../../access/change-set.ts";
import { exclusively, type CommandOptions } from "../../access/exclusively.ts";
import { retryOnConflict } from "../../access/retry-on-conflict.ts";
import { writeStored } from "../../access/write-stored.ts";
import { chartPodsIn } from "../catalog/own-manifests.ts";
import { afterWakingByHand } from "../override/wake-by-hand.ts";
import { wakeAll } from "../override/wake.ts";
import type { Report } from "../../../shared/api/report.ts";
import { countOf } from "../../../shared/api/sleep.ts";
import { Client } from "../../../shared/kubernetes/client/client.ts";
import type { KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { DEPLOYMENTS } from "../../../shared/kubernetes/objects/resources.ts";
import { ClusterReader } from "../../../shared/reading/cluster-reader.ts";
import { observeConfiguration } from "../../../shared/reading/configuration.ts";
import { mapInParallel } from "../../../shared/util/collections.ts";
import { InputError } from "../../../shared/util/errors.ts";
import { advice } from "../../../shared/util/message.ts";

/**
 * What the chart's last Job does, while its rights are still there. The pods are stopped first, or they would put things
 * to sleep again. If anything stays asleep they are started again, and the failure stops the uninstall.
 */
export async function giveBack(base: Client, options: CommandOptions): Promise<Report> {
  const client = base.with({ signal: options.signal });
  const pods = options.dryRun ? [] : await chartPodsIn(client);
  const scale = (counts: (found: KubeObject) => number): Promise<unknown> =>
    mapInParallel(pods, (found) =>
      retryOnConflict(base, DEPLOYMENTS, found, (live) =>
        base.scale(DEPLOYMENTS, live, counts(found)).then(() => true),
      ),
    );
  await scale(() => 0);
  let report: Report | undefined;
  try {
    report = await exclusively(base, { ...options, servesRequeue: false }, (locked) => wakeEverything(locked, options));
    return report;
  } finally {
    // An attempt that was killed has left the count at zero.
    if (report?.problems.length !== 0) await scale((found) => Math.max(1, countOf(found)));
  }
}

async function wakeEverything(client: Client, { dryRun = false, holder }: CommandOptions): Promise<Report> {
  const changeSet = new ChangeSet(dryRun);
  const { stored } = await observeConfiguration(new ClusterReader(client));
  const unread = stored.fault?.kind === "unusable" ? stored.fault.message : stored.reportsUnread;
  if (unread) throw new InputError(advice`the counts of the sleeping workloads cannot be read: ${unread}`);
  const awake = await wakeAll(client, stored, changeSet, { holder, because: "Housekeeper is being uninstalled" });
  // With no mark and a new start, nothing is due should a pod that is on its way out make one more pass.
  const marked = Object.keys(stored.record.marks);
  const changed = Object.keys(stored.memory?.instances ?? {});
  if (!dryRun && !stored.fault && stored.configMap)
    await writeStored(client, stored, afterWakingByHand(stored, { awake, marked, changed }, client.now()));
  changeSet.note("The services that features installed keep running.");
  return changeSet.report;
}
