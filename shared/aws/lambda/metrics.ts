import { INSTALLING, REMOVING, type Action, type ChangeReason, type Report } from "../../api/report.ts";
import { hasFailed, readinessByFeature } from "../../api/health.ts";

export const METRIC_NAMESPACE = "Housekeeper";

export type MetricName =
  | "SuccessfulPasses"
  | "FailedPasses"
  | "Problems"
  | "RemovalsHeld"
  | "FeaturesNeeded"
  | "FeaturesNotReady"
  | "ObjectsWritten"
  | "ObjectsRemoved";

/** Every metric has these and no others, because each combination is billed. */
export function metricDimensions(cluster: string): Record<string, string> {
  return { service: "housekeeper", cluster };
}

/** Possible callers and recent traffic raise no alarm, since they rightly hold many add-ons for good. */
const HOLDS = new Set<ChangeReason>([
  "Unknown",
  "TooManyRemovals",
  "ConfigurationChanged",
  "SlowRead",
  "AwaitingPermit",
  "TrafficUnknown",
]);

/** What a pass changed. A cleanup reports only this, since it says nothing of the automatic passes' health. */
export function changeMetrics({ changes }: Report): Partial<Record<MetricName, number>> {
  const done = (...actions: Action[]): number =>
    changes.filter(({ action, outcome }) => outcome === "done" && actions.includes(action)).length;
  return { ObjectsWritten: done(...INSTALLING), ObjectsRemoved: done(...REMOVING) };
}

export function healthMetrics(report: Report): Partial<Record<MetricName, number>> {
  const failed = hasFailed(report);
  return {
    SuccessfulPasses: Number(!failed && !report.deferred),
    FailedPasses: Number(failed),
    Problems: report.problems.length,
    RemovalsHeld: report.changes.filter(({ action, reason }) => action === "keep" && HOLDS.has(reason)).length,
    FeaturesNeeded: report.features.filter(({ demand }) => demand === "Needed").length,
    FeaturesNotReady: [...readinessByFeature(report).values()].filter((isReady) => !isReady).length,
  };
}
