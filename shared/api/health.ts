import type { ProblemReason, Report } from "./report.ts";

/** Trouble with the pass itself. A mistake in someone's definition or feature is a problem, but no failure. */
const FAILURES = new Set<string>([
  "ClusterUnreachable",
  "NotInstalled",
  "InvalidSettings",
  "InvalidRecord",
  "ReadFailed",
  "WriteFailed",
  "LeaseUnavailable",
] satisfies ProblemReason[]);

export function isFailure({ reason }: { reason: string }): boolean {
  return FAILURES.has(reason);
}

export function hasFailed({ problems }: Pick<Report, "problems">): boolean {
  return problems.some(isFailure);
}

/** Whether a pass left nothing for a retry. Work that was left to the holder of the Lease needs one, as that may be stopped. */
export function isFinished(report: Pick<Report, "problems" | "deferred">): boolean {
  return !hasFailed(report) && !report.deferred;
}

/** The part of a report that bears on some features. `keeps` picks among the notices that concern none in particular. */
export function narrowedTo(
  { policies: _policies, features, changes, problems, warnings, ...rest }: Report,
  isWanted: (feature: string) => boolean,
  keeps: (notice: { reason: string }) => boolean = () => true,
): Report {
  const bears = (one: { feature?: string; reason: string }): boolean =>
    one.feature === undefined ? keeps(one) : isWanted(one.feature);
  const notices = { problems: problems.filter(bears), warnings: warnings.filter(bears) };
  return {
    ...rest,
    ...notices,
    features: features.filter(({ name }) => isWanted(name)),
    changes: changes.filter(bears),
  };
}

/** Whether each feature that is needed works for all that ask. A name that is no feature's does not. */
export function readinessByFeature({ features, warnings }: Report): Map<string, boolean> {
  const unknown = warnings.flatMap(({ reason, feature }) => (reason === "NoSuchFeature" && feature ? feature : []));
  const needed = features.filter(({ demand, policy }) => demand === "Needed" && !policy);
  return new Map([
    ...unknown.map((name) => [name, false] as const),
    ...needed.map(({ name, ready }) => [name, ready] as const),
  ]);
}
