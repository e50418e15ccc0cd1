import { describeSubject, type Change, type Demand, type FeatureReport, type Report } from "../../shared/api/report.ts";
import { neededCondition } from "../../shared/engine/report/status.ts";
import { describeRef } from "../../shared/kubernetes/objects/object.ts";
import { columns, plain, type Colours } from "./terminal.ts";
import { causeOf, fieldChangeOf, sections, totalsOf, verbOf, VERBS } from "./wording.ts";

export interface Style {
  colours: Colours;
  now: number;
}

export function paintDemand(demand: Demand, { green, dim, yellow }: Colours, text: string = demand): string {
  return { Needed: green, Unused: dim, Unknown: yellow }[demand](text);
}

/** A report as a plan: each feature, why it is wanted or not, and what happens to its objects and when. */
export function reportText(report: Report, style: Style): string {
  const { bold } = style.colours;
  const all = sections(report);
  const width = Math.max(0, ...report.features.map(({ name }) => plain(name).length));
  const features = all.flatMap(({ name, feature, changes }) => {
    const heading = feature ? `${bold(plain(name).padEnd(width))}  ${demandLine(feature, style)}` : bold(plain(name));
    return [heading, ...changeLines(changes, report.dryRun, style, feature)];
  });
  return paragraphs([features, ...noticeParagraphs(report, style), [totalsOf(report)]]);
}

function demandLine(feature: FeatureReport, { colours }: Style): string {
  const why = plain(neededCondition(feature).message) + (feature.suspended ? "; suspended" : "");
  return `${paintDemand(feature.demand, colours, feature.demand.padEnd("Unknown".length))}  ${why}`;
}

export function changeLines(
  changes: readonly Change[],
  dryRun: boolean,
  style: Style,
  feature?: FeatureReport,
): string[] {
  const { colours, now } = style;
  const rows = changes.map((change) => [
    `${change.outcome === "failed" ? "!" : VERBS[change.action].sign} ${verbOf(change, dryRun)}`,
    plain(describeRef(change.object)),
    // A failure's cause stands under Problems.
    change.outcome === "failed" ? "" : plain(causeOf(change, now, feature)),
  ]);
  const paint = (cell: string, row: number, column: number): string => {
    const tint = { "+": colours.green, "-": colours.red, "!": colours.red, "=": colours.dim }[
      rows[row]?.[0]?.[0] ?? ""
    ];
    return cell && ([tint ?? colours.yellow, String, colours.dim][column] ?? String)(cell);
  };
  return columns(rows, paint).flatMap((line, index) => [
    `  ${line}`,
    ...(changes[index]?.diff ?? []).map((field) => `      ${plain(fieldChangeOf(field))}`),
  ]);
}

export function noticeParagraphs({ problems, warnings, notes = [] }: Report, { colours }: Style): string[][] {
  const listed = (title: string, notices: Report["problems"] | Report["warnings"]): string[] => {
    const lines = notices.map(({ subject, message }) => `  ${plain(`${describeSubject(subject)}: ${message}`)}`);
    return lines.length > 0 ? [colours.bold(title), ...lines] : [];
  };
  return [listed(colours.red("Problems"), problems), listed(colours.yellow("Warnings"), warnings), notes.map(plain)];
}

export function paragraphs(blocks: readonly string[][]): string {
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}
