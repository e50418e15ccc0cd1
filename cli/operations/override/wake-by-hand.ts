import type { ServiceName } from "../../../shared/addresses/service-name.ts";
import type { Report } from "../../../shared/api/report.ts";
import { countOf, countToWakeWith, scaleCommand } from "../../../shared/api/sleep.ts";
import type { Client } from "../../../shared/kubernetes/client/client.ts";
import { describeObject, keyOf, refOf } from "../../../shared/kubernetes/objects/object.ts";
import { InputError } from "../../../shared/util/errors.ts";
import { own } from "../../../shared/util/json.ts";
import { ChangeSet } from "../../access/change-set.ts";
import { exclusively, type CommandOptions } from "../../access/exclusively.ts";
import { wakeAll } from "./wake.ts";
import { findWorkloads } from "../inspect/find-workloads.ts";
import { type RecordContent } from "../../../shared/api/record.ts";
import { ClusterReader } from "../../../shared/reading/cluster-reader.ts";
import { observeConfiguration } from "../../../shared/reading/configuration.ts";
import { groupBy } from "../../../shared/util/collections.ts";
import { SLEEPS_PER_WORKLOAD } from "../../../shared/api/memory.ts";
import { storedSleep } from "../../../shared/api/stored.ts";
import { writeStored } from "../../access/write-stored.ts";

/** Gives a workload, and the others of its feature, their counts back. Their grace period begins again with the next pass. */
export function wakeByHand(base: Client, name: ServiceName, options: CommandOptions): Promise<Report> {
  return exclusively(base, options, async (client) => {
    const reader = new ClusterReader(client);
    const [workloads, { stored }] = await Promise.all([findWorkloads(reader, name), observeConfiguration(reader)]);
    if (stored.fault?.kind === "unusable")
      throw new InputError(`the record has the counts, and ${stored.fault.message}`);
    const changeSet = new ChangeSet(options.dryRun === true);

    const features = workloads.flatMap((live) => {
      const sleep = storedSleep({ stored }, keyOf(live));
      if (countToWakeWith(sleep, live)) return sleep?.feature ?? [];
      if (countOf(live) > 0) changeSet.note(`${describeObject(live)} is awake already.`);
      else
        changeSet.refuse(
          live,
          `Housekeeper did not put it to sleep; \`${scaleCommand(refOf(live), sleep?.replicas ?? 1)}\` starts it`,
        );
      return own(stored.record.marks, keyOf(live))?.instance ?? [];
    });
    if (features.length === 0) return changeSet.report;

    const awake = await wakeAll(client, stored, changeSet, {
      features,
      holder: options.holder,
      because: "a person asked for it",
    });
    const marked = Object.entries(stored.record.marks).flatMap(([key, { instance }]) =>
      features.includes(instance) ? key : [],
    );
    if (!options.dryRun && !stored.fault)
      await writeStored(client, stored, afterWakingByHand(stored, [...awake, ...marked], client.now()));
    if (!changeSet.failed) changeSet.note("If nothing needs it, it sleeps again after a new grace period.");
    return changeSet.report;
  });
}

/** What must be stored once a person has woken these workloads: no count, no mark, and no fight with another tool. */
function afterWakingByHand({ record, memory }: RecordContent, keys: readonly string[], now: number): RecordContent {
  const without = <T>(entries: Record<string, T> = {}): Record<string, T> =>
    Object.fromEntries(Object.entries(entries).filter(([key]) => !keys.includes(key)));
  const marks = without(record.marks);
  if (!memory) return { record: { ...record, marks } };

  const instances = { ...memory.instances };
  for (const workload of keys) {
    const sleep = own(memory.sleeping, workload);
    const id = sleep?.feature ?? own(record.marks, workload)?.instance ?? "";
    const before = own(instances, id);
    if (!before) continue;
    const ended = sleep?.replicas ? [{ workload, from: sleep.at, to: new Date(now).toISOString() }] : [];
    const byWorkload = groupBy([...(before.sleeps ?? []), ...ended], (one) => one.workload);
    const sleeps = [...byWorkload.values()].flatMap((its) => its.slice(-SLEEPS_PER_WORKLOAD));
    instances[id] = { ...before, idleSince: undefined, sleeps: sleeps.length > 0 ? sleeps : undefined };
  }
  return { record: { ...record, marks }, memory: { ...memory, instances, sleeping: without(memory.sleeping) } };
}
