import { type Change, type ChangeReason, type Subject } from "../../api/report.ts";
import { type WorkloadEntry } from "../../api/service-report.ts";
import { countOf, countToWakeWith, isCronJob } from "../../api/sleep.ts";
import { storedSleep } from "../../api/stored.ts";
import type { JudgedUnit } from "../drivers/driver.ts";
import type { Decision } from "../plan/decide.ts";
import { keyOf, refKey, refOf, type KubeObject, type ObjectRef } from "../../kubernetes/objects/object.ts";
import { getOrInsert } from "../../util/collections.ts";
import { toSeconds } from "../../util/duration.ts";
import { clip } from "../../util/text.ts";
import { describeCronJobs, describeNeed, describePossibleCallers, describeUnchanged } from "../../api/describe.ts";
import { sleepTimeOf } from "./workloads.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { isUnchanged } from "../units/activity.ts";
import { ownerOf } from "../units/unit.ts";
import { bare, clipMessage } from "../../util/message.ts";
import { storedMessage } from "../../api/stored-message.ts";

/** What a team is told of its workloads. No message names an object of another namespace. */

/** These holds' messages are about the workload itself, or its own namespace. */
const ABOUT_ITSELF = new Set<ChangeReason>([
  "HoldsData",
  "Kept",
  "Protected",
  "PutBack",
  "ScaledByKeda",
  "CannotStoreCount",
  "StillRunning",
]);

const HELD_BECAUSE: Partial<Record<ChangeReason, string>> = {
  Unknown: "something could not be read, so it may be needed",
  Suspended: "an operator has suspended all changes to it",
  PossibleCallers: "something in another namespace may be calling it",
  RecentTraffic: "Prometheus shows recent use",
  TrafficUnknown: "its traffic is not known",
  ConfigurationChanged: "what needed it stopped counting through no change of its own",
  DependentsRemain: "something that needs it still runs",
  TooManyRemovals: "too many are due to sleep at once, so an operator must decide",
  AwaitingPermit: "it waits for the fleet's permit",
};

/** By namespace. */
export function workloadEntries({ units, steps, snapshot }: Decision): Map<string, WorkloadEntry[]> {
  const entries = new Map<string, WorkloadEntry[]>();
  const add = (
    { namespace, kind, name }: ObjectRef,
    owner: string,
    rest: Omit<WorkloadEntry, "kind" | "name" | "owner">,
  ): void => void getOrInsert(entries, namespace, () => []).push({ kind, name, owner, ...rest });
  const changes = new Map(
    steps.flatMap(({ change }) =>
      change.sleeps || change.action === "sleep" ? [[refKey(change.object), change]] : [],
    ),
  );
  for (const unit of units) {
    for (const key of unit.workloads) {
      const live = snapshot.workloads.get(key);
      if (live) add(refOf(live), ownerOf(unit), stateOf(live, unit, changes.get(key), snapshot));
    }
  }
  for (const [policy, { exemptions }] of snapshot.coverage)
    for (const { workloads, message } of exemptions)
      for (const ref of workloads) add(ref, policy, { state: "Held", message });
  return entries;
}

function whyUnused({ unusedReason, changes, followsRest }: JudgedUnit): string {
  if (changes) return describeUnchanged(changes.activity.changedAt);
  if (unusedReason === "Disabled") return "an operator has disabled its feature";
  return followsRest ? "its callers are at rest" : "nothing that runs needs it";
}

function stateOf(
  live: KubeObject,
  unit: JudgedUnit,
  change: Change | undefined,
  snapshot: Snapshot,
): Omit<WorkloadEntry, "kind" | "name" | "owner"> {
  const isHere = ({ source }: { source: Subject }): boolean =>
    "kind" in source && source.namespace === live.metadata.namespace;
  const sleep = storedSleep(snapshot, keyOf(live));
  const unused = whyUnused(unit);
  const replicas = countToWakeWith(sleep, live);
  if (sleep && replicas) {
    const waking = change?.reason === "AwaitingStores" ? bare(change.message) : undefined;
    const message = waking ?? (unit.wake ? "it is to be woken, and has not been yet" : unused);
    return { state: "Asleep", message, replicas, asleepSince: toSeconds(sleep.at) };
  }
  if (countOf(live) === 0)
    return {
      state: "Stopped",
      message: `someone else ${isCronJob(live) ? "suspended it" : "scaled it to zero"}, so it is theirs to wake`,
    };
  const cronJobs = snapshot.callers.get(unit.key)?.following?.cronJobs;
  if (cronJobs?.every((source) => isHere({ source })) && !unit.id.application)
    return { state: unit.demand === "Needed" ? "Needed" : "Held", message: describeCronJobs(cronJobs) };
  if (unit.changes && unit.demand === "Needed" && !isUnchanged(unit, snapshot.now)) {
    const message = `its namespace was changed at ${toSeconds(unit.changes.activity.changedAt)}`;
    return { state: "Needed", message, sleepsAt: sleepTimeOf(unit, undefined, snapshot) };
  }
  if (unit.demand === "Needed") {
    const need = unit.needs.find(isHere);
    const elsewhere = unit.needs.length > 0 ? "something outside this namespace needs it" : "its feature is enabled";
    return { state: "Needed", message: need ? clip(`${describeNeed(need)} needs it`) : elsewhere };
  }
  if (change?.action !== "keep" || change.removeAt)
    return { state: "Waiting", message: unused, sleepsAt: change?.removeAt && toSeconds(change.removeAt) };
  const { reason, message = reason } = change;
  const isOwn = ABOUT_ITSELF.has(reason) && !unit.holds.some((hold) => hold.reason === reason && hold.through);
  const near = reason === "PossibleCallers" && describePossibleCallers(unit.suspicion.listed.filter(isHere));
  return {
    state: "Held",
    ...storedMessage(clipMessage(isOwn ? message : near || (HELD_BECAUSE[reason] ?? `it is held as ${reason}`), 600)),
  };
}
