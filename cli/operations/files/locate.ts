import { EVENT_ID, getScalarValue, SCALAR_STYLE, type Event } from "js-yaml";
import type { Notice, Position, Report } from "../../../shared/api/report.ts";
import { refKey } from "../../../shared/kubernetes/objects/object.ts";
import { lineAt } from "../../../shared/openapi/text.ts";
import { readEvents } from "../../../shared/openapi/yaml.ts";
import type { Contents, Origin } from "./contents.ts";
import { advice, type Message } from "../../../shared/util/message.ts";

/** Gives each notice about an object from a file that file's name, and the line. */
export function locate(report: Report, { origins, warnings }: Contents): Report {
  const located = <Reason>(notice: Notice<Reason>): Notice<Reason>[] => {
    const origin = "kind" in notice.subject ? origins.get(refKey(notice.subject)) : undefined;
    if (!origin) return [notice];
    const { positions = [{ path: [], message: notice.message }], ...rest } = notice;
    const subject = { ...notice.subject, file: origin.file };
    return positions.map((position) => ({ ...rest, subject, message: withLine(origin, position, notice.message) }));
  };
  return {
    ...report,
    problems: report.problems.flatMap(located),
    warnings: [...warnings, ...report.warnings.flatMap(located)],
  };
}

function withLine(origin: Origin, { path, line, message }: Position, wholeMessage: Message): Message {
  const field = find(origin, path);
  if (line === undefined) return advice`line ${field.line}: ${message}`;
  // Only in a literal block are the text's lines also the file's lines. They begin after the line of its key.
  return field.isLiteral
    ? advice`line ${field.line + line}: ${message}`
    : advice`line ${field.line}: in its text, ${wholeMessage}`;
}

/** The line of the key or item at a path, or of as much of the path as exists. */
function find({ text: raw, path: base }: Origin, within: readonly PropertyKey[]): { line: number; isLiteral: boolean } {
  const { source: text, events } = readEvents(raw);
  const [document, ...path] = [...base, ...within];
  let at = [...events.keys()].filter((index) => events[index]?.type === EVENT_ID.DOCUMENT)[Number(document)] ?? 0;
  at++;
  let offset = offsetOf(events[at]);

  for (const step of path) {
    const children = childrenOf(events, at);
    const isMapping = events[at]?.type === EVENT_ID.MAPPING;
    const isKey = (index: number, position: number): boolean => {
      const event = events[index];
      return position % 2 === 0 && event?.type === EVENT_ID.SCALAR && getScalarValue(text, event) === String(step);
    };
    const position = isMapping ? children.findIndex(isKey) : Number(step);
    const [start, value] = [children[position], children[position + Number(isMapping)]];
    if (start === undefined || value === undefined) break;
    offset = Math.max(offset, offsetOf(events[start]));
    at = value;
  }
  const last = events[at];
  return {
    line: lineAt(text, offset),
    isLiteral: last?.type === EVENT_ID.SCALAR && last.style === SCALAR_STYLE.LITERAL_BLOCK,
  };
}

function opens(event: Event | undefined): boolean {
  return event?.type === EVENT_ID.MAPPING || event?.type === EVENT_ID.SEQUENCE;
}

function childrenOf(events: Event[], parent: number): number[] {
  const children: number[] = [];
  for (let index = parent + 1, depth = Number(opens(events[parent])); depth > 0 && index < events.length; index++) {
    const isEnd = events[index]?.type === EVENT_ID.POP;
    if (depth === 1 && !isEnd) children.push(index);
    depth += Number(opens(events[index])) - Number(isEnd);
  }
  return children;
}

function offsetOf(event: Event | undefined): number {
  if (!event) return 0;
  if ("valueStart" in event) return event.valueStart;
  if ("start" in event) return event.start;
  return "anchorStart" in event ? event.anchorStart : 0;
}
