import type { Report } from "../../shared/api/report.ts";
import { NO_RESULTS } from "../../shared/engine/execute/results.ts";
import type { Decision } from "../../shared/engine/plan/decide.ts";
import { summarise } from "../../shared/engine/report/summary.ts";
import { diffOfApply } from "./diff.ts";

/** The report of a dry run that reached this decision. */
export function previewOf(decision: Decision, withDiff = false): Report {
  return summarise(decision, NO_RESULTS, { dryRun: true, diff: withDiff ? diffOfApply : undefined });
}
