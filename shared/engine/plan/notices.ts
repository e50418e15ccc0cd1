import { INSTALL_AGAIN } from "../../api/names.ts";
import type { Problem, Warning } from "../../api/report.ts";
import type { JudgedUnit } from "../drivers/judged-unit.ts";
import { isOurOwnSlip } from "../judge/holds.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { demandWarnings } from "./demand-warnings.ts";
import type { Plan } from "./plan.ts";
import { ownershipConflicts, type OwnershipConflict } from "../../features/conflicts.ts";
import { faultProblem, noticeOf, type Feature } from "../../features/feature.ts";
import { describeObject, describeRef, keyOf } from "../../kubernetes/objects/object.ts";
import { hookOf } from "../../kubernetes/objects/release.ts";
import { isRbac } from "../../kubernetes/objects/resources.ts";
import { groupBy, uniqueBy } from "../../util/collections.ts";
import { clip } from "../../util/text.ts";

/** What is wrong with the features themselves. */
export function configurationProblems({ features }: Snapshot): Problem[] {
  const conflicts = ownershipConflicts(features);
  return features.flatMap((feature) => featureProblems(feature, conflicts));
}

/** What a person should know of, though no write failed. */
export function warningsOn(units: readonly JudgedUnit[], plan: Plan, snapshot: Snapshot): Warning[] {
  const { features, sourceMatches, pruneBlockedReason } = snapshot;
  return [
    // If the features could not all be read, every name would look misspelt.
    ...(pruneBlockedReason ? [] : demandWarnings(features, sourceMatches)),
    ...holdWarnings(units),
    ...features.flatMap((feature) => rbacWarnings(feature, snapshot)),
    ...features.flatMap(hookWarnings),
    ...fightWarnings(plan),
    ...plan.warnings,
    ...coverageWarnings(snapshot),
  ];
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

function holdWarnings(units: readonly JudgedUnit[]): Warning[] {
  const held = units.flatMap(({ feature, owner, holds }) => {
    const hold = holds.find((one) => isOurOwnSlip(one) && !one.through);
    return owner && hold
      ? { ...noticeOf(owner, "ConfigurationChanged" as const, `it is kept: ${hold.message}`), feature }
      : [];
  });
  return uniqueBy(held, ({ feature }) => feature);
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
