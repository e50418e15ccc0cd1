import { SLEEPS_PER_WORKLOAD, type InstanceMemory } from "../../api/memory.ts";
import { countOf } from "../../api/sleep.ts";
import { own } from "../../util/json.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import type { Unit } from "../units/unit.ts";

/** The sleeps that have ended, with any that this pass finds over. They explain a gap in its traffic, and `why` shows the last. */
export function pastSleeps(
  { workloads: listed }: Unit,
  before: InstanceMemory["sleeps"] = [],
  { stored, workloads, now }: Snapshot,
): NonNullable<InstanceMemory["sleeps"]> {
  return [...listed].flatMap((workload) => {
    const known = before.filter((one) => one.workload === workload);
    const [sleep, live] = [own(stored.memory?.sleeping ?? {}, workload), workloads.get(workload)];
    const hasEnded = sleep?.replicas && live && countOf(live) > 0 && live.metadata.generation !== sleep.generation;
    if (!hasEnded || known.some(({ from }) => from === sleep.at)) return known;
    return [...known, { workload, from: sleep.at, to: new Date(now).toISOString() }].slice(-SLEEPS_PER_WORKLOAD);
  });
}
