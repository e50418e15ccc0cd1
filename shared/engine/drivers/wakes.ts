import type { Notice, Problem, Warning } from "../../api/report.ts";
import { countOf, countToWakeWith, describeWake, scaleStep, type Sleep } from "../../api/sleep.ts";
import { refKey, refOfKey } from "../../kubernetes/objects/object.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { changeOf, type JudgedUnit, type Step } from "./driver.ts";
import { inDoubt, type Waking } from "../judge/waking.ts";
import { indexBy } from "../../util/collections.ts";
import { parseDuration } from "../../util/duration.ts";
import { storedSleep, whyUnstorable } from "../../api/stored.ts";
import { advice } from "../../util/message.ts";

/** How one stored sleep stands. */
export interface StoredSleep extends Waking {
  /** The unit that has the workload, or else the one that put it to sleep. */
  unit: JudgedUnit;
  isListed: boolean;
}

/** By the key of each workload. One that no unit has any more is given back. */
export function storedSleepsIn(units: readonly JudgedUnit[], snapshot: Snapshot): Map<string, StoredSleep> {
  const { stored, coverage, featuresUnread, pruneBlockedReason, settings } = snapshot;
  const byKey = new Map(units.map((unit) => [unit.key, unit]));
  const claimants = indexBy(units, ({ workloads }) => workloads);
  const exemptions = indexBy(
    [...coverage.values()].flatMap((one) => one.exemptions),
    ({ workloads }) => workloads.map(refKey),
  );
  const ofUnlisted = (key: string, { doubtedSince }: Sleep, unit: JudgedUnit): Waking => {
    // A feature that cannot be read may well list it still.
    const doubt = unit.faulty ?? (featuresUnread && !unit.policy ? pruneBlockedReason : undefined);
    const gracePeriodMs = unit.owner ? unit.gracePeriodMs : (parseDuration(settings.gracePeriod) ?? 0);
    if (doubt) return unit.wakesAreSuspended ? {} : inDoubt({ doubtedSince, gracePeriodMs }, doubt, snapshot);
    const cause =
      exemptions.get(key)?.[0]?.message ?? `no ${unit.policy ? "policy covers" : "feature lists"} it any more`;
    return { wake: { reason: unit.owner ? "Dropped" : "Orphaned", cause } };
  };
  return new Map(
    Object.entries(stored.memory?.sleeping ?? {}).flatMap(([key, sleep]): [string, StoredSleep][] => {
      const all = claimants.get(key) ?? [];
      const listed = all.find(({ demand }) => demand === "Needed") ?? all.at(-1);
      const unit = listed ?? byKey.get(sleep.feature);
      if (!unit) return [];
      const { wake, doubtedSince } = listed ?? ofUnlisted(key, sleep, unit);
      return [[key, { unit, isListed: listed !== undefined, wake, doubtedSince }]];
    }),
  );
}

/** Wakes each workload whose sleep must end. It reports what cannot be woken. */
export function planWakes(
  units: readonly JudgedUnit[],
  sleeps: ReadonlyMap<string, StoredSleep>,
  snapshot: Snapshot,
): { steps: Step[]; problems: Problem[]; warnings: Warning[] } {
  const notices = units.flatMap((unit) =>
    [...unit.workloads].flatMap((key) => {
      const notice = cannotWake(unit, key, snapshot);
      // Under a policy, or in a deleted namespace, a workload is its own team's affair.
      const isOurs =
        notice?.reason !== "CountRecovered" && !unit.policy && !snapshot.goneNamespaces.has(refOfKey(key).namespace);
      return notice ? { notice, isProblem: unit.demand === "Needed" && isOurs } : [];
    }),
  );
  return {
    steps: [...sleeps].flatMap(([key, sleep]) => wakeStep(key, sleep, snapshot)),
    problems: notices.flatMap(({ notice: { reason, ...notice }, isProblem }) =>
      isProblem && reason !== "CountRecovered" ? { ...notice, reason } : [],
    ),
    warnings: notices.flatMap(({ notice, isProblem }) => (isProblem ? [] : notice)),
  };
}

function wakeStep(key: string, { unit, wake }: StoredSleep, snapshot: Snapshot): Step[] {
  const live = snapshot.workloads.get(key);
  const replicas = live && countToWakeWith(storedSleep(snapshot, key), live);
  if (!wake || !live || !replicas) return [];
  if (unit.wakesAreSuspended) return [{ unit, change: changeOf(unit, live, "skip", "Suspended") }];
  const message = advice`${wake.cause ? advice`${wake.cause}, so ` : ""}${describeWake(live, replicas)}`;
  return [{ unit, live, replicas, change: changeOf(unit, live, "wake", wake.reason, { message }) }];
}

function cannotWake(
  { id, feature, policy, demand }: JudgedUnit,
  key: string,
  snapshot: Snapshot,
): Notice<"WorkloadMissing" | "ScaledToZero" | "CountRecovered"> | undefined {
  const workload = refOfKey(key);
  const [live, sleep] = [snapshot.workloads.get(key), storedSleep(snapshot, key)];
  const about = (): Pick<Problem, "subject" | "feature"> => ({ subject: workload, feature });
  // A preview of files has no cluster, and so no workloads.
  if (live === null && snapshot.installation && !policy) {
    const message = snapshot.goneNamespaces.has(workload.namespace)
      ? `${feature} lists it under scaleToZero, and its namespace has been deleted`
      : demand === "Needed"
        ? "it is needed and does not exist; install it again, or correct scaleToZero"
        : `${feature} lists it under scaleToZero, and it does not exist`;
    return { ...about(), reason: "WorkloadMissing", message };
  }
  if (!live || countOf(live) > 0) return undefined;
  if (sleep?.uid === "" && !whyUnstorable(snapshot.stored, workload.namespace)) {
    const message = `its namespace's ServiceReport has lost its count, so the spare copy's count of ${sleep.replicas} is used`;
    return { ...about(), reason: "CountRecovered", message };
  }
  // An application that someone else has stopped is no fault.
  if (countToWakeWith(sleep, live) || demand !== "Needed" || id.application) return undefined;
  const state = "it is needed and at 0 replicas, and Housekeeper has no record of putting it to sleep";
  return { ...about(), reason: "ScaledToZero", message: advice`${state}; ${scaleStep(workload, 1)} wakes it` };
}
