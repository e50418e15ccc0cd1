import type { Change, Demand, FeatureReport, Report } from "../../../shared/api/report.ts";
import { cell, inUtc, linesBlock, ownWord, type Row, type Tone, type View } from "../view.ts";
import { causeOf, fieldChangeOf, sections, totalsOf, verbOf, VERBS } from "../wording.ts";
import { describeRef } from "../../../shared/kubernetes/objects/object.ts";
import { counted } from "../../../shared/util/text.ts";
import { noticeBlocks } from "./notices.ts";
import { policiesBlock, savingLines } from "./policies.ts";
import { neededCondition } from "../../../shared/api/needed-condition.ts";
import { advice, bare, type Message } from "../../../shared/util/message.ts";

export const DEMAND_TONES: Record<Demand, Tone> = { Needed: "good", Unused: "quiet", Unknown: "caution" };

const SIGN_TONES: Record<string, Tone> = { "+": "good", "-": "bad", "!": "bad", "=": "quiet" };
/** A shorter reason is as quick to read as a pointer to it. */
const LONG_REASON = 30;

/** Gives a long reason the first time that it is met, and after that points back to it. */
type SayOnce = (reason: Message, subject: string) => Message;

function sayingOnce(): SayOnce {
  const firstFor = new Map<string, string>();
  let last: string | undefined;
  return (message, subject) => {
    const reason = bare(message);
    const [first, isSameAsLast] = [firstFor.get(reason), reason === last];
    last = reason;
    if (reason.length <= LONG_REASON) return message;
    if (first !== undefined) return isSameAsLast ? "as above" : `as for ${first}`;
    firstFor.set(reason, subject);
    return message;
  };
}

/** A report as a plan: each feature, why it is wanted or not, and what happens to its objects and when. */
export function reportView(report: Report, now: number): View {
  const [forFeatures, forChanges] = [sayingOnce(), sayingOnce()];
  // A policy may cover thousands, so a pass lists only those that it changed. Its counts stand for the rest.
  const shown = sections(report).filter(
    ({ feature, changes }) => report.dryRun || !feature?.policy || changes.some(({ outcome }) => outcome !== "held"),
  );
  const exempt = (report.dryRun ? (report.policies ?? []) : []).flatMap(({ name, exemptions }) =>
    exemptions.flatMap(({ workloads, message }) =>
      workloads.map((ref): Row => ({
        cells: [cell(`${name}/${ref.namespace}/${ref.name}`, "strong"), cell("Exempt", "quiet"), cell(message)],
      })),
    ),
  );
  const rows = shown.map(({ name, feature, changes }): Row => {
    const why =
      feature &&
      advice`${forFeatures(neededCondition(feature).message, name)}${feature.suspended ? "; suspended" : ""}`;
    return {
      cells: [
        cell(name, "strong"),
        ...(feature && why ? [cell(feature.demand, DEMAND_TONES[feature.demand]), cell(why)] : []),
      ],
      rows: changeRows(changes, report.dryRun, now, feature, forChanges),
    };
  });
  return {
    title: "Housekeeper",
    blocks: [
      { kind: "table", rows: [...rows, ...exempt] },
      policiesBlock(report),
      ...noticeBlocks(report),
      linesBlock([...savingLines(report), ownWord(totalsOf(report))]),
    ],
  };
}

export function changeRows(
  changes: readonly Change[],
  dryRun: boolean,
  now: number,
  feature?: FeatureReport,
  sayOnce = sayingOnce(),
): Row[] {
  return changes.map((change) => {
    const isFailed = change.outcome === "failed";
    const [sign, object] = [isFailed ? "!" : VERBS[change.action].sign, describeRef(change.object)];
    return {
      cells: [
        cell(`${sign} ${verbOf(change, dryRun)}`, SIGN_TONES[sign] ?? "caution"),
        cell(object),
        // A failure's cause stands under Problems.
        {
          ...cell(sayOnce(isFailed ? "" : causeOf(change, now, feature), object), "quiet"),
          onPage:
            (change.thenHeld ?? change.proviso)
              ? undefined
              : change.removeAt && `${change.sleeps ? "sleeps" : "is deleted"} at ${inUtc(change.removeAt)}`,
        },
      ],
      details: change.diff?.map((field) => cell(fieldChangeOf(field))),
    };
  });
}

/** A report for a pull request. A comment may be cut short, so what matters most comes first. */
export function commentView(report: Report, now: number): View {
  const sayOnce = sayingOnce();
  const acts = ({ changes }: { changes: Change[] }): boolean => changes.some(({ outcome }) => outcome !== "held");
  const all = sections(report);
  const changed = all.filter(acts);
  const held = all.filter((one) => !acts(one) && one.changes.length > 0);
  const changes = [...changed, ...held].flatMap(({ name, feature, changes: own }) =>
    own.map((change): Row => {
      const why = causeOf(change, now, feature) || (feature ? neededCondition(feature).message : "");
      const object = describeRef(change.object);
      return { cells: [cell(name), ownWord(verbOf(change, report.dryRun)), cell(object), cell(sayOnce(why, object))] };
    }),
  );
  const touched = new Set([...changed, ...held].map(({ name }) => name));
  const listed = report.features.filter(({ name, demand }) => touched.has(name) || demand === "Unknown");
  const rest = report.features.length - listed.length;
  const features = listed.map((feature) => ({
    cells: [cell(feature.name), ownWord(feature.demand), cell(neededCondition(feature).message)],
  }));
  const fields = report.changes.flatMap(({ object, diff = [] }) =>
    diff.map((field) => ({ subject: describeRef(object), message: cell(fieldChangeOf(field)) })),
  );
  return {
    title: "Housekeeper",
    blocks: [
      linesBlock([totalsOf(report), ...savingLines(report)].map((line) => ownWord(line))),
      ...noticeBlocks({ problems: report.problems }),
      policiesBlock(report),
      { kind: "table", headings: ["Feature", "Change", "Object", "Why"], rows: changes },
      ...noticeBlocks({ ...report, problems: [] }),
      { kind: "table", headings: ["Feature", "Demand", "Why"], rows: features },
      linesBlock(
        rest > 0 ? [ownWord(`${counted(rest, listed.length > 0 ? "other feature" : "feature")} unchanged.`)] : [],
      ),
      { kind: "notices", title: "Changed fields", tone: "quiet", notices: fields },
    ],
  };
}
