import { STANDARD, type Dialect } from "./dialect.ts";
import { apiResource } from "../../kubernetes/objects/resources.ts";
import { isObject, type JsonObject } from "../../util/json.ts";
import { UnreadableError } from "../document/unreadable.ts";

const EXTENSION = "x-kusk";

export const KUSK: Dialect = {
  ...STANDARD,
  ownsKey: (key) => key === EXTENSION,
  sources: [{ resource: apiResource("gateway.kusk.io/v1alpha1", "API", "apis", "Namespaced"), path: "spec.spec" }],
  ignoresCase: true,
  normalise,
  inForce: (levels) => (isDisabled(levels) ? [] : levels.map(normalise)),
};

function valuesOf(node: unknown, key: string): unknown[] {
  const entries = isObject(node) ? Object.entries(node) : [];
  return entries.filter(([name, value]) => name.toLowerCase() === key && value !== null).map(([, value]) => value);
}

/** Kusk up to v1.3.4 wrote `auth.NAME` as `auth.scheme: NAME`. */
function normalise(level: JsonObject): JsonObject {
  const policies = level[EXTENSION];
  if (policies === undefined || policies === null) return level;
  if (!isObject(policies)) throw new UnreadableError(`${EXTENSION} must be a mapping`);
  const entries = Object.entries(policies).map(([name, policy]) => {
    const [scheme] = name.toLowerCase() === "auth" ? valuesOf(policy, "scheme") : [];
    return [name, typeof scheme === "string" && isObject(policy) ? { [scheme]: {}, ...policy } : policy];
  });
  return { [EXTENSION]: Object.fromEntries(entries) };
}

/** The nearest level that sets `disabled` decides. */
function isDisabled(levels: readonly JsonObject[]): boolean {
  const nearest = levels.map((level) => valuesOf(level[EXTENSION], "disabled")).find((values) => values.length > 0);
  return nearest?.every((value) => value === true) ?? false;
}
