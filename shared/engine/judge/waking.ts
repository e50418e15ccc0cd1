import { endOfDoubt } from "../../api/sleep.ts";
import { type Node, type Verdict, type Wake } from "./graph.ts";
import type { Traced } from "./holds.ts";
import { toSeconds } from "../../util/duration.ts";
import { describePossibleCallers } from "../../api/describe.ts";
import { advice, clipMessage, type Message } from "../../util/message.ts";

/** Rule 13, "what would hold a sleep ends it". So the order in which two objects arrive does not decide. */

export interface Clock {
  now: number;
  /** When this pass first read the cluster. */
  passBeganAt: number;
}

export type Waking = Pick<Verdict, "wake" | "doubtedSince">;

export function wakingOf(node: Node, traced: Traced, clock: Clock): Waking {
  const { demand, unknownBecause } = traced.reach.get(node.key) ?? {};
  if (!node.sleep) return {};
  if (demand === "Needed") return { wake: { reason: "Needed" } };
  const wake = wakeByFinding(node, traced) ?? wakeByDependent(node, traced) ?? wakeByNewcomer(node, traced);
  if (wake) return { wake };
  return demand === "Unknown" && !node.wakesAreSuspended && !node.sleepsThroughDoubt
    ? inDoubt({ ...node.sleep, gracePeriodMs: node.gracePeriodMs }, unknownBecause, clock)
    : {};
}

function wakeByFinding({ id, key, isRunning, sleep }: Node, { findings }: Traced): Wake | undefined {
  // Applications sleep all or none, and a pass may have been stopped half way.
  const isHalfAsleep = id.application && isRunning && sleep?.isAsleep;
  const { hold, wakes } =
    findings.get(key)?.find((one) => one.wakes ?? (isHalfAsleep && one.hold?.says === "used")) ?? {};
  return hold && { reason: hold.reason, cause: wakes ?? hold.message };
}

function wakeByDependent({ key }: Node, { graph, places }: Traced): Wake | undefined {
  const users = (places.get(key)?.after ?? []).flatMap((other) => graph.nodes.get(other) ?? []);
  const dependent = users.find(({ dependsOn }) => dependsOn.includes(key));
  return dependent && { reason: "DependentsRemain", cause: `${dependent.feature} depends on it, and runs` };
}

/** A possible caller that was there when it fell asleep has been ruled out. */
function wakeByNewcomer({ key, sleep, unusedReason }: Node, { graph }: Traced): Wake | undefined {
  const ruledOut = new Set(sleep?.ruledOut);
  for (const user of unusedReason === "Disabled" ? [] : graph.withRunningUsers([key])) {
    for (const { listed, fingerprints, isPartial } of graph.suspicionsOf(user)) {
      const arrived = isPartial ? -1 : fingerprints.findIndex((one) => !ruledOut.has(one));
      if (arrived < 0) continue;
      const newcomer = listed[arrived];
      const doubt = newcomer ? describePossibleCallers([newcomer]) : "its possible callers have changed";
      return { reason: "PossibleCallers", cause: user === key ? doubt : `${user} needs it, and ${doubt}` };
    }
  }
  return undefined;
}

/** A doubt ends a sleep once it has lasted. Even with no grace period, one pass's failed read has not. */
export function inDoubt(
  { doubtedSince: since, gracePeriodMs }: { doubtedSince?: string; gracePeriodMs: number },
  why: Message = "",
  { now, passBeganAt }: Clock,
): Waking {
  const doubtedSince = since ?? new Date(now).toISOString();
  const hasLasted = Date.parse(doubtedSince) < passBeganAt && now >= endOfDoubt(doubtedSince, gracePeriodMs);
  const cause = advice`it has been unknown since ${toSeconds(doubtedSince)} whether it is needed (${clipMessage(why, 300)})`;
  return { doubtedSince, wake: hasLasted ? { reason: "Unknown", cause } : undefined };
}
