import { UnreadableError } from "./document/unreadable.ts";

/**
 * Inside quotes and brackets indentation means nothing, and the gateways' Go parser asks for none. Ours does, and has
 * no option not to. So this finds those stretches in one pass, and indents their lines.
 */

/** Deep nesting could otherwise make a short text very long. */
const MAX_ADDED_CHARACTERS = 20_000_000;

const LINE_END = /[^\r\n]*(?:\r\n?|\n|$)/y;
const SPACES = /[ \t]*/y;
const INDICATOR = /[-?:](?=\s|$)/y;
const DOCUMENT_MARKER = /(?:---|\.\.\.)(?=\s|$)/y;
const PROPERTY = /[&!]\S*/y;
const KEY_END = /[ \t]*:(?=\s|$)/y;
const PLAIN = /[^\r\n]*?(?=:(?:\s|$)|[ \t]#|[\r\n]|$)/y;
const QUOTED = /"[^"\\]*(?:\\[^][^"\\]*)*"|'[^']*(?:''[^']*)*'/y;
/** What stands between the brackets and quotes of a flow collection: separators, comments, properties and plain values. */
const IN_FLOW = /[\s,:?]+|#[^\r\n]*|[&!][^\s,[\]{}]*|[^"'[\]{}][^]*?(?=[,[\]{}]|:[\s,[\]{}]|\s#|$)/y;

/** Where the pattern ends if it matches at `at`. */
function after(pattern: RegExp, text: string, at: number): number | undefined {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}

export function withFlowIndented(text: string): string {
  const parts: string[] = [];
  let [copied, added] = [0, 0];
  const indent = (start: number, end: number, width: number): void => {
    const indented = text.slice(start, end).replace(/[\r\n](?![\r\n])/g, (lineBreak) => {
      added += width;
      if (added > MAX_ADDED_CHARACTERS)
        throw new UnreadableError(`it lacks more than ${MAX_ADDED_CHARACTERS} characters of indentation`);
      return lineBreak + " ".repeat(width);
    });
    if (indented.length === end - start) return;
    parts.push(text.slice(copied, start), indented);
    copied = end;
  };

  const state: LineState = { parent: -1, inScalar: false };
  for (let start = 0; start < text.length;) {
    const end = readLine(text, start, state, indent);
    start = after(LINE_END, text, end) ?? text.length;
  }
  return parts.join("") + text.slice(copied);
}

interface LineState {
  /** The column of the key or dash that the present value belongs to. */
  parent: number;
  /** Whether lines indented past that column go on with a block scalar or a plain one. */
  inScalar: boolean;
}

/** Reads one line outside quotes and brackets, and any such stretch that it opens. Returns where it stopped. */
function readLine(
  text: string,
  lineStart: number,
  state: LineState,
  onFlow: (start: number, end: number, width: number) => void,
): number {
  const marker = after(DOCUMENT_MARKER, text, lineStart);
  if (marker !== undefined) Object.assign(state, { parent: -1, inScalar: false });
  let nodeStart: number | undefined;
  for (let at = marker ?? lineStart; ;) {
    at = after(SPACES, text, at) ?? at;
    const first = text.charAt(at);
    if (/^[\r\n]?$/.test(first) || (state.inScalar && at - lineStart > state.parent)) return at;
    state.inScalar = false;
    if (first === "#") return at;

    const indicator = after(INDICATOR, text, at);
    if (indicator !== undefined) state.parent = at - lineStart;
    const property = after(PROPERTY, text, at);
    nodeStart = indicator === undefined ? (nodeStart ?? at) : undefined;
    if (indicator ?? property) {
      at = indicator ?? property ?? at;
      continue;
    }

    const isFlow = `"'[{`.includes(first);
    // What never closes runs to the end of the text, which the parser will then say.
    const end = (isFlow ? endOfFlow(text, at) : after(PLAIN, text, at)) ?? text.length;
    if (isFlow) onFlow(at, end, state.parent + 1);
    const keyEnd = "|>".includes(first) ? undefined : after(KEY_END, text, end);
    state.inScalar = keyEnd === undefined && !isFlow;
    if (keyEnd === undefined) return end;
    state.parent = (nodeStart ?? at) - lineStart;
    [at, nodeStart] = [keyEnd, undefined];
  }
}

function endOfFlow(text: string, start: number): number | undefined {
  let depth = 0;
  for (let at: number | undefined = start; at !== undefined && at < text.length;) {
    const change: number = Number("[{".includes(text.charAt(at))) - Number("]}".includes(text.charAt(at)));
    depth += change;
    at = change === 0 ? (after(QUOTED, text, at) ?? after(IN_FLOW, text, at)) : at + 1;
    if (depth === 0) return at;
  }
  return undefined;
}
