import {
  describeCounts,
  type Exemption,
  type PolicyHold,
  type PolicyReport,
  type StateCounts,
} from "../../api/policy-report.ts";
import { type Change, type FeatureReport, type Problem } from "../../api/report.ts";
import { groupBy, sortedBy } from "../../util/collections.ts";
import type { Policy } from "../../features/policy.ts";
import type { Decision } from "../plan/decide.ts";
import { addFootprints } from "../../features/footprint.ts";
import { describeNotice } from "../../api/describe.ts";
import { parseUnitKey } from "../../api/unit-id.ts";
import { clipMessage, type Message } from "../../util/message.ts";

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
    const bySort = groupBy(its, ({ name }) => parseUnitKey(name).application !== undefined);
    const [addOns, applications] = [false, true].map((wanted) =>
      tally(
        bySort.get(wanted) ?? [],
        exemptions.filter(({ areApplications = false }) => areApplications === wanted),
        changes,
      ),
    ) as [Tally, Tally];
    const held = [...addOns.holds, ...applications.holds];
    const hasApplications = policy.covers?.applications !== undefined;
    const counts = {
      namespaces,
      addOns: addOns.size,
      ...addOns.counts,
      ...(hasApplications && { applications: applications.counts }),
    };
    const summary = `${describeCounts(addOns.counts)}${hasApplications ? `; of the namespaces' applications, ${describeCounts(applications.counts)}` : ""}`;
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

interface Tally {
  size: number;
  counts: StateCounts;
  holds: (Pick<Change, "object" | "message"> & { reason: string })[];
}

function tally(
  units: readonly FeatureReport[],
  exemptions: readonly Exemption[],
  changes: ReadonlyMap<string, Change[]>,
): Tally {
  const unused = units.filter(({ demand }) => demand !== "Needed");
  const running = unused.filter(({ name }) => changes.has(name));
  const holds = [
    ...running.flatMap(({ name }) => holdAmong(changes.get(name) ?? []) ?? []),
    ...exemptions.flatMap(({ workloads: [object], reason, message }) => (object ? { object, reason, message } : [])),
  ];
  const counts = {
    asleep: unused.filter(({ name, state }) => state === "Asleep" && !changes.has(name)).length,
    used: units.length - unused.length,
    waiting: running.length + exemptions.length - holds.length,
    held: holds.length,
  };
  return { size: units.length + exemptions.length, counts, holds };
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
  return { reason, count: group.length, examples, ...(message && { message: clipMessage(message, 600) }) };
}

export function problemsOfPolicy({ id }: Policy, problems: readonly Problem[]): Problem[] {
  return problems.filter(({ feature }) => feature === id || feature?.startsWith(`${id}/`));
}

function whyNotReady(
  policy: Policy,
  unknownBecause: Message | undefined,
  problems: readonly Problem[],
): Pick<PolicyReport, "ready" | "state" | "message"> | undefined {
  const [problem] = problemsOfPolicy(policy, problems);
  const [state, message] = problem
    ? [problem.reason, problem.feature === policy.id ? problem.message : describeNotice(problem)]
    : unknownBecause
      ? ["ReadFailed", unknownBecause]
      : ["Suspended", policy.spec.suspend && "it only observes and reports"];
  return message ? { ready: false, state, message: clipMessage(message, 1000) } : undefined;
}
