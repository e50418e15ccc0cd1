import { INSTALL_AGAIN } from "../../api/names.ts";
import type { Problem, Warning } from "../../api/report.ts";
import { describeObject, keyOf } from "../../kubernetes/objects/object.ts";
import { isRbac } from "../../kubernetes/objects/resources.ts";
import { resolveDemand, type Demands } from "../demand/resolve.ts";
import { demandWarnings } from "../demand/warnings.ts";
import { noticeOf, type Feature } from "../features/feature.ts";
import { doubleClaims, type DoubleClaim } from "../features/parse.ts";
import type { Doubt, World } from "../observe/snapshot.ts";
import type { Instance } from "../render/instance.ts";
import { renderInstances } from "../render/instances.ts";
import { planPass, type Plan } from "./plan.ts";
import type { PlanOptions } from "./step.ts";

export interface Decision extends Plan {
  world: World;
  demands: Demands;
  instances: Instance[];
  warnings: Warning[];
}

/** The pure middle of a pass: demand, render, plan. */
export function decide(world: World, options: PlanOptions): Decision {
  const { features, evidence, holdAll } = world;
  const claims = doubleClaims(features);
  const doubts: Doubt[] = [
    ...(holdAll ? [{ features: "all" as const, message: holdAll }] : []),
    ...world.doubts,
    ...claims,
  ];
  const demands = resolveDemand(features, evidence, doubts);
  const rendered = renderInstances(world, demands);
  const disputes = {
    contested: new Map(claims.map(({ key, message }) => [key, message])),
    mentioned: new Map(
      features.flatMap(({ id, mentions }) =>
        (mentions?.objects ?? []).map((key) => [key, `the invalid feature ${id} names it`]),
      ),
    ),
  };
  const plan = planPass(rendered.instances, world, disputes, options);
  return {
    ...plan,
    world,
    demands,
    instances: rendered.instances,
    problems: [
      ...world.problems,
      ...features.flatMap((feature) => featureProblems(feature, claims)),
      ...rendered.problems,
      ...plan.problems,
    ],
    warnings: [
      ...world.warnings,
      // With part of the features unknown, every name might be a slip.
      ...(holdAll ? [] : demandWarnings(features, evidence)),
      ...rendered.warnings,
      ...features.flatMap((feature) => rbacWarnings(feature, world)),
    ],
  };
}

function featureProblems(feature: Feature, claims: DoubleClaim[]): Problem[] {
  return [
    ...(feature.fault ? [noticeOf(feature, feature.fault.reason, feature.fault.message)] : []),
    ...feature.unmatched.map((message) => noticeOf(feature, "UnmatchedOverride" as const, message)),
    ...claims
      .filter((claim) => claim.features.includes(feature.id))
      .map(({ message }) => noticeOf(feature, "ClaimedTwice" as const, message)),
  ];
}

function rbacWarnings(feature: Feature, { installation }: World): Warning[] {
  return feature.templates
    .filter(({ manifest }) => installation && isRbac(manifest) && !installation.rbac.includes(keyOf(manifest)))
    .map(({ manifest }) =>
      noticeOf(feature, "RbacNotInstalled", `no pass writes its ${describeObject(manifest)}; ${INSTALL_AGAIN}`),
    );
}
