import type { RecordContent } from "../../../shared/api/record-schema.ts";
import { groupBy } from "../../../shared/util/collections.ts";
import { own } from "../../../shared/util/json.ts";
import { SLEEPS_PER_WORKLOAD } from "../../../shared/api/memory.ts";

/** What must be stored once a person has woken these workloads: no count, no mark, and no fight with another tool. */
export function afterWakingByHand(
  { record, memory }: RecordContent,
  keys: readonly string[],
  now: number,
): RecordContent {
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
