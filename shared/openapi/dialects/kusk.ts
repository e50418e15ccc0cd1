import type { Step } from "../../util/field-path.ts";
import { isObject, type JsonObject } from "../../util/json.ts";
import { Unreadable } from "../text.ts";

/** How Kusk reads `x-kusk`, beyond what holds for every extension. Its keys also match in any letter case. */

export const KUSK = "x-kusk";

export function isKuskPath(steps: readonly Step[]): boolean {
  return steps[0] === KUSK;
}

function valuesOf(node: unknown, key: string): unknown[] {
  const entries = isObject(node) ? Object.entries(node) : [];
  return entries.filter(([name, value]) => name.toLowerCase() === key && value !== null).map(([, value]) => value);
}

/** A level of a definition, with the older `auth.scheme: NAME` also spelt as `auth.NAME`. */
export function inCurrentForm(level: JsonObject): JsonObject {
  const policies = level[KUSK];
  if (policies === undefined || policies === null) return level;
  if (!isObject(policies)) throw new Unreadable(`${KUSK} must be a mapping`);
  const entries = Object.entries(policies).map(([name, policy]) => {
    const [scheme] = name.toLowerCase() === "auth" ? valuesOf(policy, "scheme") : [];
    return [name, typeof scheme === "string" && isObject(policy) ? { [scheme]: {}, ...policy } : policy];
  });
  return { [KUSK]: Object.fromEntries(entries) };
}

/** The nearest level that sets `disabled` decides. */
export function isDisabled(levels: readonly JsonObject[]): boolean {
  const nearest = levels.map((level) => valuesOf(level[KUSK], "disabled")).find((values) => values.length > 0);
  return nearest?.every((value) => value === true) ?? false;
}
