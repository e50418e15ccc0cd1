import { isAlias } from "../../api/record.ts";
import { INSTALLING, type FeatureReport, type Problem } from "../../api/report.ts";
import { REASON } from "../../api/status.ts";
import { isAboutAlias, isAboutRoute, type JudgedUnit, type Step } from "../drivers/driver.ts";
import { listedWorkloads, restingState } from "./workloads.ts";
import type { Lack, Snapshot } from "../snapshot/snapshot.ts";
import { SCALED_TO_ZERO, whyNotServing } from "../../features/desired.ts";
import type { Feature } from "../../features/feature.ts";
import { isNeverRemoved } from "../../features/keep.ts";
import { isOurs } from "../../features/ownership.ts";
import { describeObject, describeRef } from "../../kubernetes/objects/object.ts";
import { hasProgressDeadline, hasReadyPod, hasRolloutFailed, whyNotReady } from "../../kubernetes/objects/readiness.ts";
import { isRbac } from "../../kubernetes/objects/resources.ts";
import { describeNotice, describeSubject } from "../../api/describe.ts";
import { advice, clipMessage, type Message, joined } from "../../util/message.ts";

export interface Readiness extends Pick<FeatureReport, "ready" | "state" | "message"> {
  /** While it is `Progressing`: whether each of its workloads has a pod that takes requests all the same. */
  stillServes?: boolean;
  /** While it is `Progressing`: whether a controller will say so if that takes too long. */
  hasDeadline?: boolean;
}

/** Problems with which a feature can still be ready. */
const LESSER: ReadonlySet<Problem["reason"]> = new Set([
  "UnmatchedOverride",
  "AutoscalerClash",
  "TooManyInstances",
  "AliasFailed",
  "RouteFailed",
  "ReportNotWritten",
]);
const LACKS_NAMED = 4;

function not(state: string, message: Message): Readiness {
  return { ready: false, state, message };
}

export function describeProblemOf({ object }: Feature, problem: Problem): Message {
  return describeSubject(problem.subject) === describeObject(object) ? problem.message : describeNotice(problem);
}

/** What is certainly missing is a failure, even if every pod runs. */
export function withLacks(readiness: Readiness, lacks: readonly Lack[] = []): Readiness {
  const certain = lacks.find(({ state }) => state)?.state;
  const [isOpen, messages] = [
    readiness.ready || readiness.state === "Progressing",
    lacks.slice(0, LACKS_NAMED).map(({ message }) => message),
  ];
  if (readiness.ready && !certain) return readiness;
  const message = clipMessage(joined([...(readiness.ready ? [] : [readiness.message]), ...messages], "; "), 1500);
  return certain && isOpen ? not(certain, message) : { ...readiness, message };
}

/** Of some units of one feature, given their steps and their problems. An alias or an operator's route has no part in it. */
export function readinessOf(
  units: readonly JudgedUnit[],
  steps: readonly Step[],
  problems: readonly Problem[],
  snapshot: Snapshot,
): Readiness {
  const [failure, owner] = [problems.find(({ reason }) => !LESSER.has(reason)), units[0]?.owner];
  if (failure && owner) return not(failure.reason, clipMessage(describeProblemOf(owner, failure), 1000));
  const needed = units.some(({ demand }) => demand === "Needed");
  const blocked = units.find(({ demand, blocked: cause }) => demand === "Needed" && cause)?.blocked;
  if (blocked) return not("Blocked", blocked);
  const changes = steps.flatMap((step) => (isAboutAlias(step) || isAboutRoute(step) ? [] : step.change));
  const skipped = changes.find(({ action }) => action === "skip");
  if (skipped)
    return not(
      skipped.reason,
      advice`${describeRef(skipped.object)} is not in place: ${skipped.message ?? "suspended"}`,
    );

  const declared = units
    .flatMap(({ desired }) => desired)
    .filter(({ manifest, isRoute }) => !isRbac(manifest) && !isAlias(manifest) && !isRoute);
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

  const unready = [
    ...declared.flatMap((desired) => {
      const object = snapshot.inventory.objects.get(desired.key);
      return object ? { object, cause: whyNotServing(desired, object) } : [];
    }),
    ...workloads.map((object) => ({ object, cause: whyNotReady(object) })),
  ].filter(({ cause }) => cause);
  const stillServes = live.length === declared.length && unready.every(({ object }) => hasReadyPod(object));
  const pending = changes.find(({ action }) => INSTALLING.includes(action));
  if (pending) {
    const verb = pending.action === "wake" ? "woken" : `${pending.action}d`;
    return { ...not("Progressing", `${describeRef(pending.object)} is yet to be ${verb}`), stillServes };
  }
  // Waiting helps neither a workload at zero nor a rollout that has failed, so those are named first.
  const states = unready.map(({ object, cause }) => {
    const state =
      cause === SCALED_TO_ZERO ? "ScaledToZero" : hasRolloutFailed(object) ? "RolloutFailed" : "Progressing";
    return {
      ...not(state, `${describeObject(object)}: ${cause}`),
      stillServes,
      hasDeadline: hasProgressDeadline(object),
    };
  });
  const worst = states.find(({ state }) => state !== "Progressing") ?? states[0];
  const foreign = live.filter((object) => !isOurs(object)).length;
  return (
    worst ?? {
      ready: true,
      state: "Ready",
      message: `its objects are ready${foreign ? `; ${foreign} of them are not ours` : ""}`,
    }
  );
}
