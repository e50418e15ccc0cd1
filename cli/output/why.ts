import { describeSubject, type FeatureReport, type Report } from "../../shared/api/report.ts";
import { changeLines, noticeParagraphs, paintDemand, paragraphs, type Style } from "./text.ts";
import { plain } from "./terminal.ts";
import { neededCondition } from "../../shared/engine/report/status.ts";

function dependentsOf(feature: FeatureReport | undefined): string[] {
  return (feature?.neededBy ?? []).flatMap(({ at, source }) =>
    at === "dependsOn" && "name" in source ? source.name : [],
  );
}

/** The part of a report that bears on one feature: it comes first, then those through which it is needed. */
export function reportOn(report: Report, name: string): Report {
  const byName = new Map(report.features.map((feature) => [feature.name, feature]));
  const chain = new Set([name]);
  for (const link of chain) for (const dependent of dependentsOf(byName.get(link))) chain.add(dependent);
  const bears = ({ feature }: { feature?: string }): boolean => feature === undefined || chain.has(feature);
  return {
    ...report,
    features: [...chain].flatMap((link) => byName.get(link) ?? []),
    changes: report.changes.filter(({ feature }) => feature === name),
    problems: report.problems.filter(bears),
    warnings: report.warnings.filter(bears),
  };
}

export function whyText(report: Report, name: string, ways: readonly string[], style: Style): string {
  const { bold } = style.colours;
  const feature = report.features.find((one) => one.name === name);
  if (!feature) {
    const heading = `${bold(plain(name))} is gone, and these objects were its:`;
    return paragraphs([[heading, ...changeLines(report.changes, true, style)], ...noticeParagraphs(report, style)]);
  }
  const hasChain = feature.neededBy.length > 0;
  const cause =
    hasChain && feature.mode === "Auto" && feature.demand === "Needed" ? "" : `: ${neededCondition(feature).message}`;
  return paragraphs([
    [
      `${bold(plain(name))} is ${paintDemand(feature.demand, style.colours)}${plain(cause)}`,
      ...tree(feature, report, "", [name]),
    ],
    feature.demand === "Unused" && feature.mode !== "Disabled"
      ? ["Any of these would ask for it:", ...ways.map((way) => `  ${plain(way)}`)]
      : [],
    [plain(`${feature.state}: ${feature.message}`), ...changeLines(report.changes, true, style, feature)],
    ...noticeParagraphs(report, style),
  ]);
}

function tree(feature: FeatureReport, report: Report, indent: string, above: string[]): string[] {
  const branches = feature.neededBy.map(({ source, key, at, field }) => {
    const dependent =
      at === "dependsOn" && report.features.find(({ name }) => "name" in source && name === source.name);
    if (!dependent)
      return { label: `${describeSubject(source)}${key ? ` key ${key}` : ""}: ${at}${field ? `, ${field}` : ""}` };
    return {
      label: `${dependent.name} depends on it${dependent.mode === "Enabled" ? ", and is Enabled" : ""}`,
      dependent,
    };
  });
  const unlisted = feature.neededByCount - branches.length;
  if (unlisted > 0) branches.push({ label: `and ${unlisted} more` });

  return branches.flatMap(({ label, dependent }, index) => {
    const isLast = index === branches.length - 1;
    const below = dependent && !above.includes(dependent.name);
    const lines = below ? tree(dependent, report, indent + (isLast ? "   " : "│  "), [...above, dependent.name]) : [];
    return [`${indent}${isLast ? "└─" : "├─"} ${plain(label)}`, ...lines];
  });
}
