import { constructFromEvents, EVENT_ID, parseEvents, YAMLException, type Event } from "js-yaml";
import { noUsage, type Usage } from "./usage.ts";
import { DEFINITION_SCHEMA, SCHEMA } from "./document/yaml-schema.ts";
import { withFlowIndented } from "./flow-indentation.ts";
import { UnreadableError } from "./document/unreadable.ts";
import { clip } from "../util/text.ts";
import { messageOf } from "../util/errors.ts";

export const LIMITS = {
  /** Four times what etcd stores in one object. */
  characters: 6 * 2 ** 20,
  /** Counted roughly, by their punctuation. */
  values: 400_000,
  /** In an object, only JSON may have more than these. The YAML parser needs several times the memory. */
  yamlValues: 80_000,
  yamlCharacters: 3 * 2 ** 20,
  nesting: 100,
  /** Values, counted with every alias expanded. */
  expandedValues: 2_000_000,
  mergedKeys: 200_000,
  expandedCharacters: 3 * 2 ** 20,
} as const;

/** Roughly what indentation and punctuation add to a value when it is written. */
const CHARACTERS_PER_LINE = 8;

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
const PUNCTUATION = /[[{,]|":|[:?-](?![\w/])/g;
/** A file needs no room in etcd or in a function. It may have more values too, if it is as sparse as real ones are. */
export const FILE_LIMITS = { characters: 32 * 2 ** 20, charactersPerValue: 12 } as const;

export interface ParseOptions {
  select?: EventSelector;
  usage?: Usage;
  /** Whether unknown tags are read, as values that no rule can know. */
  isDefinition?: boolean;
  isFile?: boolean;
}

/** Picks the events that are worth building into values. */
export type EventSelector = (events: Event[], source: string) => Event[];

/** The documents of a YAML or JSON text, empty ones as null. JSON is read as YAML, to catch duplicate keys. */
export function parseDocuments(text: string, options: ParseOptions = {}): unknown[] {
  const { select, usage = noUsage(), isDefinition, isFile = false } = options;
  const schema = isDefinition ? DEFINITION_SCHEMA : SCHEMA;
  checkSize(text, isFile);
  if (!isFile && isTooLargeForYaml(text)) return [parseLargeJson(text)];
  try {
    const { source, events: all } = readEvents(text);
    const events = select?.(all, source) ?? all;
    const documents = constructFromEvents(events, { source, schema, maxTotalMergeKeys: LIMITS.mergedKeys });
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
  const source = text.includes("\uFEFF") ? text.replace(/^\uFEFF+/gm, "") : text;
  const parse = (input: string): { source: string; events: Event[] } => ({
    source: input,
    events: parseEvents(input, { maxDepth: LIMITS.nesting }),
  });
  try {
    return parse(source);
  } catch (error) {
    if (!(error instanceof YAMLException) || error.reason !== "deficient indentation") throw error;
    return parse(withFlowIndented(source));
  }
}

function checkSize(text: string, isFile: boolean): void {
  const { characters } = isFile ? FILE_LIMITS : LIMITS;
  if (text.length > characters)
    throw new UnreadableError(`it has ${text.length} characters, and the limit is ${characters}`);
  const sparse = isFile ? Math.floor(text.length / FILE_LIMITS.charactersPerValue) : 0;
  const limit = Math.max(LIMITS.values, sparse);
  if (hasMoreValues(text, limit)) throw new UnreadableError(`it has more than ${limit} values`);
}

export function isTooLargeForYaml(text: string): boolean {
  return text.length > LIMITS.yamlCharacters || hasMoreValues(text, LIMITS.yamlValues);
}

function hasMoreValues(text: string, limit: number): boolean {
  return text.length > limit && countValues(text, limit) > limit;
}

/** Stops once it is past the limit. */
export function countValues(text: string, limit: number): number {
  let values = 0;
  for (PUNCTUATION.lastIndex = 0; values <= limit && PUNCTUATION.test(text);) values++;
  return values;
}

function parseLargeJson(text: string): unknown {
  let [document, keys]: [unknown, number] = [undefined, 0];
  try {
    document = JSON.parse(text.replace(/^\uFEFF/, ""));
  } catch {
    const limits = `${LIMITS.yamlValues} values or ${LIMITS.yamlCharacters} characters`;
    throw new UnreadableError(`it has more than ${limits}, so it must be valid JSON; bundle it`);
  }
  const visit = (node: unknown, depth: number): void => {
    if (typeof node !== "object" || node === null) return;
    if (depth > LIMITS.nesting) throw new UnreadableError(`it is nested more than ${LIMITS.nesting} levels deep`);
    const children = Object.values(node);
    if (!Array.isArray(node)) keys += children.length;
    for (const child of children) visit(child, depth + 1);
  };
  visit(document, 1);
  // JSON.parse keeps only the last of two equal keys. Outside strings, there is one colon for each key that was written.
  for (let [at, isInString] = [0, false]; at < text.length; at++) {
    if (text[at] === "\\") at++;
    else if (text[at] === '"') isInString = !isInString;
    else if (text[at] === ":" && !isInString) keys--;
  }
  if (keys < 0) throw new UnreadableError("a key appears twice in one mapping");
  return document;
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

/**
 * For documents that will be written out, where each alias becomes a copy. They may grow to about what a request to the
 * API server can hold, or to a few times their text.
 */
export function checkExpandedSize(documents: unknown, text: string): void {
  const limit = Math.max(LIMITS.expandedCharacters, 8 * text.length);
  const sizes = new Map<object, number>();
  const sizeOf = (node: unknown): number => {
    if (typeof node !== "object" || node === null) return String(node).length;
    const known = sizes.get(node);
    if (known !== undefined) return known;
    // A value that contains itself has no end.
    sizes.set(node, Infinity);
    const size = Object.entries(node).reduce(
      (total, [key, child]) => total + CHARACTERS_PER_LINE + key.length + sizeOf(child),
      0,
    );
    sizes.set(node, size);
    return size;
  };
  if (text.includes("*") && sizeOf(documents) > limit)
    throw new UnreadableError(`its aliases expand to more than ${limit} characters`);
}
