import type { PolicyHold, PolicyReport } from "../../api/policy-report.ts";
import { type Change, type FeatureReport, type Problem } from "../../api/report.ts";
import { groupBy, sortedBy } from "../../util/collections.ts";
import { clip } from "../../util/text.ts";
import type { Policy } from "../../features/policy.ts";
import type { Decision } from "../plan/decide.ts";
import { addFootprints } from "../../features/footprint.ts";
import { describeNotice } from "../../api/describe.ts";

const EXAMPLES = 3;
/** These messages have a time or a count in them, and would make each pass write the status. */
const CHANGEABLE = new Set(["RecentTraffic", "TrafficUnknown"]);

export function policyReports(
  { snapshot, steps }: Decision,
  features: readonly FeatureReport[],
  problems: readonly Problem[],
): PolicyReport[] {
  const members = groupBy(features, ({ policy }) => policy);
  const changes = groupBy(
    steps.map(({ change }) => change),
    ({ feature }) => feature,
  );
  return snapshot.policies.map((policy): PolicyReport => {
    const { namespaces = 0, exemptions = [], unknownBecause } = snapshot.coverage.get(policy.id) ?? {};
    const its = members.get(policy.id) ?? [];
    const unused = its.filter(({ demand }) => demand !== "Needed");
    const running = unused.filter(({ name }) => changes.has(name));
    const held = [
      ...running.flatMap(({ name }) => holdAmong(changes.get(name) ?? []) ?? []),
      ...exemptions.flatMap(({ workloads: [object], ...cause }) => (object ? { object, ...cause } : [])),
    ];
    const counts = {
      namespaces,
      addOns: its.length + exemptions.length,
      asleep: unused.filter(({ name, state }) => state === "Asleep" && !changes.has(name)).length,
      used: its.length - unused.length,
      waiting: running.length + exemptions.length - held.length,
      held: held.length,
    };
    const summary = `${counts.asleep} asleep, ${counts.used} used, ${counts.waiting} waiting and ${counts.held} held`;
    return {
      name: policy.id,
      ...(whyNotReady(policy, unknownBecause, problems) ?? { ready: true, state: "Ready", message: summary }),
      ...counts,
      holds: sortedBy(
        groupBy(held, ({ reason }) => reason),
        ([reason]) => reason,
      ).map(([reason, group]) => holdOf(reason, group)),
      exemptions,
      saving: addFootprints(its.flatMap(({ saving }) => saving ?? [])),
    };
  });
}

/** A preview also counts what will be held when its time is up. */
function holdAmong(changes: readonly Change[]): Pick<Change, "object" | "reason" | "message"> | undefined {
  const held = changes.find(
    ({ action, reason, thenHeld }) => thenHeld ?? (action === "keep" && reason !== "GracePeriod"),
  );
  return held && { ...held, ...held.thenHeld };
}

function holdOf(reason: string, group: readonly Pick<Change, "object" | "message">[]): PolicyHold {
  const examples = group.slice(0, EXAMPLES).map(({ object }) => `${object.namespace}/${object.name}`);
  const message = CHANGEABLE.has(reason) ? undefined : group[0]?.message;
  return { reason, count: group.length, examples, ...(message && { message: clip(message, 600) }) };
}

export function problemsOfPolicy({ id }: Policy, problems: readonly Problem[]): Problem[] {
  return problems.filter(({ feature }) => feature === id || feature?.startsWith(`${id}/`));
}

function whyNotReady(
  policy: Policy,
  unknownBecause: string | undefined,
  problems: readonly Problem[],
): Pick<PolicyReport, "ready" | "state" | "message"> | undefined {
  const [problem] = problemsOfPolicy(policy, problems);
  const [state, message] = problem
    ? [problem.reason, problem.feature === policy.id ? problem.message : describeNotice(problem)]
    : unknownBecause
      ? ["ReadFailed", unknownBecause]
      : ["Suspended", policy.spec.suspend && "it only observes and reports"];
  return message ? { ready: false, state, message: clip(message, 1000) } : undefined;
}
