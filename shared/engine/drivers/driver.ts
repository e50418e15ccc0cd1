import type { ChangeReason } from "../../api/report.ts";
import type { JudgedUnit } from "./judged-unit.ts";
import { changeOf, type Step } from "./step.ts";
import type { Unit } from "../units/unit.ts";
import { whyNeverSleeps, whyProtected } from "../../features/keep.ts";
import { isOurs } from "../../features/ownership.ts";
import { keyOf, type KubeObject } from "../../kubernetes/objects/object.ts";

/** How an object is stopped. Ours are deleted, and a workload that someone else installed is scaled to zero. */
export interface Driver {
  /** Why it never stops this object. */
  whyNever(live: KubeObject): string | undefined;
  down(unit: JudgedUnit, live: KubeObject, reason: ChangeReason, message?: string): Step;
}

const MANIFESTS: Driver = {
  whyNever: whyProtected,
  down: (unit, live, reason, message) => ({ unit, live, change: changeOf(unit, live, "delete", reason, { message }) }),
};

const SCALE: Driver = {
  whyNever: whyNeverSleeps,
  down(unit, live, reason, message) {
    return { unit, live, replicas: 0, change: changeOf(unit, live, "sleep", reason, { message }) };
  },
};

/** Undefined for a namesake of a declared object, which nothing of ours touches. */
export function driverOf({ workloads }: Unit, live: KubeObject): Driver | undefined {
  if (workloads.has(keyOf(live))) return SCALE;
  return isOurs(live) ? MANIFESTS : undefined;
}
