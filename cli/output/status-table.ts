import { describeSubject, type FeatureReport, type Report } from "../../shared/api/report.ts";
import { describeFootprint, timeLeft } from "./wording.ts";
import { addFootprints } from "../../shared/engine/report/footprint.ts";
import { noticeParagraphs, paintDemand, paragraphs, type Style } from "./text.ts";
import { columns, plain } from "./terminal.ts";
import { code, markdownNotices, table } from "./markdown.ts";
import { REMOVING } from "../../shared/engine/plan/step.ts";

const HEADINGS = ["FEATURE", "DEMAND", "STATE", "NEEDED BY", "OVERRIDES", "REMOVAL", "NOT COSTING"];

/** The headings, then a row for each feature. A column with nothing in it is left out, to spare the width. */
function statusRows(report: Report, now: number): string[][] {
  const rows = report.features.map((feature) => [
    feature.name,
    feature.demand,
    state(feature, report),
    askers(feature),
    overrides(feature),
    removal(feature, report, now),
    feature.saving ? describeFootprint(feature.saving) : "",
  ]);
  return [HEADINGS, ...rows].map((row) => row.filter((_, column) => rows.some((other) => other[column])));
}

function remarks({ features }: Report): string[] {
  const total = describeFootprint(addFootprints(features.flatMap(({ saving }) => saving ?? [])));
  const unready = features.filter(({ demand, ready }) => demand === "Needed" && !ready);
  return [
    ...(features.length === 0 ? ["There are no features."] : []),
    ...unready.map(({ name, message }) => `${name} is not ready: ${message}`),
    ...features.flatMap(({ name, cost }) =>
      cost ? `${name} is unused, and still costs ${describeFootprint(cost)}.` : [],
    ),
    ...(total ? [`Idle features are not costing ${total}.`] : []),
  ];
}

export function statusText(report: Report, style: Style): string {
  const rows = statusRows(report, style.now).map((row) => row.map((cell) => plain(cell) || "-"));
  const paint = (cell: string, row: number, column: number): string => {
    const feature = report.features[row - 1];
    if (!feature) return style.colours.bold(cell);
    return column === 1 ? paintDemand(feature.demand, style.colours) : cell;
  };
  return paragraphs([
    rows.length > 1 ? columns(rows, paint) : [],
    remarks(report).map(plain),
    ...noticeParagraphs(report, style),
  ]);
}

export function statusMarkdown(report: Report, now: number): string {
  const [headings = [], ...rows] = statusRows(report, now);
  return paragraphs([
    table(
      headings,
      rows.map((row) => row.map((cell) => code(cell))),
    ),
    remarks(report).map((remark) => `- ${code(remark, false)}`),
    ...markdownNotices("Problems", report.problems),
    ...markdownNotices("Warnings", report.warnings),
  ]);
}

function state({ name, state: reason }: FeatureReport, { changes }: Report): string {
  return changes.some((change) => change.feature === name && change.reason === "NotOurs")
    ? `${reason}, not ours`
    : reason;
}

function askers({ neededBy: [first], neededByCount }: FeatureReport): string {
  if (!first) return "";
  const who = first.at === "dependsOn" && "name" in first.source ? first.source.name : describeSubject(first.source);
  return neededByCount > 1 ? `${who} +${neededByCount - 1}` : who;
}

function overrides({ mode, suspended, overrides: fields = [] }: FeatureReport): string {
  const kinds = new Set(fields.map((field) => field.split(/[.[]/)[0]));
  return [...(mode === "Auto" ? [] : [mode]), ...(suspended ? ["suspend"] : []), ...kinds].join(",");
}

function removal({ name, demand }: FeatureReport, { changes }: Report, now: number): string {
  const own = changes.filter(({ feature }) => feature === name);
  const [next] = own.flatMap(({ removeAt }) => removeAt ?? []).toSorted();
  const part = demand === "Unused" ? "" : "a part ";
  if (own.some(({ action }) => REMOVING.includes(action))) return `${part}due`;
  if (next) return `${part}in ${timeLeft(next, now)}`;
  const held = own.find(({ action, reason }) => action === "keep" && reason !== "Protected" && reason !== "NotOurs");
  return held && demand !== "Needed" ? `held: ${held.reason}` : "";
}
