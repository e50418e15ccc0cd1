import { type Block, linesBlock, type Tone } from "../view.ts";
import { describeSubject, type Subject } from "../../../shared/api/report.ts";
import { groupBy } from "../../../shared/util/collections.ts";

interface Message {
  subject: Subject | string;
  message: string;
}

/** Subjects with the same message share one entry. */
function noticesBlock(title: string, tone: Tone, messages: readonly Message[]): Block {
  const notices = [...groupBy(messages, ({ message }) => message)].map(([message, group]) => ({
    subject: group.map(({ subject }) => (typeof subject === "string" ? subject : describeSubject(subject))).join(", "),
    message,
  }));
  return { kind: "notices", title, tone, notices };
}

/** A result's problems, warnings and notes. */
export function noticeBlocks(result: {
  problems: readonly Message[];
  warnings?: readonly Message[];
  notes?: readonly string[];
}): Block[] {
  const { problems, warnings = [], notes = [] } = result;
  return [noticesBlock("Problems", "bad", problems), noticesBlock("Warnings", "caution", warnings), linesBlock(notes)];
}
