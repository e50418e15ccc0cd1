import stringWidth from "string-width";
import { type Block, type Branch, type Cell, cell, isEmpty, type Row, type Tone } from "../view.ts";
import { type Colours, coloursFor, plain } from "../terminal.ts";
import { widthOf, wrap, wrapCommand } from "../wrap.ts";

export interface Screen {
  colours: Colours;
  width: number;
}

const GAP = 2;
/** A column that would be wrapped to less than this goes under its row instead. */
const MIN_WRAPPED_WIDTH = 32;

export function screenOf(stream: NodeJS.WriteStream): Screen {
  return { colours: coloursFor(stream), width: widthOf(stream) };
}

/** Blocks for a terminal, fitted to its width. */
export function asText(blocks: readonly Block[], screen: Screen): string {
  return blocks
    .filter((block) => block.only !== "page" && !isEmpty(block))
    .map((block) => linesOf(block, screen).join("\n"))
    .join("\n\n");
}

function linesOf(block: Block, screen: Screen): string[] {
  switch (block.kind) {
    case "lines":
      return block.lines.flatMap((line) => flow(line, screen, line.step ? "  " : ""));
    case "file":
      return block.lines.map(plain);
    case "notices":
      return [
        screen.colours.bold(paint(block.title, block.tone, screen)),
        ...block.notices.flatMap(({ subject, message }) =>
          flow(cell(`${subject}: ${message.text}`), screen, "  ", "    "),
        ),
      ];
    case "table":
      return tableLines(block.rows, screen, "", block.headings);
    case "tree": {
      const root = block.root.map(({ text, tone }) => paint(plain(text), tone, screen)).join("");
      return [...wrap(root, screen.width), ...branchLines(block.branches, screen, "")];
    }
    default:
      return [];
  }
}

function paint(text: string, tone: Tone | undefined, { colours }: Screen): string {
  const tints = {
    good: colours.green,
    bad: colours.red,
    caution: colours.yellow,
    quiet: colours.dim,
    strong: colours.bold,
  };
  return tone && text ? tints[tone](text) : text;
}

/** One text over as many lines as it needs. The first line begins with `first`, and the others with `rest`. */
function flow({ text, tone, step }: Cell, screen: Screen, first: string, rest = first): string[] {
  const lines = (step ? wrapCommand : wrap)(plain(text), Math.max(10, screen.width - rest.length));
  return lines.map((line, index) => (index === 0 ? first : rest) + paint(line, tone, screen));
}

function branchLines(branches: readonly Branch[], screen: Screen, indent: string): string[] {
  return branches.flatMap((branch, index) => {
    const [fork, stem] = index === branches.length - 1 ? ["└─ ", "   "] : ["├─ ", "│  "];
    return [
      ...flow(cell(branch.text), screen, indent + fork, indent + stem),
      ...branchLines(branch.branches, screen, indent + stem),
    ];
  });
}

/** The columns that fit stand side by side. The last may be wrapped, and any others go under their row. */
function tableLines(rows: readonly Row[], screen: Screen, indent: string, headings?: readonly string[]): string[] {
  const all: Row[] = headings ? [{ cells: headings.map((heading) => cell(heading, "strong")) }, ...rows] : [...rows];
  const widths: number[] = [];
  for (const { cells } of all)
    cells.forEach(({ text }, column) => (widths[column] = Math.max(widths[column] ?? 0, stringWidth(plain(text)))));
  const startOf = (column: number): number =>
    widths.slice(0, column).reduce((sum, width) => sum + width + GAP, indent.length);
  const overflowing = widths.findIndex((width, column) => startOf(column) + width > screen.width);
  const isLastWrapped = overflowing === widths.length - 1 && screen.width - startOf(overflowing) >= MIN_WRAPPED_WIDTH;
  const beside = overflowing < 0 || isLastWrapped ? widths.length : Math.max(1, overflowing);
  const under = `${indent}${indent ? "    " : "  "}`;

  return all.flatMap(({ cells, details = [], rows: inner = [] }, index) => {
    // A short last cell may fit although its column does not.
    const hasRoom =
      !headings &&
      beside === cells.length - 1 &&
      startOf(beside) + stringWidth(plain(cells[beside]?.text ?? "")) <= screen.width;
    const shown = cells
      .slice(0, hasRoom ? cells.length : beside)
      .map((one) => (headings && !one.text ? cell("-") : one));
    const lead = shown.slice(0, -1).map(({ text, tone }, column) => {
      const padding = (widths[column] ?? 0) + GAP - stringWidth(plain(text));
      return paint(plain(text), tone, screen) + " ".repeat(padding);
    });
    const moved = cells.flatMap(({ text }, column) =>
      column >= shown.length && text ? labelled(text, headings?.[column]) : [],
    );
    return [
      ...flow(shown.at(-1) ?? cell(""), screen, indent + lead.join(""), " ".repeat(startOf(lead.length))).map((line) =>
        line.trimEnd(),
      ),
      ...(moved.length > 0 && !(headings && index === 0) ? flow(cell(moved.join("; "), "quiet"), screen, under) : []),
      ...details.flatMap((detail) => flow(detail, screen, under, detail.step ? under : `${under}  `)),
      ...tableLines(inner, screen, `${indent}  `),
    ];
  });
}

function labelled(text: string, heading: string | undefined): string {
  if (heading === undefined) return text;
  return `${heading === heading.toUpperCase() ? heading.toLowerCase() : heading}: ${text}`;
}
