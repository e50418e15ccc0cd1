import { planPass, type Plan } from "./plan.ts";
import type { Snapshot, UnknownCause, DemandInputs } from "../observe/snapshot.ts";
import { resolveDemand, type Demands } from "../demand/resolve.ts";
import type { Instance } from "../render/instance.ts";
import type { Problem, Warning } from "../../api/report.ts";
import { modeOf, type Mode, type PassRequest } from "./mode.ts";
import { ownershipConflicts, type OwnershipConflict } from "../features/conflicts.ts";
import { renderInstances } from "../render/instances.ts";
import { demandWarnings } from "../demand/warnings.ts";
import { faultProblem, noticeOf, type Feature } from "../features/feature.ts";
import { isRbac } from "../../kubernetes/objects/resources.ts";
import { describeObject, describeRef, keyOf } from "../../kubernetes/objects/object.ts";
import { INSTALL_AGAIN } from "../../api/names.ts";
import { hookOf } from "../../kubernetes/objects/release.ts";
import { clip } from "../../util/text.ts";
import { groupBy } from "../../util/collections.ts";
import { isPlanned } from "./step.ts";

export interface Decision extends Plan {
  mode: Mode;
  snapshot: Snapshot;
  demands: Demands;
  instances: Instance[];
}

export function demandsIn(
  snapshot: DemandInputs,
  conflicts = ownershipConflicts(snapshot.features),
  waking?: ReadonlySet<string>,
): Demands {
  const { features, sourceMatches, pruneBlockedReason } = snapshot;
  const unknownCauses: UnknownCause[] = [
    ...(pruneBlockedReason ? [{ features: "all" as const, message: pruneBlockedReason }] : []),
    ...snapshot.unknownCauses,
    ...conflicts,
  ];
  return resolveDemand(features, sourceMatches, unknownCauses, waking);
}

/** The pure middle of a pass: demand, render, plan. */
export function decide(snapshot: Snapshot, request: PassRequest = {}): Decision {
  const decision = decideWith(snapshot, modeOf(request));
  const waking = new Set(
    decision.steps.flatMap((step) =>
      isPlanned(step, "wake") && step.change.reason !== "Needed" ? step.instance.feature : [],
    ),
  );
  const needsMore = decision.instances.some(({ through }) => through.some((id) => waking.has(id)));
  return needsMore ? decideWith(snapshot, decision.mode, waking) : decision;
}

function decideWith(snapshot: Snapshot, mode: Mode, waking?: ReadonlySet<string>): Decision {
  const { features, sourceMatches, pruneBlockedReason } = snapshot;
  const conflicts = ownershipConflicts(features);
  const demands = demandsIn(snapshot, conflicts, waking);
  const rendered = renderInstances(snapshot, demands);
  const disputes = {
    contested: new Map(conflicts.map(({ key, message }) => [key, message])),
    mentioned: new Map(
      features.flatMap(({ id, mentions }) =>
        (mentions?.objects ?? []).map((key) => [key, `the invalid feature ${id} names it`]),
      ),
    ),
  };
  const plan = planPass(rendered.instances, { snapshot, demands, disputes }, mode);
  return {
    ...plan,
    mode,
    snapshot,
    demands,
    instances: rendered.instances,
    problems: [
      ...snapshot.problems,
      ...features.flatMap((feature) => featureProblems(feature, conflicts)),
      ...rendered.problems,
      ...plan.problems,
    ],
    warnings: [
      ...snapshot.warnings,
      // If the features could not all be read, every name would look misspelt.
      ...(pruneBlockedReason ? [] : demandWarnings(features, sourceMatches)),
      ...rendered.warnings,
      ...holdWarnings(features, plan),
      ...features.flatMap((feature) => rbacWarnings(feature, snapshot)),
      ...features.flatMap(hookWarnings),
      ...fightWarnings(plan),
      ...plan.warnings,
      ...coverageWarnings(snapshot),
    ],
  };
}

function featureProblems(feature: Feature, conflicts: OwnershipConflict[]): Problem[] {
  const fault = faultProblem(feature);
  return [
    ...(fault ? [fault] : []),
    ...feature.unmatched.map((position) =>
      noticeOf(feature, "UnmatchedOverride" as const, position.message, [position]),
    ),
    ...conflicts
      .filter((conflict) => conflict.features.includes(feature.id))
      .map(({ message }) => noticeOf(feature, "ClaimedTwice" as const, message)),
  ];
}

function holdWarnings(features: readonly Feature[], { askerHolds }: Plan): Warning[] {
  const held = groupBy(
    [...askerHolds].filter(([, { hold, isFollowing }]) => hold && !isFollowing),
    ([{ feature }]) => feature,
  );
  return features.flatMap((feature) => {
    const hold = held.get(feature.id)?.[0]?.[1].hold;
    return hold ? noticeOf(feature, "ConfigurationChanged", `it is kept: ${hold}`) : [];
  });
}

function rbacWarnings(feature: Feature, { installation }: Snapshot): Warning[] {
  return feature.templates
    .filter(({ manifest }) => installation && isRbac(manifest) && !installation.rbac.includes(keyOf(manifest)))
    .map(({ manifest }) =>
      noticeOf(feature, "RbacNotInstalled", `no pass writes its ${describeObject(manifest)}; ${INSTALL_AGAIN}`),
    );
}

function hookWarnings(feature: Feature): Warning[] {
  return feature.templates.flatMap(({ manifest }) => {
    const hook = hookOf(manifest);
    if (!hook) return [];
    const message = `its ${describeObject(manifest)} is a ${clip(hook, 60)} hook, but is created with the other objects, whenever the feature is installed; take it out, or remove its hook annotation`;
    return noticeOf(feature, "Hook", message);
  });
}

function fightWarnings({ steps }: Plan): Warning[] {
  return steps.flatMap(({ change: { action, reason, object, feature, message = "" } }): Warning[] =>
    action === "keep" && reason === "PutBack" ? [{ subject: object, reason, message, feature }] : [],
  );
}

/** One for each other policy that a policy overlaps with, and one if the record is full. */
function coverageWarnings({ policies, coverage }: Snapshot): Warning[] {
  return policies.flatMap((policy) => {
    const unintended = coverage
      .get(policy.id)
      ?.exemptions.filter(({ reason }) => reason !== "Kept" && reason !== "Protected");
    return [...groupBy(unintended ?? [], ({ message }) => message)].flatMap(([message, [first, ...others]]) => {
      const [workload] = first?.workloads ?? [];
      const which = workload && `${describeRef(workload)}${others.length > 0 ? ` and ${others.length} more` : ""}`;
      return noticeOf(policy, first?.reason === "ClaimedTwice" ? "ClaimedTwice" : "RecordFull", `${which}: ${message}`);
    });
  });
}
