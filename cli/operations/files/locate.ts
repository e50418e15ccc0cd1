import { EVENT_ID, getScalarValue, SCALAR_STYLE, type Event } from "js-yaml";
import type { Notice, Problem, Report } from "../../../shared/api/report.ts";
import { describeIssue } from "../../../shared/api/validation.ts";
import { readFeatureService, readFlagService } from "../../../shared/engine/features/parse.ts";
import { refKey } from "../../../shared/kubernetes/objects/object.ts";
import { lineAt } from "../../../shared/openapi/text.ts";
import { readEvents } from "../../../shared/openapi/yaml.ts";
import { parseFieldPath } from "../../../shared/util/field-path.ts";
import type { Contents, Origin } from "./contents.ts";

/** Gives each notice about an object from a file that file's name, and the line. */
export function locate(report: Report, { origins, warnings }: Contents): Report {
  const place = <Reason>(notice: Notice<Reason>, messages: (origin: Origin) => string[]): Notice<Reason>[] => {
    const origin = "kind" in notice.subject ? origins.get(refKey(notice.subject)) : undefined;
    if (!origin) return [notice];
    return messages(origin).map((message) => ({
      ...notice,
      subject: { ...notice.subject, file: origin.file },
      message,
    }));
  };
  return {
    ...report,
    problems: report.problems.flatMap((problem) => place(problem, (origin) => messagesOf(problem, origin))),
    warnings: [
      ...warnings,
      ...report.warnings.flatMap((warning) => place(warning, (origin) => [atLine(origin, warning.message)])),
    ],
  };
}

function messagesOf({ reason, message }: Problem, origin: Origin): string[] {
  if (reason === "InvalidFeature") {
    const { object } = origin;
    const context = { flagNamespace: object.metadata.namespace ?? "", defaultImage: "", files: [], crdUid: "" };
    const { issues } = object.kind === "FlagService" ? readFlagService(object, context) : readFeatureService(object);
    if (issues) return issues.map((issue) => `line ${find(origin, issue.path).line}: ${describeIssue(issue)}`);
  }
  const [, key, line, cause] = /^(?:(\S+): )?line (\d+): (.*)$/s.exec(message) ?? [];
  if (reason !== "UnreadableDefinition" || !line) return [atLine(origin, message)];
  // The lines of a literal block are the file's own, counted from the line after its key.
  const holder = origin.object.kind === "ConfigMap" && key ? ["data", key] : (parseFieldPath(key ?? "spec.spec") ?? []);
  const found = find(origin, holder);
  return [
    found.isLiteral ? `line ${found.line + Number(line)}: ${cause}` : `line ${found.line}: in its text, ${message}`,
  ];
}

/** A message that starts with a path points at that field, and any other at the object. */
function atLine(origin: Origin, message: string): string {
  const steps = /^spec[^\s:]*/.exec(message)?.[0].match(/[^.[\]"]+/g) ?? [];
  return `line ${find(origin, steps).line}: ${message}`;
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
