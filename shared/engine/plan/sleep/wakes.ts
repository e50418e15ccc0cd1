import type { Notice, Problem, Warning } from "../../../api/report.ts";
import { countOf, countToWakeWith, objectOfWorkload, scaleCommand, type Workload } from "../../../api/sleep.ts";
import { refOf } from "../../../kubernetes/objects/object.ts";
import type { Snapshot } from "../../observe/snapshot.ts";
import type { Instance } from "../../render/instance.ts";
import { changeOf, type Step } from "../step.ts";
import { storedSleep } from "./sleeps.ts";
import type { SleepStandings, Standing } from "./endings.ts";

/** Wakes each workload whose sleep must end. It reports what cannot be woken. */
export function planWakes(
  instances: readonly Instance[],
  standings: SleepStandings,
  snapshot: Snapshot,
): { steps: Step[]; problems: Problem[]; warnings: Warning[] } {
  const all = instances.flatMap((instance) =>
    [...instance.workloads].map(([key, workload]) => ({ instance, key, workload })),
  );
  const notices = all.flatMap(({ instance, key, workload }) => {
    const notice = cannotWake(instance, workload, key, snapshot);
    // Under a policy, or in a deleted namespace, a workload is its own team's affair.
    const isOurs = !instance.group && !snapshot.goneNamespaces.has(workload.namespace);
    return notice ? { notice, isProblem: instance.demand === "Needed" && isOurs } : [];
  });
  return {
    steps: [...standings.all].flatMap(([key, standing]) => wake(key, standing, snapshot)),
    problems: notices.flatMap(({ notice, isProblem }) => (isProblem ? notice : [])),
    warnings: notices.flatMap(({ notice, isProblem }) => (isProblem ? [] : notice)),
  };
}

function wake(key: string, { instance, ending }: Standing, snapshot: Snapshot): Step[] {
  const live = snapshot.workloads.get(key);
  const replicas = live && countToWakeWith(storedSleep(snapshot, key), live);
  if (!ending || !live || !replicas) return [];
  if (instance.wakesAreSuspended) return [{ instance, change: changeOf(instance, live, "skip", "Suspended") }];
  const message = `${ending.cause ? `${ending.cause}, so ` : ""}it gets back its count of ${replicas}`;
  return [{ instance, live, replicas, change: changeOf(instance, live, "wake", ending.reason, { message }) }];
}

function cannotWake(
  { feature, group, demand }: Instance,
  workload: Workload,
  key: string,
  snapshot: Snapshot,
): Notice<"WorkloadMissing" | "ScaledToZero"> | undefined {
  const [live, sleep] = [snapshot.workloads.get(key), storedSleep(snapshot, key)];
  const about = (): Pick<Problem, "subject" | "feature"> => ({ subject: refOf(objectOfWorkload(workload)), feature });
  // A preview of files has no cluster, and so no workloads.
  if (live === null && snapshot.installation && !group) {
    const message = snapshot.goneNamespaces.has(workload.namespace)
      ? `${feature} lists it under scaleToZero, and its namespace has been deleted`
      : demand === "Needed"
        ? "it is needed and does not exist; install it again, or correct scaleToZero"
        : `${feature} lists it under scaleToZero, and it does not exist`;
    return { ...about(), reason: "WorkloadMissing", message };
  }
  if (!live || countOf(live) > 0 || countToWakeWith(sleep, live)) return undefined;
  const wasReplaced = sleep?.replicas !== undefined;
  if (!wasReplaced && demand !== "Needed") return undefined;
  const state = wasReplaced
    ? `it was replaced while it slept with a count of ${sleep.replicas}, and Housekeeper does not wake the new one`
    : "it is needed and at 0 replicas, and Housekeeper has no record of putting it to sleep";
  const message = `${state}; \`${scaleCommand(workload, sleep?.replicas ?? 1)}\` wakes it`;
  return { ...about(), reason: "ScaledToZero", message };
}
