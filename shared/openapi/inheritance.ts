import { ANY } from "../util/field-path.ts";
import type { JsonObject } from "../util/json.ts";
import type { Operation } from "./definition.ts";
import { dialectOf } from "./dialects/index.ts";
import type { Matcher, Walker } from "./walker.ts";

export function holdsForDocument(walker: Walker, root: JsonObject, matcher: Matcher): boolean {
  const dialect = dialectOf(matcher.steps);
  const [first = "", ...rest] = matcher.steps;
  return walker
    .children(dialect.normalise(root), first, false)
    .some(([, value]) => walker.holds(value, rest, matcher, dialect.ignoresCase));
}

export function matchingOperations(walker: Walker, operations: readonly Operation[], matcher: Matcher): Operation[] {
  const [first = ANY] = matcher.steps;
  const setsFirstKey = (level: JsonObject | undefined): boolean => first === ANY || Object.hasOwn(level ?? {}, first);
  // Most operations only inherit from the root, and for all of those the answer is the same.
  let inherited: boolean | undefined;
  return operations.filter((operation) =>
    setsFirstKey(operation.levels[0]) || setsFirstKey(operation.levels[1])
      ? holdsForOperation(walker, operation, matcher)
      : (inherited ??= holdsForOperation(walker, operation, matcher)),
  );
}

/**
 * An operation inherits policies from its path item and from the root. Take the rule `x-gw.auth.oidc`:
 *
 *     x-gw: { auth: { oidc: {} } }
 *     paths:
 *       /orders:
 *         get: {}                                  # matches: it inherits the root's auth
 *         put: { x-gw: { cors: {} } }              # matches: it sets another policy
 *         post: { x-gw: { auth: { jwt: {} } } }    # does not: its own auth replaces the root's
 *
 * So the first two keys of a path name a policy, and the nearest level that sets the policy decides. A null inherits.
 */
function holdsForOperation(walker: Walker, operation: Operation, matcher: Matcher): boolean {
  const dialect = dialectOf(matcher.steps);
  const { ignoresCase } = dialect;
  if (dialect.isDisabled(operation.levels)) return false;
  const [first = "", second, ...rest] = matcher.steps;

  const setNearer = new Set<string>();
  for (const level of operation.levels) {
    const setHere: string[] = [];
    const decides = (policy: string, value: unknown): boolean =>
      value !== null && !setNearer.has(policy) && setHere.push(policy) > 0;

    for (const [key, value] of walker.children(dialect.normalise(level), first, false)) {
      if (setNearer.has(key)) continue;
      // A list, or a plain `false`, has no second key, so it replaces all of the inherited extension.
      if (second === undefined || typeof value !== "object" || Array.isArray(value)) {
        if (decides(key, value) && walker.holds(value, matcher.steps.slice(1), matcher, ignoresCase)) return true;
        continue;
      }
      for (const [name, settings] of walker.children(value, second, ignoresCase)) {
        const policy = `${key}\0${ignoresCase ? name.toLowerCase() : name}`;
        if (decides(policy, settings) && walker.holds(settings, rest, matcher, ignoresCase)) return true;
      }
    }
    for (const policy of setHere) setNearer.add(policy);
  }
  return false;
}
