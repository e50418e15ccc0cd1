import { isObject, own, type JsonObject } from "../../util/json.ts";
import { UnreadableError } from "./unreadable.ts";
import { TAG_MARK } from "./yaml-schema.ts";
import { clip } from "../../util/text.ts";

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
    target = lookUp(root, $ref);
  }
  if (target === node || !isObject(target) || Object.keys(beside).length === 0) return [target];
  return [{ ...target, ...beside }, target];
}

function lookUp(root: JsonObject, reference: string): unknown {
  if (reference.startsWith(TAG_MARK))
    throw new UnreadableError(`a value has the YAML tag ${clip(reference, 40)}, which only another tool can fill in`);
  if (!reference.startsWith("#")) {
    throw new UnreadableError("a $ref points into another file, which is never fetched; bundle the definition");
  }
  const [anchor, ...tokens] = decode(reference).split("/");
  let node: unknown = anchor === "#" ? root : undefined;
  for (const token of tokens) {
    const key = token.replaceAll("~1", "/").replaceAll("~0", "~");
    if (Array.isArray(node)) node = node[Number(key)];
    else node = isObject(node) ? own(node, key) : undefined;
  }
  if (node === undefined) throw new UnreadableError("a $ref points at nothing");
  return node;
}

function decode(reference: string): string {
  try {
    return decodeURIComponent(reference);
  } catch {
    return reference;
  }
}
