import type { ClusterSummary } from "./rows.ts";
import type { Decision, JudgedUnit } from "../../engine/index.ts";
import { type KubeObject, keyOf } from "../../kubernetes/objects/object.ts";
import { type Report } from "../../api/report.ts";
import { groupBy, sortedBy } from "../../util/collections.ts";
import { hasFailed, isFailure } from "../../api/health.ts";
import { podTemplatesOf } from "../../kubernetes/objects/workloads.ts";
import { addFootprints } from "../../features/footprint.ts";
import { isNeverRemoved } from "../../features/keep.ts";
import { isOurs } from "../../features/ownership.ts";
import { describeNotice } from "../../api/describe.ts";
import { clipMessage, type Message } from "../../util/message.ts";
import { storedMessage } from "../../api/stored-message.ts";

const PROBLEMS_LISTED = 3;
const PROBLEM_LENGTH = 400;

/** A feature's marks in one cluster. */
export interface Marks {
  feature: string;
  oldest: string;
  newest: string;
  /** Whether the cluster would be left without the feature. */
  isLoss: boolean;
}

/** What a pass saw. `marks` is unset if it could not read the record. */
export interface Sighted {
  summary: ClusterSummary;
  marks?: Marks[];
}

export function unreachableSummary(cause: Message, at: number): ClusterSummary {
  return {
    at,
    health: "Unreachable",
    ...storedProblems([cause]),
    features: [],
    saving: addFootprints([]),
  };
}

export function summaryOf(report: Report, decision: Decision | undefined, at: number): ClusterSummary {
  if (!decision) return unreachableSummary(report.problems[0]?.message ?? "it could not be read in time", at);
  const problems = [
    ...(report.deferred === "OutOfTime" ? ["the pass ran out of time"] : []),
    ...sortedBy(report.problems, (problem) => String(!isFailure(problem))).map(describeNotice),
  ];
  const running = new Set(
    decision.units.flatMap((unit) => (removable(unit).length > 0 ? (unit.policy ?? unit.feature) : [])),
  );
  // A policy stands for all its add-ons, so that a row stays small and the guard sees one thing going from many clusters.
  const changesOf = groupBy(report.changes, ({ feature, policy }) => policy ?? feature);
  return {
    at,
    health:
      hasFailed(report) || report.deferred === "OutOfTime" ? "Failing" : problems.length > 0 ? "Problems" : "Healthy",
    version: decision.snapshot.installation?.version,
    suspended: (!decision.snapshot.settingsUnread && decision.snapshot.settings.suspend) || undefined,
    ...storedProblems(problems),
    features: [...groupBy(report.features, ({ name, policy }) => policy ?? name)].map(([name, group]) => {
      const changes = changesOf.get(name) ?? [];
      const next = sortedBy(
        changes.filter(({ removeAt }) => removeAt),
        ({ removeAt = "" }) => removeAt,
      )[0];
      const demand = (["Needed", "Unknown"] as const).find((one) => group.some((feature) => feature.demand === one));
      return {
        name,
        demand: demand ?? "Unused",
        state: (report.policies?.find((policy) => policy.name === name) ?? group[0])?.state ?? "",
        runs: running.has(name),
        removeAt: next?.removeAt,
        sleeps: next?.sleeps,
      };
    }),
    saving: addFootprints(report.features.flatMap(({ saving }) => saving ?? [])),
  };
}

function storedProblems(all: readonly Message[]): Pick<ClusterSummary, "problemCount" | "problems" | "problemParts"> {
  const listed = all.slice(0, PROBLEMS_LISTED).map((problem) => storedMessage(clipMessage(problem, PROBLEM_LENGTH)));
  return {
    problemCount: all.length,
    problems: listed.map(({ message }) => message),
    problemParts: listed.some(({ parts }) => parts) ? listed.map(({ parts = [] }) => parts) : undefined,
  };
}

function removable({ workloads, objects }: JudgedUnit): KubeObject[] {
  return objects.filter((object) => (isOurs(object) || workloads.has(keyOf(object))) && !isNeverRemoved(object));
}

/** A per-definition feature or a policy is lost only if all its instances are. Any other is lost if it is unused, or drops all its workloads. */
export function marksIn({ snapshot: { stored, pruneBlockedReason }, units }: Decision): Marks[] | undefined {
  if (stored.fault || pruneBlockedReason) return undefined;
  return [...groupBy(units, ({ feature, policy }) => policy ?? feature)].flatMap(([feature, group]) => {
    const parts = group.map((unit) => {
      const own = removable(unit);
      const markOf = (object: KubeObject): string | undefined => stored.record.marks[keyOf(object)]?.since;
      const since = own.flatMap((object) => markOf(object) ?? []);
      const workloads = own.filter((object) => podTemplatesOf(object).length > 0);
      const goes =
        since.length > 0 && (unit.demand !== "Needed" || (workloads.length > 0 ? workloads : own).every(markOf));
      return { unit, since, goes, isEmpty: own.length === 0 };
    });
    const times = parts.flatMap(({ since }) => since).toSorted();
    const [oldest, newest] = [times[0], times.at(-1)];
    const occupied = parts.filter(({ isEmpty }) => !isEmpty);
    const copies = occupied.filter(({ unit }) => unit.id.instance);
    const isLoss = (copies.length > 0 ? copies : occupied).every(({ goes }) => goes);
    return oldest && newest ? { feature, oldest, newest, isLoss } : [];
  });
}
