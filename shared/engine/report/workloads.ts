import type { Snapshot } from "../snapshot/snapshot.ts";
import { describeObject, type KubeObject } from "../../kubernetes/objects/object.ts";
import { countOf, countToWakeWith } from "../../api/sleep.ts";
import type { FeatureReport } from "../../api/report.ts";
import { clip } from "../../util/text.ts";
import { storedSleep } from "../../api/stored.ts";
import { unchangedFrom } from "../../api/memory.ts";
import type { JudgedUnit } from "../drivers/driver.ts";
import { isUnchanged } from "../units/activity.ts";
import { gracePeriodOf } from "../units/waiting.ts";
import { toSeconds } from "../../util/duration.ts";
import type { Unit } from "../units/unit.ts";

/** A feature's listed workloads that exist, each with its stored count if we put it to sleep. */
export function listedWorkloads(
  units: readonly Unit[],
  snapshot: Snapshot,
): { live: KubeObject; asleepFrom?: number }[] {
  return units
    .flatMap(({ workloads }) => [...workloads])
    .flatMap((key) => {
      const live = snapshot.workloads.get(key);
      return live ? { live, asleepFrom: countToWakeWith(storedSleep(snapshot, key), live) } : [];
    });
}

/** The state of a feature that is not needed, if a workload of its is at zero. */
export function restingState(
  units: readonly Unit[],
  snapshot: Snapshot,
): Pick<FeatureReport, "state" | "message"> | undefined {
  const workloads = listedWorkloads(units, snapshot);
  const asleep = workloads.filter(({ asleepFrom }) => asleepFrom).map(({ live }) => describeObject(live));
  if (asleep.length > 0)
    return { state: "Asleep", message: clip(`scaled to zero until it is needed: ${asleep.join(", ")}`, 1000) };
  const stopped = workloads.find(({ live }) => countOf(live) === 0);
  return (
    stopped && {
      state: "ScaledToZero",
      message: `${describeObject(stopped.live)} is at 0 replicas, and Housekeeper will not wake it`,
    }
  );
}

/** When applications go to sleep if nobody changes them. Undefined if more than time stands in the way. */
export function sleepTimeOf(unit: JudgedUnit, removeAt: string | undefined, snapshot: Snapshot): string | undefined {
  const { changes, demand, needs, findings } = unit;
  if (!changes || demand !== "Needed") return removeAt && toSeconds(removeAt);
  if (needs.length > 1 || isUnchanged(unit, snapshot.now) || findings.some(({ hold }) => hold?.says === "kept"))
    return undefined;
  const firstSleep = Date.parse(changes.activity.coveredAt) + gracePeriodOf(unit, snapshot);
  return toSeconds(new Date(Math.max(unchangedFrom(changes.activity), firstSleep)).toISOString());
}
