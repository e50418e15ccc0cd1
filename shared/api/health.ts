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

/** Whether a pass left nothing for a retry. The holder of the Lease does what was left to it. */
export function isFinished(report: Pick<Report, "problems" | "deferred">): boolean {
  return !hasFailed(report) && report.deferred !== "OutOfTime";
}
