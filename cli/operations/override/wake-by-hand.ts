import type { ServiceName } from "../../../shared/addresses/service-name.ts";
import type { Report } from "../../../shared/api/report.ts";
import { countOf, countToWakeWith, scaleStep, sleeperOfKey } from "../../../shared/api/sleep.ts";
import type { Client } from "../../../shared/kubernetes/client/client.ts";
import { describeObject, keyOf, refOf, refOfKey } from "../../../shared/kubernetes/objects/object.ts";
import { InputError } from "../../../shared/util/errors.ts";
import { UsageError } from "../../process/exit.ts";
import { own } from "../../../shared/util/json.ts";
import { ChangeSet } from "../../access/change-set.ts";
import { exclusively, followedBy, type CommandOptions } from "../../access/exclusively.ts";
import { wakeAll } from "./wake.ts";
import { findWorkloads } from "../inspect/find-workloads.ts";
import { type RecordContent } from "../../../shared/api/record.ts";
import { ClusterReader } from "../../../shared/reading/cluster-reader.ts";
import { observeConfiguration } from "../../../shared/reading/configuration.ts";
import { groupBy } from "../../../shared/util/collections.ts";
import { SLEEPS_PER_WORKLOAD } from "../../../shared/api/memory.ts";
import { storedSleep, type StoredRecord } from "../../../shared/api/stored.ts";
import { writeStored } from "../../access/write-stored.ts";
import { FOLLOWS, mayRunPasses, wakeAsTeam } from "../team/wake.ts";
import { isFailure, narrowedTo } from "../../../shared/api/health.ts";
import { namespaceOfUnit, parseUnitKey } from "../../../shared/api/unit-id.ts";
import { runPass } from "../../../shared/engine/index.ts";
import { NAMESPACES } from "../../../shared/kubernetes/objects/resources.ts";
import type { Reader } from "../../../shared/reading/reader.ts";
import { advice } from "../../../shared/util/message.ts";

/** Gives a workload, and the others of its feature, their counts back. Their grace period begins again with the next pass. */
export function wakeByHand(base: Client, name: ServiceName, options: CommandOptions): Promise<Report> {
  return wakeChosen(base, name.namespace, options, async (reader, stored, changeSet) =>
    (await findWorkloads(reader, name)).flatMap((live) => {
      const sleep = storedSleep({ stored }, keyOf(live));
      if (countToWakeWith(sleep, live)) return sleep?.feature ?? [];
      if (countOf(live) > 0) changeSet.note(`${describeObject(live)} is awake already.`);
      else
        changeSet.refuse(
          live,
          advice`Housekeeper did not put it to sleep; ${scaleStep(refOf(live), sleep?.replicas ?? 1)} starts it`,
        );
      return own(stored.record.marks, keyOf(live))?.instance ?? [];
    }),
  );
}

/** Wakes all that we have put to sleep there. Its applications then count as changed just now. */
export async function wakeNamespace(base: Client, namespace: string, options: CommandOptions): Promise<Report> {
  const client = base.with({ signal: options.signal });
  if (!(await mayRunPasses(client))) return wakeAsTeam(client, namespace, options);
  if (!(await client.get(NAMESPACES, { name: namespace }))) throw new UsageError(`there is no namespace ${namespace}`);
  return wakeChosen(base, namespace, options, async (_reader, { memory, record }, changeSet) => {
    const isHere = ([key]: [string, unknown]): boolean => refOfKey(key).namespace === namespace;
    const units = [
      ...Object.entries(memory?.sleeping ?? {})
        .filter(isHere)
        .flatMap(([, sleep]) => (sleep.replicas ? sleep.feature : [])),
      ...Object.keys(memory?.instances ?? {}).filter((key) => parseUnitKey(key).application?.namespace === namespace),
    ];
    if (units.length === 0) changeSet.note(`Housekeeper has put nothing to sleep in ${namespace}.`);
    const marks = Object.entries(record.marks)
      .filter(isHere)
      .filter(([key]) => sleeperOfKey(key));
    return units.length > 0 ? [...units, ...marks.map(([, { instance }]) => instance)] : [];
  });
}

/** `choose` gives the keys of the units. Applications wake in order, so those are left to a pass. */
async function wakeChosen(
  base: Client,
  namespace: string,
  options: CommandOptions,
  choose: (reader: Reader, stored: StoredRecord, changeSet: ChangeSet) => Promise<string[]>,
): Promise<Report> {
  let whole: string[] = [];
  const first = await exclusively(base, options, async (client) => {
    const reader = new ClusterReader(client);
    const { stored } = await observeConfiguration(reader);
    if (stored.fault?.kind === "unusable")
      throw new InputError(advice`the record has the counts, and ${stored.fault.message}`);

    const changeSet = new ChangeSet(options.dryRun === true);
    const units = [...new Set(await choose(reader, stored, changeSet))];
    if (units.length === 0) return changeSet.report;
    const isInOrder = !options.dryRun && !stored.fault;
    whole = units.filter((key) => isInOrder && own(stored.memory?.instances, key)?.activity);
    const features = units.filter((key) => !whole.includes(key));
    const awake = await wakeAll(client, stored, changeSet, {
      features,
      holder: options.holder,
      because: "a person asked for it",
    });
    const marked = Object.entries(stored.record.marks).flatMap(([key, { instance }]) =>
      features.includes(instance) ? key : [],
    );
    if (isInOrder)
      await writeStored(client, stored, afterWakingByHand(stored, { awake, marked, changed: whole }, client.now()));
    if (!changeSet.failed && whole.length === 0)
      changeSet.note("If nothing needs it, it sleeps again after a new grace period.");
    return changeSet.report;
  });
  if (whole.length === 0) return first;

  const { report } = await runPass(base, { ...options, whenBusy: "wait" });
  const part = narrowedTo(report, (key) => namespaceOfUnit(parseUnitKey(key)) === namespace, isFailure);
  const isWaiting = part.changes.some(({ reason }) => reason === "AwaitingStores");
  return { ...followedBy(first, part), notes: isWaiting ? [FOLLOWS] : undefined };
}

/** What must be stored once a person has woken these workloads: no count, no mark, and no fight with another tool. */
export function afterWakingByHand(
  { record, memory }: RecordContent,
  { awake, marked, changed }: Record<"awake" | "marked" | "changed", readonly string[]>,
  now: number,
): RecordContent {
  // One that could not be woken keeps its count, though it may still have its mark.
  const keys = new Set([...awake, ...marked.filter((key) => !own(memory?.sleeping, key)?.replicas)]);
  const without = <T>(entries: Record<string, T> = {}): Record<string, T> =>
    Object.fromEntries(Object.entries(entries).filter(([key]) => !keys.has(key)));
  const marks = without(record.marks);
  if (!memory) return { record: { ...record, marks } };

  const [instances, at] = [{ ...memory.instances }, new Date(now).toISOString()];
  for (const workload of keys) {
    const sleep = own(memory.sleeping, workload);
    const id = sleep?.feature ?? own(record.marks, workload)?.instance ?? "";
    const before = own(instances, id);
    if (!before) continue;
    const ended = sleep?.replicas ? [{ workload, from: sleep.at, to: at }] : [];
    const byWorkload = groupBy([...(before.sleeps ?? []), ...ended], (one) => one.workload);
    const sleeps = [...byWorkload.values()].flatMap((its) => its.slice(-SLEEPS_PER_WORKLOAD));
    // As the last to need it, a person gets the whole grace period, and not the few minutes of a resting caller.
    const need = before.follows && {
      lastNeededBy: [{ source: refOfKey(workload), at: "woken by hand" }],
      lastNeededAt: at,
    };
    instances[id] = { ...before, ...need, idleSince: undefined, sleeps: sleeps.length > 0 ? sleeps : undefined };
  }
  for (const id of changed) {
    const before = own(instances, id);
    if (before?.activity) instances[id] = { ...before, activity: { ...before.activity, changedAt: at } };
  }
  return { record: { ...record, marks }, memory: { ...memory, instances, sleeping: without(memory.sleeping) } };
}
