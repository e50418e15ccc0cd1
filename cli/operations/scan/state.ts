import { NO_SUSPICION, type Suspicion } from "../../../shared/add-ons/suspects.ts";
import { countOf } from "../../../shared/api/sleep.ts";
import type { Traffic } from "../../../shared/api/traffic.ts";
import type { Hold, JudgedAddOn } from "../../../shared/engine/index.ts";
import type { Message } from "../../../shared/util/message.ts";

/** A verdict, in the words of `scan`. */

export type AddOnState = "idle" | "used" | "unknown" | "asleep";

export function stateOf(addOn: JudgedAddOn): AddOnState {
  const { demand, findings, holds } = addOn;
  const own = findings.flatMap(({ hold }) => hold ?? []);
  if (demand === "Needed" || [...own, ...holds].some((hold) => hold.says === "used" && !isKeda(hold))) return "used";
  if (isAtZero(addOn)) return "asleep";
  return demand === "Unknown" || holds.some(isDoubt) ? "unknown" : "idle";
}

export function isDoubt(hold: Hold): boolean {
  return hold.says === "unknown" || hold.says === "suspected" || (isKeda(hold) && hold.through !== undefined);
}

/** It says who scales the add-on, and nothing of its use. */
export function isKeda({ reason }: Hold): boolean {
  return reason === "ScaledByKeda";
}

export function isAtZero({ workloads }: JudgedAddOn): boolean {
  return workloads.every((workload) => workload.kind !== "DaemonSet" && countOf(workload) === 0);
}

/** Set if a Prometheus was named. */
export function trafficOf({ findings }: JudgedAddOn): Traffic | undefined {
  return findings.find(({ traffic }) => traffic)?.traffic;
}

/** Quiet traffic rules out possible callers, and after use there is no need for one. */
export function isMeasured(addOn: JudgedAddOn): boolean {
  return (trafficOf(addOn)?.state ?? "unknown") !== "unknown";
}

export function openSuspicionOf(addOn: JudgedAddOn): Suspicion {
  const isRuledOut = addOn.findings.some(({ rulesOut }) => rulesOut?.includes("mayCall"));
  return isRuledOut || isMeasured(addOn) ? NO_SUSPICION : addOn.suspicion;
}

/** Why a sleep would lose data. */
export function lossOf({ findings }: JudgedAddOn): Message | undefined {
  return findings.find(({ hold, wakes }) => hold?.reason === "HoldsData" && !wakes)?.hold?.message;
}
