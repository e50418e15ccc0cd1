import type { ObjectRef } from "../kubernetes/objects/object.ts";
import type { Footprint } from "./footprint.ts";
import type { Message } from "../util/message.ts";

/** An add-on in a policy's namespaces that the policy leaves awake, whoever calls it. */
export interface Exemption {
  workloads: ObjectRef[];
  reason: "Kept" | "Protected" | "ClaimedTwice" | "TooManyInstances";
  message: string;
  /** Set if these are all the applications of a namespace. */
  areApplications?: boolean;
}

export interface PolicyCounts {
  namespaces: number;
  /** Those that someone else has scaled to zero count only here. */
  addOns: number;
  asleep: number;
  used: number;
  /** Idle, and still running: its grace period is not over, or its sleep is next. */
  waiting: number;
  held: number;
  /** With `applications`: the same counts, of namespaces. */
  applications?: StateCounts;
}

export type StateCounts = Pick<PolicyCounts, "asleep" | "used" | "waiting" | "held">;

export interface PolicyHold {
  reason: string;
  count: number;
  /** The first few, as `NAMESPACE/NAME`. */
  examples: string[];
  /** What holds the first of them. */
  message?: Message;
}

export interface PolicyReport extends PolicyCounts {
  /** `SleepPolicy/<name>`. */
  name: string;
  ready: boolean;
  /** The reason and message of the `Ready` condition. */
  state: string;
  message: Message;
  holds: PolicyHold[];
  exemptions: Exemption[];
  saving: Footprint;
}

export function describeCounts({ asleep, used, waiting, held }: StateCounts): string {
  return `${asleep} asleep, ${used} used, ${waiting} waiting and ${held} held`;
}
