import { ANY } from "../util/field-path.ts";
import type { JsonObject } from "../util/json.ts";
import type { Operation } from "./definition.ts";
import { inCurrentForm, isDisabled, isKuskPath } from "./dialects/kusk.ts";
import type { Matcher, Walker } from "./walker.ts";

export function holdsForDocument(walker: Walker, root: JsonObject, matcher: Matcher): boolean {
  const kusk = isKuskPath(matcher.steps);
  const [first = "", ...rest] = matcher.steps;
  return walker
    .children(kusk ? inCurrentForm(root) : root, first, false)
    .some(([, value]) => walker.holds(value, rest, matcher, kusk));
}

/** Most operations say nothing of their own on a rule's first key, and what they inherit is worked out once. */
export function matchingOperations(walker: Walker, operations: readonly Operation[], matcher: Matcher): Operation[] {
  const [first = ANY] = matcher.steps;
  const speaks = (level: JsonObject | undefined): boolean => first === ANY || Object.hasOwn(level ?? {}, first);
  let inherited: boolean | undefined;
  return operations.filter((operation) =>
    speaks(operation.levels[0]) || speaks(operation.levels[1])
      ? holdsForOperation(walker, operation, matcher)
      : (inherited ??= holdsForOperation(walker, operation, matcher)),
  );
}

/** The nearest level that sets the path's first two keys, or its only key, wins whole. A null inherits. */
function holdsForOperation(walker: Walker, operation: Operation, matcher: Matcher): boolean {
  const kusk = isKuskPath(matcher.steps);
  if (kusk && isDisabled(operation.levels)) return false;
  const [first = "", second, ...rest] = matcher.steps;

  const settled = new Set<string>();
  for (const level of operation.levels) {
    const setHere: string[] = [];
    const wins = (keys: string, value: unknown): boolean =>
      value !== null && !settled.has(keys) && setHere.push(keys) > 0;

    for (const [key, value] of walker.children(kusk ? inCurrentForm(level) : level, first, false)) {
      if (settled.has(key)) continue;
      // A list, or a plain `false`, has no second key: it replaces all that is further out.
      if (second === undefined || typeof value !== "object" || Array.isArray(value)) {
        if (wins(key, value) && walker.holds(value, matcher.steps.slice(1), matcher, kusk)) return true;
        continue;
      }
      for (const [inner, policy] of walker.children(value, second, kusk)) {
        const keys = `${key}\0${kusk ? inner.toLowerCase() : inner}`;
        if (wins(keys, policy) && walker.holds(policy, rest, matcher, kusk)) return true;
      }
    }
    for (const keys of setHere) settled.add(keys);
  }
  return false;
}
