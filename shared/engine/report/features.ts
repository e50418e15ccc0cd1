import { NEEDS_LISTED, type FeatureReport, type Need, type Problem } from "../../api/report.ts";
import type { Decision } from "../plan/decide.ts";
import { getOrInsert, groupBy, uniqueBy } from "../../util/collections.ts";
import { listedWorkloads, sleepTimeOf } from "./workloads.ts";
import { asObject, type JsonObject } from "../../util/json.ts";
import { manifestToCreate } from "../../features/desired.ts";
import { costOf, footprintOf } from "../../features/footprint.ts";
import { isNeverRemoved } from "../../features/keep.ts";
import { lastNeededBy } from "../../api/memory.ts";
import type { Feature } from "../../features/feature.ts";
import { formatPath } from "../../util/field-path.ts";
import { hasCatalogGracePeriod } from "../../features/catalog-rules.ts";
import type { JudgedUnit } from "../drivers/driver.ts";
import { isOurOwnSlip } from "../judge/holds.ts";
import { readinessOf, withLacks } from "./readiness.ts";
import { withCount } from "../../api/sleep.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { toSeconds } from "../../util/duration.ts";
import { isReported } from "../units/unit.ts";
import { describeSubject } from "../../api/describe.ts";
import { clipMessage } from "../../util/message.ts";

/** The statuses and the summary of one decision share these, unless a write has failed. */
const unfailed = new WeakMap<Decision, FeatureReport[]>();

/** `problems` are the decision's, and those met in carrying it out. */
export function featureReports(decision: Decision, problems: readonly Problem[]): FeatureReport[] {
  if (problems.length > decision.problems.length) return reportsOn(decision, problems);
  return getOrInsert(unfailed, decision, () => reportsOn(decision, problems));
}

function reportsOn(decision: Decision, problems: readonly Problem[]): FeatureReport[] {
  const units = groupBy(decision.units, ({ feature }) => feature);
  const stepsOf = groupBy(decision.steps, ({ change }) => change.feature);
  const problemsOf = groupBy(problems, ({ feature }) => feature);

  return decision.units.filter(isReported).map((unit): FeatureReport => {
    const { key, owner, policy, demand, needs, needCount, unknownBecause } = unit;
    const own = units.get(key) ?? [];
    const ownChanges = (stepsOf.get(key) ?? []).map(({ change }) => change);
    const standing = readinessOf(own, stepsOf.get(key) ?? [], problemsOf.get(key) ?? [], decision.snapshot);
    const lacks = demand === "Needed" ? decision.snapshot.lacking.get(key) : undefined;
    const { ready, state, message } = withLacks(standing, lacks);
    const removeAt = ownChanges.find((change) => change.removeAt && demand === "Unused")?.removeAt;
    const overrides = policy ? [] : overridesOf(owner);
    const possibleCallers = unit.suspicion.listed;
    return {
      name: key,
      ...(policy && { policy }),
      demand,
      ...listedNeeds(needs, needCount),
      mode: owner.spec.mode ?? "Auto",
      ...(owner.spec.enabledUntil && { enabledUntil: owner.spec.enabledUntil }),
      suspended: own.some(({ suspended }) => suspended),
      ready,
      state,
      message,
      ...(unknownBecause === undefined ? {} : { unknownBecause: clipMessage(unknownBecause) }),
      ...(demand === "Unused" && historyOf(own)),
      ...(demand === "Unused" && possibleCallers.length > 0 && { possibleCallers }),
      ...followingOf(unit, removeAt, decision.snapshot),
      ...(removeAt ? { removeAt } : {}),
      ...(overrides.length > 0 ? { overrides } : {}),
      ...(demand === "Unused" && savingAndCost(own, decision)),
    };
  });
}

/** Each asker gets a place in the list before any gets a second. */
function listedNeeds(
  needs: readonly Need[],
  count: number,
): Pick<FeatureReport, "neededByCount" | "askerCount" | "neededBy"> {
  const firsts = uniqueBy(needs, ({ source }) => describeSubject(source));
  const chosen = new Set(
    [...new Set([...firsts.slice(0, NEEDS_LISTED), ...needs.slice(0, 2 * NEEDS_LISTED)])].slice(0, NEEDS_LISTED),
  );
  return {
    neededByCount: count,
    ...(firsts.length < count && { askerCount: firsts.length }),
    neededBy: needs.filter((need) => chosen.has(need)),
  };
}

function followingOf(
  unit: JudgedUnit,
  removeAt: string | undefined,
  snapshot: Snapshot,
): Pick<FeatureReport, "keptByCronJobs" | "callersAreAtRest" | "applications"> {
  const { id, key, changes, followsRest, demand } = unit;
  if (id.application && changes) {
    const { namespace } = id.application;
    const sleepsAt = sleepTimeOf(unit, removeAt, snapshot);
    return { applications: { namespace, changedAt: toSeconds(changes.activity.changedAt), sleepsAt } };
  }
  const keptByCronJobs = snapshot.callers.get(key)?.following?.cronJobs?.slice(0, NEEDS_LISTED);
  const areAtRest = followsRest && demand === "Unused" && unit.suspicion.count === 0;
  return { ...(keptByCronJobs && { keptByCronJobs }), ...(areAtRest && { callersAreAtRest: true }) };
}

function savingAndCost(units: readonly JudgedUnit[], { snapshot }: Decision): Pick<FeatureReport, "saving" | "cost"> {
  const objects = units.flatMap((unit) => unit.objects);
  const asleep = listedWorkloads(units, snapshot).flatMap(({ live, asleepFrom }) =>
    asleepFrom ? withCount(live, asleepFrom) : [],
  );
  // What nothing ever asked for would not have run without us either.
  const uninstalled = units.flatMap((unit) => {
    const { hasRun, lastNeededAt } = unit.memory;
    return hasRun || lastNeededAt ? unit.desired.map(manifestToCreate) : [];
  });
  const isRemoved = objects.every(isNeverRemoved);
  const cost = costOf(objects, [...objects, ...asleep]);
  return {
    ...((isRemoved || asleep.length > 0) && { saving: footprintOf([...(isRemoved ? uninstalled : []), ...asleep]) }),
    ...(Object.values(cost).some(Boolean) && { cost }),
  };
}

function historyOf(units: readonly JudgedUnit[]): Pick<FeatureReport, "heldBecause" | "lastNeededBy" | "lastNeededAt"> {
  const holds = units.flatMap((unit) => unit.holds.filter(isOurOwnSlip));
  const held = holds.find(({ through }) => !through) ?? holds[0];
  const memory = units[0]?.memory;
  return {
    ...(held?.message && { heldBecause: clipMessage(held.message, 1500) }),
    ...(memory?.lastNeededAt && { lastNeededBy: lastNeededBy(memory), lastNeededAt: memory.lastNeededAt }),
  };
}

function overridesOf({ object }: Feature): string[] {
  const spec: JsonObject = {
    ...asObject(object.spec),
    ...(hasCatalogGracePeriod(object) && { gracePeriod: undefined }),
  };
  return [
    ...["gracePeriod", "httpRoute", "ingress", "maxInstances", "maxInstancesPerNamespace"].filter(
      (field) => spec[field] !== undefined,
    ),
    ...["images", "replicas", "patches"].flatMap((field) =>
      Object.keys(asObject(spec[field])).map((key) => formatPath([field, key])),
    ),
  ];
}
