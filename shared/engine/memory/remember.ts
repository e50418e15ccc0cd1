import {
  LAST_NEEDS,
  lastNeededBy,
  type Activity,
  type Asker,
  type InstanceMemory,
  type RememberedNeed,
} from "../../api/memory.ts";
import type { JudgedUnit } from "../drivers/driver.ts";
import { provisoOf, type Verdict } from "../judge/graph.ts";
import type { Mode } from "../judge/mode.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { pastSleeps } from "./sleeps.ts";
import { isLetGo } from "../sources/silent-askers.ts";
import { kept } from "../sources/source.ts";
import { BY_MODE, sampleAskers } from "../units/askers.ts";
import type { Recalled } from "../units/recall.ts";
import { isNeverRemoved } from "../../features/keep.ts";
import { isOurs } from "../../features/ownership.ts";
import { keyOf, refOf } from "../../kubernetes/objects/object.ts";
import { sameJson } from "../../util/json.ts";
import { isEvidence } from "../judge/holds.ts";
import { storedSleep } from "../../api/stored.ts";
import { isPutBack } from "../units/put-back.ts";
import type { Unit } from "../units/unit.ts";

/** What must now be remembered of a unit. */
export function remember(
  unit: Unit & Verdict,
  recalled: Recalled,
  snapshot: Snapshot,
  mode: Mode,
): Pick<JudgedUnit, "memory" | "overruled"> {
  const { before, isBlind, inherited, formerOwners, cause } = recalled;
  const { owner, demand } = unit;
  // The end of a sleep is seen only once, so even a pass that learns nothing else notes it.
  const sleeps = nonEmpty(pastSleeps(unit, before.sleeps, snapshot));
  const activity = activityOf(unit, snapshot) ?? before.activity;
  if (isBlind) return { memory: (sleeps ?? activity) ? { ...before, sleeps, activity } : before };

  const objects = unit.objects.filter(isOurs);
  const counting = sampleAskers(demand === "Needed" ? unit.askings : [], before.askers ?? [], snapshot.settings);
  const history = [before, ...inherited].find((memory) => lastNeededBy(memory).length > 0) ?? before;
  const needs = demand === "Needed" ? presentNeeds(unit, counting) : lastNeededBy(history);
  const endedAt = demand === "Unused" && needs.length > 0 ? new Date(snapshot.now).toISOString() : undefined;
  const isBesideOwner = unit.kind.cascades && (owner !== undefined || unit.unusedReason === "Deleted");
  const isOverruled = cause !== undefined && demand === "Unused" && isLetGo(unit, mode);
  const askers = isOverruled ? [] : [...counting, ...recalled.silent];
  const memory = {
    askers: nonEmpty(askers),
    enabledIn: isOverruled ? undefined : recalled.enabledIn,
    inheritedFrom: nonEmpty(formerOwners.toSorted()),
    // Who last needed it is stored only where the askers do not say the same.
    lastNeededBy: sameJson(needs, lastNeededBy({ askers })) ? undefined : needs,
    lastNeededAt: demand === "Needed" ? undefined : (history.lastNeededAt ?? endedAt),
    seen: isBesideOwner ? nonEmpty(objects.map(({ metadata }) => metadata.uid ?? "").toSorted()) : before.seen,
    workloads: nonEmpty([...unit.workloads]),
    callers: snapshot.callers.get(unit.key)?.remembered,
    sleeps,
    hasRun:
      (needs.length === 0 && (before.hasRun ?? (owner && objects.some((one) => !isNeverRemoved(one))))) || undefined,
    idleSince: idleSince(unit, before, snapshot, mode),
    follows: (unit.id.addOn && unit.spec.followCallers) || undefined,
    activity,
    announced: before.announced,
  };
  return { memory, ...(isOverruled && { overruled: kept(unit, "ConfigurationChanged", cause).hold }) };
}

function activityOf({ changes, wake, sleep }: Unit & Verdict, { now }: Snapshot): Activity | undefined {
  if (!changes) return undefined;
  const { wakingSince = new Date(now).toISOString() } = changes.activity;
  return { ...changes.activity, wakingSince: wake && sleep?.isAsleep ? wakingSince : undefined };
}

/** When an add-on became idle. It stays while it sleeps, so that it counts against latecomers. */
function idleSince(unit: Unit & Verdict, before: InstanceMemory, snapshot: Snapshot, mode: Mode): string | undefined {
  const { policy, demand, objects, holds } = unit;
  if (!policy || demand === "Needed" || unit.followsRest) return undefined;
  if (objects.length === 0 || demand === "Unknown") return before.idleSince;
  // A person has decided about this crowd.
  if (mode.isDecided(unit)) return undefined;

  if (holds.some(({ says }) => says === "unknown") || provisoOf(unit)) return before.idleSince;
  const isBack = objects.some((live) => isPutBack(storedSleep(snapshot, keyOf(live)), live));
  return isBack || holds.some(isEvidence) ? undefined : (before.idleSince ?? new Date(snapshot.now).toISOString());
}

function presentNeeds({ id, needs, owner }: Unit & Verdict, counting: Asker[]): RememberedNeed[] {
  if (counting.length > 0 || id.application) return lastNeededBy({ askers: counting });
  const inCluster = needs.flatMap(({ source, field: _field, ...need }) =>
    "kind" in source ? { source, ...need } : [],
  );
  if (inCluster.length > 0 || !owner) return inCluster.slice(0, LAST_NEEDS);
  return [{ source: refOf(owner.object), at: BY_MODE }];
}

function nonEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}
