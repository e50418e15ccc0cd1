import { cell, commandCell, linesBlock, ownWord, type Block, type Cell, type Tone, type View } from "../view.ts";
import { type Subject } from "../../../shared/api/report.ts";
import { groupBy } from "../../../shared/util/collections.ts";
import type { Finding } from "../../operations/doctor/finding.ts";
import { counted } from "../../../shared/util/text.ts";
import { describeSubject } from "../../../shared/api/describe.ts";
import { advice, type Message } from "../../../shared/util/message.ts";
import { NextStep } from "../../../shared/util/shell.ts";
import { writtenFor } from "../next-steps.ts";

interface Notice {
  subject: Subject | string;
  message: Message;
}

/** After more subjects than this, their message would be hard to find, so it comes first. */
const FEW_SUBJECTS = 5;

/** Subjects with the same message share one entry, unless its steps lead to different clusters. */
function noticesBlock(title: string, tone: Tone, messages: readonly Notice[]): Block {
  const notices = [...groupBy(messages, ({ message }) => writtenFor({}, message)).values()].map((group) => {
    const message = group[0]?.message ?? "";
    const names = group.map(({ subject }) => (typeof subject === "string" ? subject : describeSubject(subject)));
    return names.length > FEW_SUBJECTS
      ? {
          subject: `${names[0]} and ${names.length - 1} others`,
          message: cell(advice`${message} (also ${names.slice(1).join(", ")})`),
        }
      : { subject: names.join(", "), message: cell(message) };
  });
  return { kind: "notices", title, tone, notices };
}

/** A result's problems, warnings and notes. */
export function noticeBlocks(result: {
  problems: readonly Notice[];
  warnings?: readonly Notice[];
  notes?: readonly Message[];
}): Block[] {
  const { problems, warnings = [], notes = [] } = result;
  return [noticesBlock("Problems", "bad", problems), noticesBlock("Warnings", "caution", warnings), linesBlock(notes)];
}

const TONES: Record<Finding["status"], Tone> = { ok: "good", warning: "caution", failed: "bad" };

function fixCell(fix: Message | NextStep): Cell {
  return fix instanceof NextStep ? commandCell(fix, "fix: ") : cell(advice`fix: ${fix}`);
}

export function findingsBlock(findings: readonly Finding[]): Block {
  const rows = findings.map(({ status, check, message, fix }) => ({
    cells: [ownWord(status, TONES[status]), cell(check), cell(message)],
    details: fix ? [fixCell(fix)] : [],
  }));
  return { kind: "table", rows };
}

export function findingsView(findings: readonly Finding[]): View {
  const count = (wanted: Finding["status"]): number => findings.filter(({ status }) => status === wanted).length;
  const totals = `${counted(count("failed"), "failure")}, ${counted(count("warning"), "warning")}.`;
  return { title: "Housekeeper: checks", blocks: [findingsBlock(findings), linesBlock([ownWord(totals)])] };
}
