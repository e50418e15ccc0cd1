import { constructFromEvents, EVENT_ID, parseEvents, YAMLException, type Event } from "js-yaml";
import { noUsage } from "./usage.ts";
import { SCHEMA } from "./yaml-schema.ts";
import { UnreadableError } from "./unreadable.ts";
import { clip } from "../util/text.ts";
import { messageOf } from "../util/errors.ts";

export const LIMITS = {
  /** Four times what etcd stores in one object. */
  characters: 6 * 2 ** 20,
  /** Counted roughly, by their punctuation. */
  values: 400_000,
  nesting: 100,
  /** Values, counted with every alias expanded. */
  expandedValues: 2_000_000,
  mergedKeys: 200_000,
} as const;

const CAUSES: [RegExp, string][] = [
  [/^tab characters/, "a tab is used as indentation"],
  [/^duplicated mapping key/, "a key appears twice in one mapping"],
  [/complex keys/, "a mapping or list is used as a key; is this a template with {{ }} left in it?"],
  [/non-printable|null byte/, "it holds a control character; is it binary, or UTF-16 read as UTF-8?"],
  [/maxDepth/, `it is nested more than ${LIMITS.nesting} levels deep`],
  [/maxTotalMergeKeys/, `it merges more than ${LIMITS.mergedKeys} keys with <<`],
];

/** Common paste mistakes. The parser reports each of them a line or two too late. */
const LIKELY_CAUSES: [RegExp, string][] = [
  [/^```/, "a Markdown fence"],
  [/^\s*\/[/*]/, "a comment that JSON does not allow"],
  [/:\u00A0/, "a no-break space after a colon"],
  [/^<{7} /, "a merge conflict marker"],
];

/** What opens or separates values. Each costs the parser some hundred bytes, so they are counted first. */
const PUNCTUATION = /[[{,]|[:?-](?![\w/])/g;
/** How much text may be parsed again and again to make up for missing indentation. */
const REPARSE_CHARACTERS = 20_000_000;

/** Picks the events that are worth building into values. */
export type EventSelector = (events: Event[], source: string) => Event[];

/** The documents of a YAML or JSON text, empty ones as null. JSON is read as YAML, to catch duplicate keys. */
export function parseDocuments(text: string, select?: EventSelector, usage = noUsage()): unknown[] {
  checkSize(text);
  try {
    const { source, events: all } = readEvents(text);
    const events = select?.(all, source) ?? all;
    const documents = constructFromEvents(events, { source, schema: SCHEMA, maxTotalMergeKeys: LIMITS.mergedKeys });
    if (events.some(({ type }) => type === EVENT_ID.ALIAS)) usage.expandedValues = checkExpansion(documents);
    return documents;
  } catch (error) {
    // The parser does not say how many keys it merged, so a text that it gave up on counts as the most allowed.
    if (error instanceof YAMLException && error.reason.includes("maxTotalMergeKeys"))
      usage.expandedValues = LIMITS.expandedValues;
    throw explainYamlError(error);
  }
}

/** The parser's events, and the text that they point into, which has the same lines as the one given. */
export function readEvents(text: string): { source: string; events: Event[] } {
  // Joining files leaves a byte order mark at the start of each, where it would become part of a key.
  let source = text.includes("\uFEFF") ? text.replace(/^\uFEFF+/gm, "") : text;
  for (let parsed = 0; ; parsed += source.length) {
    try {
      return { source, events: parseEvents(source, { maxDepth: LIMITS.nesting }) };
    } catch (error) {
      // Inside brackets and quotes indentation means nothing, and the gateways' Go parser asks for none.
      const mark = error instanceof YAMLException && error.reason === "deficient indentation" && error.mark;
      if (!mark || parsed > REPARSE_CHARACTERS) throw error;
      source = source.slice(0, mark.position) + " ".repeat(64) + source.slice(mark.position);
    }
  }
}

function checkSize(text: string): void {
  if (text.length > LIMITS.characters) {
    throw new UnreadableError(`it has ${text.length} characters, and the limit is ${LIMITS.characters}`);
  }
  if (text.length <= LIMITS.values) return;
  let values = 0;
  for (PUNCTUATION.lastIndex = 0; PUNCTUATION.test(text);) {
    if (++values > LIMITS.values) throw new UnreadableError(`it has more than ${LIMITS.values} values`);
  }
}

function explainYamlError(error: unknown): UnreadableError {
  if (!(error instanceof YAMLException)) return new UnreadableError(clip(messageOf(error), 120));
  const cause = CAUSES.find(([pattern]) => pattern.test(error.reason))?.[1] ?? clip(error.reason, 120);
  if (!error.mark) return new UnreadableError(cause);
  const { line, buffer } = error.mark;
  const upToFault = buffer.split(/\r\n?|\n/, line + 1);
  for (const [pattern, likely] of LIKELY_CAUSES) {
    const at = upToFault.findLastIndex((text) => pattern.test(text));
    if (at >= 0 && at >= line - 2) return new UnreadableError(`${cause}; line ${at + 1} has ${likely}`, line + 1);
  }
  return new UnreadableError(cause, line + 1);
}

/** Measures what the aliases would expand to, visiting each shared node once. */
function checkExpansion(documents: unknown[]): number {
  const sizes = new Map<object, { values: number; height: number } | "open">();
  const measure = (node: unknown, depth: number): { values: number; height: number } => {
    if (typeof node !== "object" || node === null) return { values: 1, height: 0 };
    let size = sizes.get(node);
    if (size === "open") throw new UnreadableError("an alias refers to a value that contains it");
    if (depth + (size?.height ?? 1) > LIMITS.nesting + 1) {
      throw new UnreadableError(`its aliases nest it more than ${LIMITS.nesting} levels deep`);
    }
    if (size) return size;
    sizes.set(node, "open");
    size = { values: 1, height: 1 };
    for (const child of Object.values(node)) {
      const { values, height } = measure(child, depth + 1);
      size.values += values;
      size.height = Math.max(size.height, height + 1);
    }
    if (size.values > LIMITS.expandedValues) {
      throw new UnreadableError(`its aliases expand to more than ${LIMITS.expandedValues} values`);
    }
    sizes.set(node, size);
    return size;
  };
  return measure(documents, 0).values;
}
