import { EVENT_ID, SCALAR_STYLE, type Event, type ScalarEvent } from "js-yaml";
import { COMPANIONS, isMethod, mayHoldOperations, PATHS_KEYS } from "./definition.ts";

/**
 * A short cut. Most of a definition is schemas and responses that no rule looks at, and building them costs more
 * than parsing. Their events are left out, but only if nothing in the text could make building them fail or let a
 * rule reach them. If that is not certain, all events are returned, so the result is always that of a full parse.
 */

type Role = "root" | "paths" | "item" | "operation" | "kept" | "dropped";

interface Frame {
  role: Role;
  /** The hashes of a mapping's keys so far. Unset in a list or a document. */
  keys: number[] | undefined;
  expectsKey: boolean;
  /** The role of the next value. */
  next: Role;
}

const { ALIAS, DOCUMENT, MAPPING, POP, SCALAR } = EVENT_ID;
const READ_AT_ROOT = new Set(["openapi", "swagger", "x-housekeeper", ...COMPANIONS]);
/** Plain keys that may be built as another text, as `0x10` is as `16`. */
const RESPELT = /^(?![1-9]\d{0,14}$)(?:[-+.~<\d]|(?:true|false|null)$)/i;
const MAY_BE_RESPELT = new Set(Array.from("-+.~<0123456789tTfFnN", (character) => character.charCodeAt(0)));
const NO_BREAK_SPACE = 0xa0;
const FEW_KEYS = 32;

/** `isWanted` picks the keys of the root, a path item or an operation that the rules can depend on. */
export function skim(events: Event[], source: string, isWanted: (key: string) => boolean): Event[] {
  const kept: Event[] = [];
  const outer: Frame[] = [];
  let frame: Frame = { role: "kept", keys: undefined, expectsKey: false, next: "kept" };

  for (let index = 0, event = events[0]; event; event = events[++index]) {
    if (event.type === POP) {
      // Two keys of one hash may be a duplicate.
      if (frame.keys && hasRepeat(frame.keys)) return events;
      if (frame.role !== "dropped") kept.push(event);
      frame = outer.pop() ?? frame;
      continue;
    }
    if (event.type === DOCUMENT) {
      kept.push(event);
      outer.push(frame);
      frame = { role: "kept", keys: undefined, expectsKey: false, next: "root" };
      continue;
    }
    if (event.type === ALIAS || event.anchorStart >= 0 || event.tagStart >= 0) return events;

    if (frame.expectsKey) {
      if (event.type !== SCALAR || !isLiteralKey(event, source)) return events;
      frame.keys?.push(hashOf(event, source));
      frame.expectsKey = false;
      if (frame.role === "dropped") continue;
      const key = source.slice(event.valueStart, event.valueEnd);
      if (key === "$ref") return events;
      frame.next = roleUnder(frame.role, key, isWanted);
      if (frame.next !== "dropped") kept.push(event);
      continue;
    }

    frame.expectsKey = frame.keys !== undefined;
    if (frame.next !== "dropped") kept.push(event);
    if (event.type === SCALAR) continue;
    const isMapping = event.type === MAPPING;
    const role: Role = isMapping || frame.next === "dropped" ? frame.next : "kept";
    outer.push(frame);
    frame = { role, keys: isMapping ? [] : undefined, expectsKey: isMapping, next: role };
  }
  return kept;
}

function roleUnder(role: Role, key: string, isWanted: (key: string) => boolean): Role {
  if (role === "paths") return "item";
  if (role === "kept" || isWanted(key)) return "kept";
  if (role === "root") return PATHS_KEYS.includes(key) ? "paths" : READ_AT_ROOT.has(key) ? "kept" : "dropped";
  if (role === "item") return isMethod(key) ? "operation" : mayHoldOperations(key) ? "kept" : "dropped";
  return "dropped";
}

/** Whether the key is built as exactly the characters that stand in the text. */
function isLiteralKey({ fast, style, valueStart, valueEnd }: ScalarEvent, source: string): boolean {
  const first = source.charCodeAt(valueStart);
  if (!fast || valueStart < 0 || first === NO_BREAK_SPACE) return false;
  return (
    style !== SCALAR_STYLE.PLAIN || !MAY_BE_RESPELT.has(first) || !RESPELT.test(source.slice(valueStart, valueEnd))
  );
}

function hasRepeat(hashes: number[]): boolean {
  if (hashes.length > FEW_KEYS) return new Set(hashes).size < hashes.length;
  for (let index = 1; index < hashes.length; index++) if (hashes.indexOf(hashes[index] ?? 0) < index) return true;
  return false;
}

/** FNV-1a, cut to the 30 bits that V8 keeps without allocating. */
function hashOf({ valueStart, valueEnd }: ScalarEvent, source: string): number {
  let hash = 0x11c9dc5;
  for (let index = valueStart; index < valueEnd; index++) hash = Math.imul(hash ^ source.charCodeAt(index), 0x01000193);
  return (hash ^ (hash >>> 15)) & 0x3fffffff;
}
