import type { PolicyReport } from "../../api/policy-report.ts";
import type { Decision } from "../plan/decide.ts";
import { type FeatureReport, type Problem } from "../../api/report.ts";
import type { PolicyStatus } from "../../api/sleep-policy.ts";
import type { Feature, StatusUpdate } from "../../features/feature.ts";
import { featureReports } from "./features.ts";
import { getIn, mapStrings, objectsIn, sameJson } from "../../util/json.ts";
import { type Status, type StatusCondition } from "../../api/status.ts";
import { clip } from "../../util/text.ts";
import { isService, type KubeObject } from "../../kubernetes/objects/object.ts";
import { toSeconds } from "../../util/duration.ts";
import type { Policy } from "../../features/policy.ts";
import { policyReports, problemsOfPolicy } from "./policies.ts";
import { neededCondition, type NewCondition } from "../../api/needed-condition.ts";
import type { JudgedUnit, Step } from "../drivers/driver.ts";
import { describeProblemOf, readinessOf, type Readiness } from "./readiness.ts";
import { hasInstances } from "../../api/feature-service.ts";
import { isAlias } from "../../api/record.ts";
import { addressOf } from "../../features/routes.ts";
import { groupBy } from "../../util/collections.ts";
import { bare } from "../../util/message.ts";

const PROBLEMS_LISTED = 10;

/** The statuses that differ from what is stored. An unchanged state gives an unchanged status, and so no write. */
export function statusUpdates(decision: Decision, problems: readonly Problem[]): StatusUpdate[] {
  const { features, policies } = decision.snapshot;
  const reports = featureReports(decision, problems);
  const ofPolicies = policyReports(decision, reports, problems);
  const byName = new Map(reports.map((report) => [report.name, report]));
  const updates = [
    ...features.flatMap((feature) => {
      const report = byName.get(feature.id);
      return report ? { feature, status: statusOf(feature, report, decision, problems) } : [];
    }),
    ...policies.flatMap((policy, index) => {
      const report = ofPolicies[index];
      return report ? { feature: policy, status: policyStatusOf(policy, report, decision, problems) } : [];
    }),
  ];
  // The API server would store a lone surrogate as another character.
  return updates
    .map(({ feature, status }) => ({ feature, status: mapStrings(status, (text) => text.toWellFormed()) }))
    .filter(({ feature, status }) => !sameJson(status, feature.object.status));
}

function readyCondition({ ready, state, message }: Readiness): NewCondition {
  return { type: "Ready", status: ready ? "True" : "False", reason: state, message };
}

export function conditionsOf(
  { object }: { object?: KubeObject },
  conditions: NewCondition[],
  { snapshot }: Decision,
): StatusCondition[] {
  const stored = objectsIn(getIn(object, ["status", "conditions"]));
  const now = toSeconds(new Date(snapshot.now).toISOString());
  return conditions.map((condition) => {
    const before = stored.find(({ type, status }) => type === condition.type && status === condition.status);
    const lastTransitionTime = typeof before?.lastTransitionTime === "string" ? before.lastTransitionTime : now;
    return {
      ...condition,
      message: bare(condition.message),
      observedGeneration: object?.metadata.generation,
      lastTransitionTime,
    };
  });
}

function describeProblems(feature: Feature, problems: readonly Problem[]): string[] | undefined {
  const listed = problems
    .slice(0, PROBLEMS_LISTED)
    .map((problem) => clip(bare(describeProblemOf(feature, problem)), 1000));
  return listed.length > 0 ? listed : undefined;
}

function policyStatusOf(
  policy: Policy,
  report: PolicyReport,
  decision: Decision,
  problems: readonly Problem[],
): PolicyStatus {
  const { namespaces, addOns, asleep, used, waiting, held, applications } = report;
  const remedy = decision.warnings.find(
    ({ reason, feature }) => reason === "PutBack" && feature === policy.id,
  )?.message;
  const holds = report.holds.map((hold) => ({
    ...hold,
    message: bare((hold.reason === "PutBack" && remedy) || hold.message),
  }));
  return {
    observedGeneration: policy.object.metadata.generation,
    conditions: conditionsOf(policy, [readyCondition(report)], decision),
    namespaces,
    addOns,
    asleep,
    used,
    waiting,
    held,
    applications,
    holds: holds.length > 0 ? holds : undefined,
    problems: describeProblems(policy, problemsOfPolicy(policy, problems)),
  };
}

function statusOf(feature: Feature, report: FeatureReport, decision: Decision, problems: readonly Problem[]): Status {
  const own = problems.filter((problem) => problem.feature === feature.id);
  const stepsOf = groupBy(hasInstances(feature.spec) ? decision.steps : [], ({ unit }) => unit);
  const instances = decision.units.filter((unit) => unit.id.instance && unit.feature === feature.id);
  return {
    observedGeneration: feature.object.metadata.generation,
    conditions: conditionsOf(feature, [neededCondition(report), readyCondition(report)], decision),
    neededByCount: report.neededByCount,
    neededBy: report.neededBy.map((need) => ({ ...need })),
    lastNeededBy: report.lastNeededBy?.map((need) => ({ ...need })),
    lastNeededAt: report.lastNeededAt,
    removeAt: report.removeAt,
    problems: describeProblems(feature, own),
    instances:
      instances.length > 0
        ? instances.map((instance) => instanceStatus(instance, stepsOf.get(instance) ?? [], decision))
        : undefined,
  };
}

function instanceStatus(
  instance: JudgedUnit,
  steps: readonly Step[],
  { snapshot }: Decision,
): NonNullable<Status["instances"]>[number] {
  const service = instance.objects.find((object) => isService(object) && !isAlias(object));
  return {
    name: instance.id.instance ?? "",
    source: instance.source && { ...instance.source },
    demand: instance.demand,
    ready: readinessOf([instance], steps, [], snapshot).ready,
    address: service && addressOf(service),
    removeAt: steps.find(({ change }) => change.removeAt)?.change.removeAt,
  };
}
