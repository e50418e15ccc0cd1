import { isObject, type JsonObject } from "../../util/json.ts";
import { UnreadableError } from "./unreadable.ts";
import { TAG_MARK } from "./yaml-schema.ts";
import { clip } from "../../util/text.ts";
import { atPointer, identifiersIn, locateIn, resolved, type Identifiers } from "./identifiers.ts";
import { getOrInsert } from "../../util/collections.ts";

export const MAX_REFERENCE_HOPS = 50;

/**
 * What a node stands for: itself, or, for a local `$ref`, its target. Tools disagree on whether the keys
 * beside a `$ref` count, so both readings are returned. Nothing is ever fetched.
 */
export function readingsOf(root: JsonObject, node: unknown): unknown[] {
  let target = node;
  let beside: JsonObject = {};
  for (let hops = 0; isObject(target) && typeof target.$ref === "string"; hops++) {
    if (hops === MAX_REFERENCE_HOPS) {
      throw new UnreadableError(`a $ref leads in a circle, or through more than ${MAX_REFERENCE_HOPS} others`);
    }
    const { $ref, ...others } = target;
    beside = { ...others, ...beside };
    target = lookUp(root, $ref, target);
  }
  if (target === node || !isObject(target) || Object.keys(beside).length === 0) return [target];
  return [{ ...target, ...beside }, target];
}

/** A definition in an object was retrieved from nowhere, so it has no base but one that it gives itself. */
const NOWHERE = "housekeeper://definition/";
const identifiers = new WeakMap<JsonObject, Identifiers>();

function lookUp(root: JsonObject, reference: string, holder: JsonObject): unknown {
  if (reference.startsWith(TAG_MARK))
    throw new UnreadableError(`a value has the YAML tag ${clip(reference, 40)}, which only another tool can fill in`);
  // Nearly every reference is a pointer from the root, which needs no index.
  const pointed = /^#(\/|%2F|$)/i.test(reference) ? atPointer(root, reference.slice(1)) : undefined;
  if (pointed !== undefined) return pointed;
  const known = getOrInsert(identifiers, root, () => identifiersIn(root, NOWHERE));
  const target = resolved(reference, known.bases.get(holder) ?? known.bases.get(root) ?? NOWHERE);
  const found = target && locateIn(known, target);
  if (found) return found.node;
  throw new UnreadableError(
    target && known.named.has(target.uri)
      ? "a $ref points at nothing"
      : "a $ref points into another file, which is never fetched; bundle the definition",
  );
}
