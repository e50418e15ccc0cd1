import type { ServiceName } from "../../../shared/addresses/service-name.ts";
import { countOf, countToWakeWith, isCronJob } from "../../../shared/api/sleep.ts";
import { type Snapshot } from "../../../shared/engine/index.ts";
import { keyOf, refKey, refOf, type KubeObject, type ObjectRef } from "../../../shared/kubernetes/objects/object.ts";
import { EVENTS } from "../../../shared/kubernetes/objects/resources.ts";
import { sortedBy } from "../../../shared/util/collections.ts";
import { getIn, own } from "../../../shared/util/json.ts";
import { findWorkloads } from "./find-workloads.ts";
import { featureOf, isOurs } from "../../../shared/features/ownership.ts";
import type { Reader } from "../../../shared/reading/reader.ts";
import { parseUnitKey, policyOf } from "../../../shared/api/unit-id.ts";
import { storedSleep } from "../../../shared/api/stored.ts";
import { type WorkloadEntry } from "../../../shared/api/service-report.ts";
import { advice, type Message } from "../../../shared/util/message.ts";
import { messageIn } from "../../access/stored-message.ts";

/** What Housekeeper has done to one workload, and has to do with it. */
export interface Trail {
  workload: ObjectRef;
  /** `stopped` is at zero, and not known to be by our doing. */
  state: "running" | "asleep" | "stopped";
  /** The count that it has, or that it had when it was put to sleep. */
  replicas?: number;
  /** The feature that lists or owns it, or that put it to sleep. */
  feature?: string;
  /** Set if that is an add-on under a policy. */
  policy?: string;
  asleepSince?: string;
  /** The last sleep that has ended. */
  lastSleep?: { from: string; to: string };
  /** Why a policy that matches its namespace leaves it awake. */
  exemptBecause?: string;
  /** Our newest Event on it, while the server keeps that. */
  lastEvent?: { at: string; message: string };
  /** Why it is awake or asleep, where only its namespace's report could be read. */
  reported?: Message;
  /** Set if the record could not be read, so that only the Event can tell. */
  isUncertain?: boolean;
}

export async function trailsOf(
  reader: Reader,
  name: ServiceName,
  snapshot: Snapshot,
  reported: readonly WorkloadEntry[] = [],
): Promise<Trail[]> {
  const [workloads, events] = await Promise.all([
    findWorkloads(reader, name),
    reader.list({ type: EVENTS, namespace: name.namespace }, (event) =>
      getIn(event, ["source", "component"]) === "housekeeper" ? event : undefined,
    ),
  ]);
  return workloads.map((live) => {
    const trail = trailOf(live, events.items, snapshot);
    const entry = reported.find(({ kind, name: its }) => kind === live.kind && its === live.metadata.name);
    return entry && trail.isUncertain ? byReport(trail, entry) : trail;
  });
}

/** For a team, which may read its namespace's report and nothing else of ours. */
function byReport(trail: Trail, entry: WorkloadEntry): Trail {
  const { owner, state, replicas, asleepSince, sleepsAt } = entry;
  const isAsleep = trail.state !== "running" && state === "Asleep";
  // The last pass may have been before someone scaled it.
  const isOutdated = (trail.state === "running") === (state === "Asleep" || state === "Stopped");
  const reported = isOutdated ? undefined : advice`${messageIn(entry)}${sleepsAt ? `; it sleeps at ${sleepsAt}` : ""}`;
  const covered = { ...trail, isUncertain: undefined, feature: owner, policy: policyOf(parseUnitKey(owner)), reported };
  return isAsleep ? { ...covered, state: "asleep", replicas, asleepSince } : covered;
}

function trailOf(live: KubeObject, events: readonly KubeObject[], snapshot: Snapshot): Trail {
  const { declared, coverage, stored } = snapshot;
  const key = keyOf(live);
  const sleep = storedSleep(snapshot, key);
  const isAtZero = countOf(live) === 0;
  const isAsleep = countToWakeWith(sleep, live) !== undefined;
  const lister = declared.find(({ workloads }) => workloads.has(key))?.key;
  const feature = lister ?? (isOurs(live) ? featureOf(live) : isAsleep ? sleep?.feature : undefined);
  const past = own(stored.memory?.instances, feature ?? "")?.sleeps?.findLast(({ workload }) => workload === key);
  const event = sortedBy(
    events.filter((one) => getIn(one, ["involvedObject", "uid"]) === live.metadata.uid),
    ({ lastTimestamp, metadata }) => `${String(lastTimestamp)}${metadata.resourceVersion?.padStart(20)}`,
  ).at(-1);
  const exemptions = [...coverage.values()].flatMap((one) => one.exemptions);
  return {
    workload: refOf(live),
    state: isAsleep ? "asleep" : isAtZero ? "stopped" : "running",
    replicas: isAtZero ? sleep?.replicas : live.kind === "DaemonSet" || isCronJob(live) ? undefined : countOf(live),
    feature,
    policy: feature && policyOf(parseUnitKey(feature)),
    asleepSince: isAsleep ? sleep?.at : undefined,
    lastSleep: past && { from: past.from, to: past.to },
    exemptBecause: exemptions.find(({ workloads }) => workloads.some((ref) => refKey(ref) === key))?.message,
    lastEvent: event && { at: String(event.lastTimestamp), message: String(event.message) },
    isUncertain: stored.fault?.kind === "unusable" || stored.hasLostCounts || undefined,
  };
}
