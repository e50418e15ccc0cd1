import { under, type Hit, type Matcher, type Walker } from "./walker.ts";
import type { JsonObject } from "../util/json.ts";
import { dialectOf } from "./dialects/index.ts";
import type { Operation } from "./definition.ts";
import { ANY } from "../util/field-path.ts";

export function findInDocument(walker: Walker, root: JsonObject, matcher: Matcher): Hit | undefined {
  const dialect = dialectOf(matcher.steps);
  const [first, ...rest] = matcher.steps;
  if (first === undefined) return findInWhole(walker, root, matcher, (more) => findInDocument(walker, root, more));
  for (const [key, value] of walker.children(dialect.normalise(root, root), first, false)) {
    const hit = walker.find(value, rest, matcher, dialect.ignoresCase, key);
    if (hit) return under([key], hit);
  }
  return undefined;
}

/** A rule with no path. Each of its `where` conditions is read like a rule, in its own dialect and with inheritance. */
function findInWhole(
  walker: Walker,
  node: JsonObject,
  matcher: Matcher,
  findMore: (more: Matcher) => Hit | undefined,
): Hit | undefined {
  const hits = [walker.find(node, [], { ...matcher, where: [] }), ...matcher.where.map(findMore)];
  return hits.includes(undefined) ? undefined : (hits.find((hit) => hit?.address) ?? {});
}

/** Tries a rule on one operation after another. */
export function operationFinder(walker: Walker, matcher: Matcher): (operation: Operation) => Hit | undefined {
  const [first = ANY] = matcher.steps;
  const dialect = dialectOf(matcher.steps);
  const bearsOnRule = (level: JsonObject = {}): boolean =>
    first === ANY || Object.hasOwn(level, first) || Object.keys(level).some(dialect.readsKey);
  // Most operations only inherit from the root, and for all of those the answer is the same.
  let inherited: { hit: Hit | undefined } | undefined;
  return (operation) =>
    bearsOnRule(operation.levels[0]) || bearsOnRule(operation.levels[1])
      ? findInOperation(walker, operation, matcher)
      : (inherited ??= { hit: findInOperation(walker, operation, matcher) }).hit;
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
function findInOperation(walker: Walker, operation: Operation, matcher: Matcher): Hit | undefined {
  const [first, second, ...rest] = matcher.steps;
  if (first === undefined) {
    return findInWhole(walker, operation.levels[0], matcher, (more) => findInOperation(walker, operation, more));
  }
  const dialect = dialectOf(matcher.steps);
  const { ignoresCase } = dialect;

  const setNearer = new Set<string>();
  for (const level of dialect.inForce(operation.levels, String(first))) {
    const setHere: string[] = [];
    const decides = (policy: string, value: unknown): boolean =>
      value !== null && !setNearer.has(policy) && setHere.push(policy) > 0;

    for (const [key, value] of walker.children(level, first, false)) {
      if (setNearer.has(key)) continue;
      // A list, or a plain `false`, has no second key, so it replaces all of the inherited extension.
      if (second === undefined || typeof value !== "object" || Array.isArray(value)) {
        const hit = decides(key, value) && walker.find(value, matcher.steps.slice(1), matcher, ignoresCase, key);
        if (hit) return under([key], hit);
        continue;
      }
      for (const [name, settings] of walker.children(value, second, ignoresCase)) {
        const policy = `${key}\0${ignoresCase ? name.toLowerCase() : name}`;
        const hit = decides(policy, settings) && walker.find(settings, rest, matcher, ignoresCase, name);
        if (hit) return under([key, name], hit);
      }
    }
    for (const policy of setHere) setNearer.add(policy);
  }
  return undefined;
}
