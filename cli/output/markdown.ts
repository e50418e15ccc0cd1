import { describeSubject, type Report } from "../../shared/api/report.ts";
import { neededCondition } from "../../shared/engine/report/status.ts";
import { describeRef } from "../../shared/kubernetes/objects/object.ts";
import { plain } from "./terminal.ts";
import { paragraphs } from "./text.ts";
import { causeOf, fieldChangeOf, sections, totalsOf, verbOf } from "./wording.ts";

/** GitHub refuses a comment of more than 65,536 characters. */
const MAX_CHARACTERS = 60_000;

/** Users' words go in code spans, where no link, mention, image or HTML comes alive. */
export function code(text: string, inTable = true): string {
  const content = inTable
    ? plain(text)
        .replace(/\\(?=\\*\|)/g, "\\\\")
        .replaceAll("|", "\\|")
    : plain(text);
  const fence = "`".repeat(1 + Math.max(0, ...(content.match(/`+/g) ?? []).map((run) => run.length)));
  const padding = fence.length > 1 ? " " : "";
  return content && `${fence}${padding}${content}${padding}${fence}`;
}

export function table(headings: string[], rows: string[][]): string[] {
  return rows.length > 0
    ? [headings, headings.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`)
    : [];
}

export function markdownNotices(title: string, notices: Report["problems"] | Report["warnings"]): string[][] {
  const items = notices.map(
    ({ subject, message }) => `- ${code(describeSubject(subject), false)}: ${code(message, false)}`,
  );
  return items.length > 0 ? [[`**${title}**`], items] : [];
}

/** A report as a pull request comment. */
export function reportMarkdown(report: Report, now: number): string {
  const changes = sections(report).flatMap(({ name, feature, changes: own }) =>
    own.map((change) => [
      code(name),
      verbOf(change, report.dryRun),
      code(describeRef(change.object)),
      code(causeOf(change, now, feature) || (feature ? neededCondition(feature).message : "")),
    ]),
  );
  const diffs = report.changes.flatMap(({ object, diff = [] }) =>
    diff.length > 0
      ? [`- ${code(describeRef(object), false)}`, ...diff.map((field) => `  - ${code(fieldChangeOf(field), false)}`)]
      : [],
  );
  const features = report.features.map((feature) => [
    code(feature.name),
    feature.demand,
    code(neededCondition(feature).message),
  ]);
  const text = paragraphs([
    ["### Housekeeper"],
    [totalsOf(report)],
    ...markdownNotices("Problems", report.problems),
    table(["Feature", "Change", "Object", "Why"], changes),
    ...markdownNotices("Warnings", report.warnings),
    (report.notes ?? []).map((note) => `- ${code(note, false)}`),
    table(["Feature", "Demand", "Why"], features),
    ...(diffs.length > 0 ? [["**Changed fields**"], diffs] : []),
  ]);
  if (text.length <= MAX_CHARACTERS) return text;
  return `${text.slice(0, text.lastIndexOf("\n", MAX_CHARACTERS))}\n\nCut short to fit a comment; \`-o text\` has it all.`;
}
