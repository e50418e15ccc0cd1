import type { Report } from "../../../shared/api/report.ts";

/** One team's misspelt name does not fail a pass. It fails whoever checks that all which is asked for can be had. */
export function withUnknownNamesFailing(report: Report): Report {
  const unknown = report.warnings.flatMap(({ reason, feature: _name, ...notice }) =>
    reason === "NoSuchFeature" ? { ...notice, reason } : [],
  );
  const warnings = report.warnings.filter(({ reason }) => reason !== "NoSuchFeature");
  return { ...report, problems: [...report.problems, ...unknown], warnings };
}
