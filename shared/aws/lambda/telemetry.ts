import { Logger } from "@aws-lambda-powertools/logger";
import { Metrics, MetricUnit } from "@aws-lambda-powertools/metrics";
import { type Notice, type Report } from "../../api/report.ts";
import { describeRef } from "../../kubernetes/objects/object.ts";
import { METRIC_NAMESPACE } from "./metrics.ts";
import { describeSubject } from "../../api/describe.ts";

/** Only fields of the report are logged: never an event, an object's content or a request. */
export const logger = new Logger({ serviceName: "housekeeper" });

/** The most changes, problems and warnings that one pass logs, each. A lasting problem is logged by every pass. */
export const MAX_LOGGED = 200;

export function logReport(report: Report): void {
  const { dryRun, deferred, problems, warnings } = report;
  const changes = report.changes.filter(({ action }) => action !== "keep" && action !== "skip");

  for (const { action, outcome, reason, feature, object, message, removeAt } of changes.slice(0, MAX_LOGGED)) {
    logger.info("Change", { action, outcome, reason, feature, object: describeRef(object), detail: message, removeAt });
  }
  for (const problem of problems.slice(0, MAX_LOGGED)) logger.error("Problem", fieldsOf(problem));
  for (const warning of warnings.slice(0, MAX_LOGGED)) logger.warn("Warning", fieldsOf(warning));
  logger.info("Pass ended", {
    dryRun,
    deferred,
    changes: changes.length,
    problems: problems.length,
    warnings: warnings.length,
  });
}

function fieldsOf({ subject, reason, message, feature }: Notice<string>): Record<string, unknown> {
  return { reason, subject: describeSubject(subject), feature, detail: message };
}

export function publishMetrics(dimensions: Record<string, string>, values: Record<string, number>): void {
  const metrics = new Metrics({ namespace: METRIC_NAMESPACE, defaultDimensions: dimensions });
  for (const [name, value] of Object.entries(values)) metrics.addMetric(name, MetricUnit.Count, value);
  metrics.publishStoredMetrics();
}
