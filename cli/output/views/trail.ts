import { VIEWER_ROLE } from "../../../shared/api/names.ts";
import type { Report } from "../../../shared/api/report.ts";
import { isCronJob, scaleStep } from "../../../shared/api/sleep.ts";
import { describeRef } from "../../../shared/kubernetes/objects/object.ts";
import { toSeconds } from "../../../shared/util/duration.ts";
import { nextStep } from "../../../shared/util/shell.ts";
import { counted } from "../../../shared/util/text.ts";
import type { Trail } from "../../operations/inspect/trail.ts";
import { type Cell, commandCell, linesBlock, type View } from "../view.ts";
import { noticeBlocks } from "./notices.ts";
import { changeRows } from "./report.ts";
import { neededCondition } from "../../../shared/api/needed-condition.ts";
import { advice, type Message } from "../../../shared/util/message.ts";

/** An Event ends with a command that knows nothing of this reader's cluster. `waysBack` gives one that does, unless only the Event knows the count. */
const WAY_BACK = / To (undo that|wake the whole namespace)\b.*/;

export function trailView(report: Report & { workloads: Trail[] }, now: number): View {
  const blocks = report.workloads.flatMap((trail) => {
    const feature = report.features.find(({ name }) => name === trail.feature);
    const changes = report.changes.filter(({ object }) => describeRef(object) === describeRef(trail.workload));
    const demand = feature
      ? [advice`It is ${feature.demand}: ${neededCondition(feature).message}.`]
      : trail.reported
        ? [advice`By the last pass: ${trail.reported}.`]
        : [];
    return [
      linesBlock([stateOf(trail), ...standingOf(trail), ...demand, ...historyOf(trail)]),
      { kind: "table" as const, rows: changeRows(changes, true, now, feature) },
      linesBlock(waysBack(trail)),
    ];
  });
  return { title: "Housekeeper", blocks: [...blocks, ...noticeBlocks(report)] };
}

function stateOf(trail: Trail): string {
  const { workload, state, replicas, asleepSince = "", isUncertain } = trail;
  const name = describeRef(workload);
  if (state === "running") return `${name} is awake${replicas ? `, with ${counted(replicas, "replica")}` : ""}.`;
  if (state === "stopped" && isCronJob(workload)) return `${name} is suspended, and not by Housekeeper.`;
  if (state === "asleep")
    return `${name} is asleep. Housekeeper ${isCronJob(workload) ? "suspended it" : `scaled it from ${replicas} to 0`} at ${toSeconds(asleepSince)}, for ${ownerOf(trail)}.`;
  if (replicas) return `${name} is at 0 replicas. It was replaced while it slept with a count of ${replicas}.`;
  return `${name} is at 0 replicas${isUncertain ? "" : ", and Housekeeper has no record of putting it to sleep"}.`;
}

function ownerOf({ feature, policy }: Trail): string {
  return policy ?? `the feature ${feature}`;
}

function standingOf(trail: Trail): Message[] {
  const { state, feature, exemptBecause, isUncertain } = trail;
  if (isUncertain)
    return [
      `Its namespace's ServiceReport does not list it, and Housekeeper's record could not be read. A viewer needs the ClusterRole ${VIEWER_ROLE} for that.`,
    ];
  if (exemptBecause) return [`A policy matches its namespace, and leaves it alone: ${exemptBecause}.`];
  if (!feature)
    return [
      advice`No feature or policy covers it, so Housekeeper does not scale it. ${nextStep("housekeeper", "scan")} says whether it is an idle add-on.`,
    ];
  return state === "asleep" ? [] : [`It is under ${ownerOf(trail)}.`];
}

function historyOf({ lastSleep, lastEvent, isUncertain }: Trail): string[] {
  const told = isUncertain ? lastEvent?.message : lastEvent?.message.replace(WAY_BACK, "");
  return [
    ...(lastSleep ? [`An earlier sleep lasted from ${toSeconds(lastSleep.from)} to ${toSeconds(lastSleep.to)}.`] : []),
    ...(lastEvent ? [`Its last Event, at ${lastEvent.at}: ${told}`] : []),
  ];
}

function waysBack({ workload, state, replicas }: Trail): (string | Cell)[] {
  if (state === "running" || !replicas) return [];
  const scale = commandCell(scaleStep(workload, replicas));
  if (state === "stopped") return ["To give it that count:", scale];
  const wake = commandCell(nextStep("housekeeper", "wake", `${workload.namespace}/${workload.name}`));
  return ["It wakes by itself when it is needed, or may be. To wake it now, run either of these:", wake, scale];
}
