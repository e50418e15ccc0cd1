import { type NextStep } from "../../shared/util/shell.ts";
import { Advice, bare, type Message } from "../../shared/util/message.ts";

/** What a command shows to people. A view holds plain text and no layout; each format prints and escapes it. */

export type Tone = "good" | "bad" | "caution" | "quiet" | "strong";

export interface Cell {
  text: string;
  tone?: Tone;
  /** Set for Housekeeper's own vocabulary. Any other text may be a user's. */
  isOwnWord?: boolean;
  /** Set for a line that a person pastes into a shell. The text is the step's, after any `lead`. */
  step?: NextStep;
  lead?: string;
  /** Set for a sentence with a next step in it. The text is what it says to a reader with no flags. */
  advice?: Advice;
  /** What the page says in its place. A page has more room, and is read later. */
  onPage?: string;
  /** What the page sorts it by, if not its text. */
  order?: number;
}

export interface Row {
  cells: Cell[];
  /** Lines that stand under the row. */
  details?: Cell[];
  /** For the page: counts in equal periods, oldest first, with null where data is missing. */
  plot?: { periods: (number | null)[]; span: string };
  /** For the page: what the row can be selected by, such as its state. */
  facets?: Record<string, string[]>;
  /** A table under the row, such as a feature's changes. */
  rows?: Row[];
}

export interface Branch {
  text: string;
  branches: Branch[];
}

/** One thing that is asked for, and who asks. */
export interface Asked {
  name: string;
  state: Cell;
  askers: string[];
  /** How many more ask than are listed. */
  unlisted: number;
}

export type Block = {
  title?: string;
  /** Set for what only the HTML page has room for, or has in another place. */
  only?: "page" | "text";
} & (
  | { kind: "lines"; lines: Cell[] }
  /** A file to save, which no format may wrap. */
  | { kind: "file"; lines: string[] }
  | { kind: "notices"; title: string; tone: Tone; notices: { subject: string; message: Cell }[] }
  | { kind: "table"; headings?: string[]; rows: Row[]; detailsHeading?: string }
  | { kind: "tree"; root: Cell[]; branches: Branch[] }
  | { kind: "figures"; figures: { label: string; value: Cell; remark?: string }[] }
  | { kind: "picture"; asked: Asked[] }
);

export interface View {
  /** For the formats that make a document of their own. */
  title: string;
  subtitle?: string;
  blocks: Block[];
}

export function cell(text: Message, tone?: Tone): Cell {
  return { text: bare(text), tone, ...(text instanceof Advice && { advice: text }) };
}

export function ownWord(text: string, tone?: Tone): Cell {
  return { text, tone, isOwnWord: true };
}

export function inUtc(time: string): string {
  return `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`;
}

/** "in 14m" is false by the time that a page is opened, so there it gives the time itself. */
export function timeCell(lead: string, time: string, relative: string, tone?: Tone): Cell {
  return { text: lead + relative, onPage: `${lead}${lead && "at "}${inUtc(time)}`, order: Date.parse(time), tone };
}

export function shownOnly(format: Block["only"], blocks: readonly Block[]): Block[] {
  return blocks.map((block) => ({ ...block, only: format }));
}

export function commandCell(step: NextStep, lead = ""): Cell {
  return { text: lead + step.line, step, lead };
}

export function linesBlock(lines: readonly (Message | Cell)[]): Block {
  return {
    kind: "lines",
    lines: lines.map((line) => (typeof line === "string" || line instanceof Advice ? cell(line) : line)),
  };
}

/** A column with nothing in it is left out, to spare the width. */
export function tableBlock(headings: readonly string[], rows: readonly Row[]): Block & { kind: "table" } {
  const isUsed = headings.map((_, column) => rows.some(({ cells }) => cells[column]?.text));
  const used = <T>(items: readonly T[]): T[] => items.filter((_, column) => isUsed[column]);
  return { kind: "table", headings: used(headings), rows: rows.map((row) => ({ ...row, cells: used(row.cells) })) };
}

export function isEmpty(block: Block): boolean {
  switch (block.kind) {
    case "lines":
    case "file":
      return block.lines.length === 0;
    case "notices":
      return block.notices.length === 0;
    case "table":
      return block.rows.length === 0;
    case "picture":
      return block.asked.length === 0;
    default:
      return false;
  }
}
