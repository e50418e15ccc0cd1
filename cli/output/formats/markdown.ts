import { type Block, type Branch, isEmpty, type Row, type View } from "../view.ts";
import { plain } from "../terminal.ts";

/** GitHub refuses a comment of more than 65,536 characters. */
const MAX_CHARACTERS = 60_000;

/** Users' words go in code spans, where no link, mention, image or HTML comes alive. */
function code(text: string, inTable = true): string {
  const content = inTable
    ? plain(text)
        .replace(/\\(?=\\*\|)/g, "\\\\")
        .replaceAll("|", "\\|")
    : plain(text);
  const fence = "`".repeat(1 + Math.max(0, ...(content.match(/`+/g) ?? []).map((run) => run.length)));
  const padding = fence.length > 1 ? " " : "";
  return content && `${fence}${padding}${content}${padding}${fence}`;
}

/** A view as a comment on a pull request. */
export function asMarkdown({ title, blocks }: View): string {
  const shown = blocks.filter((block) => block.only !== "page" && !isEmpty(block));
  const text = [`### ${title}`, ...shown.map((block) => linesOf(block).join("\n"))].join("\n\n");
  if (text.length <= MAX_CHARACTERS) return text;
  return `${text.slice(0, text.lastIndexOf("\n", MAX_CHARACTERS))}\n\nCut short to fit a comment; \`-o text\` has it all.`;
}

function linesOf(block: Block): string[] {
  switch (block.kind) {
    case "lines":
      return block.lines.map(({ text, isOwnWord }) => (isOwnWord ? text : `- ${code(text, false)}`));
    case "file":
      return block.lines.map((line) => `    ${plain(line)}`);
    case "notices":
      return [
        `**${block.title}**`,
        "",
        ...block.notices.map(({ subject, message }) => `- ${code(subject, false)}: ${code(message.text, false)}`),
      ];
    case "table":
      return tableLines(block.rows, block.headings);
    case "tree":
      return branchLines([{ text: block.root.map(({ text }) => text).join(""), branches: block.branches }], "");
    default:
      return [];
  }
}

function branchLines(branches: readonly Branch[], indent: string): string[] {
  return branches.flatMap((branch) => [
    `${indent}- ${code(branch.text, false)}`,
    ...branchLines(branch.branches, `${indent}  `),
  ]);
}

function tableLines(rows: readonly Row[], headings: readonly string[] = rows[0]?.cells.map(() => "") ?? []): string[] {
  const hasDetails = rows.some(({ details }) => details?.length);
  // A fleet's headings are the names of its features.
  const top = [...headings, ...(hasDetails ? ["DETAILS"] : [])].map((text) =>
    /^[A-Za-z ]*$/.test(text) ? text : code(text),
  );
  const body = rows.map(({ cells, details = [] }) => [
    ...cells.map(({ text, isOwnWord }) => (isOwnWord ? text : code(text))),
    ...(hasDetails ? [code(details.map(({ text }) => text).join("; "))] : []),
  ]);
  return [top, top.map(() => "---"), ...body].map((cells) => `| ${cells.join(" | ")} |`);
}
