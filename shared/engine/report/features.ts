import {
  describeSubject,
  INSTALLING,
  NEEDS_LISTED,
  type Change,
  type FeatureReport,
  type Problem,
} from "../../api/report.ts";
import type { Decision } from "../plan/decide.ts";
import { getOrInsert, groupBy } from "../../util/collections.ts";
import { clip } from "../../util/text.ts";
import { listedWorkloads, restingState } from "./workloads.ts";
import { asObject, type JsonObject, withValue } from "../../util/json.ts";
import { manifestToCreate, SCALED_TO_ZERO, whyNotServing } from "../../features/desired.ts";
import { costOf, footprintOf } from "../../features/footprint.ts";
import { isNeverRemoved } from "../../features/keep.ts";
import { lastNeededBy } from "../../api/memory.ts";
import type { Feature } from "../../features/feature.ts";
import { describeObject, describeRef } from "../../kubernetes/objects/object.ts";
import { isRbac } from "../../kubernetes/objects/resources.ts";
import { whyNotReady } from "../../kubernetes/objects/readiness.ts";
import { isOurs } from "../../features/ownership.ts";
import { formatPath } from "../../util/field-path.ts";
import { REASON } from "../../api/status.ts";
import { hasCatalogGracePeriod } from "../../features/catalog-rules.ts";
import type { JudgedUnit } from "../drivers/driver.ts";
import { isOurOwnSlip } from "../judge/holds.ts";
import { isReported } from "../units/units.ts";

export type Readiness = Pick<FeatureReport, "ready" | "state" | "message">;

/** Problems with which a feature can still be ready. */
const LESSER: ReadonlySet<Problem["reason"]> = new Set(["UnmatchedOverride", "AutoscalerClash", "TooManyInstances"]);

/** The statuses and the summary of one decision share these, unless a write has failed. */
const unfailed = new WeakMap<Decision, FeatureReport[]>();

/** `problems` are the decision's, and those met in carrying it out. */
export function featureReports(decision: Decision, problems: readonly Problem[]): FeatureReport[] {
  if (problems.length > decision.problems.length) return reportsOn(decision, problems);
  return getOrInsert(unfailed, decision, () => reportsOn(decision, problems));
}

function reportsOn(decision: Decision, problems: readonly Problem[]): FeatureReport[] {
  const units = groupBy(decision.units, ({ feature }) => feature);
  const changes = groupBy(
    decision.steps.map(({ change }) => change),
    ({ feature }) => feature,
  );
  const problemsOf = groupBy(problems, ({ feature }) => feature);

  return decision.units.filter(isReported).map((unit): FeatureReport => {
    const { key, owner, policy, demand, needs, needCount, unknownBecause } = unit;
    const own = units.get(key) ?? [];
    const ownChanges = changes.get(key) ?? [];
    const failure = problemsOf.get(key)?.find(({ reason }) => !LESSER.has(reason));
    const removeAt = ownChanges.find((change) => change.removeAt && demand === "Unused")?.removeAt;
    const overrides = policy ? [] : overridesOf(owner);
    const possibleCallers = unit.suspicion.listed;
    return {
      name: key,
      ...(policy && { policy }),
      demand,
      neededByCount: needCount,
      neededBy: needs.slice(0, NEEDS_LISTED),
      mode: owner.spec.mode ?? "Auto",
      ...(owner.spec.enabledUntil && { enabledUntil: owner.spec.enabledUntil }),
      suspended: own.some(({ suspended }) => suspended),
      ...(failure
        ? failed(failure, owner)
        : withLacking(
            readinessOf(own, ownChanges, decision),
            demand === "Needed" ? decision.snapshot.lacking.get(key) : [],
          )),
      ...(unknownBecause === undefined ? {} : { unknownBecause: clip(unknownBecause) }),
      ...(demand === "Unused" && historyOf(own)),
      ...(demand === "Unused" && possibleCallers.length > 0 && { possibleCallers }),
      ...(removeAt ? { removeAt } : {}),
      ...(overrides.length > 0 ? { overrides } : {}),
      ...(demand === "Unused" && savingAndCost(own, decision)),
    };
  });
}

function savingAndCost(units: readonly JudgedUnit[], { snapshot }: Decision): Pick<FeatureReport, "saving" | "cost"> {
  const objects = units.flatMap((unit) => unit.objects);
  const asleep = listedWorkloads(units, snapshot).flatMap(({ live, asleepFrom }) =>
    asleepFrom ? withValue(live, ["spec", "replicas"], asleepFrom) : [],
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
    ...(held?.message && { heldBecause: clip(held.message, 1500) }),
    ...(memory?.lastNeededAt && { lastNeededBy: lastNeededBy(memory), lastNeededAt: memory.lastNeededAt }),
  };
}

export function describeProblemOf({ object }: Feature, { subject, message }: Problem): string {
  return describeSubject(subject) === describeObject(object) ? message : `${describeSubject(subject)}: ${message}`;
}

function withLacking(readiness: Readiness, lacking: readonly string[] = []): Readiness {
  return { ...readiness, message: clip([readiness.message, ...lacking].join("; "), 1500) };
}

function failed(problem: Problem, feature: Feature): Readiness {
  return { ready: false, state: problem.reason, message: clip(describeProblemOf(feature, problem), 1000) };
}

export function readinessOf(
  units: readonly JudgedUnit[],
  changes: readonly Change[],
  { snapshot }: Decision,
): Readiness {
  const not = (state: string, message: string): Readiness => ({ ready: false, state, message });
  const needed = units.some(({ demand }) => demand === "Needed");
  const blocked = units.find(({ demand, blocked: cause }) => demand === "Needed" && cause)?.blocked;
  if (blocked) return not("Blocked", blocked);

  const skipped = changes.find(({ action }) => action === "skip");
  if (skipped)
    return not(skipped.reason, `${describeRef(skipped.object)} is not in place: ${skipped.message ?? "suspended"}`);

  const declared = units.flatMap(({ desired }) => desired).filter(({ manifest }) => !isRbac(manifest));
  const live = declared.flatMap(({ key }) => snapshot.inventory.objects.get(key) ?? []);
  const resting = needed ? undefined : restingState(units, snapshot);
  if (resting) return { ready: false, ...resting };
  const workloads = listedWorkloads(units, snapshot).map((one) => one.live);
  if (!needed && (live.length < declared.length || [...live, ...workloads].every(isNeverRemoved))) {
    const left = units.flatMap((unit) => unit.objects).filter((object) => !isNeverRemoved(object));
    return left.length === 0
      ? not(REASON.notInstalled, "it is not installed")
      : not("PartlyInstalled", `${left.length} of its objects remain`);
  }

  const pending = changes.find(({ action }) => INSTALLING.includes(action));
  if (pending)
    return not(
      "Progressing",
      `${describeRef(pending.object)} is yet to be ${pending.action === "wake" ? "woken" : `${pending.action}d`}`,
    );
  const unready = declared.flatMap((desired) => {
    const object = snapshot.inventory.objects.get(desired.key);
    const cause = object && whyNotServing(desired, object);
    const state = cause === SCALED_TO_ZERO ? "ScaledToZero" : "Progressing";
    return object && cause ? not(state, `${describeObject(object)}: ${cause}`) : [];
  });
  for (const workload of workloads) {
    const cause = whyNotReady(workload);
    if (cause) unready.push(not("Progressing", `${describeObject(workload)}: ${cause}`));
  }
  // Waiting does not help a workload at zero, so that is named first.
  const worst = unready.find(({ state }) => state === "ScaledToZero") ?? unready[0];
  if (worst) return worst;
  const foreign = live.filter((object) => !isOurs(object)).length;
  return {
    ready: true,
    state: "Ready",
    message: `its objects are ready${foreign ? `; ${foreign} of them are not ours` : ""}`,
  };
}

function overridesOf({ object }: Feature): string[] {
  const spec: JsonObject = {
    ...asObject(object.spec),
    ...(hasCatalogGracePeriod(object) && { gracePeriod: undefined }),
  };
  return [
    ...["gracePeriod", "maxInstances", "maxInstancesPerNamespace"].filter((field) => spec[field] !== undefined),
    ...["images", "replicas", "patches"].flatMap((field) =>
      Object.keys(asObject(spec[field])).map((key) => formatPath([field, key])),
    ),
  ];
}
