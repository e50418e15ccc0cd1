import { asObject, isObject, own, sameJson, type JsonObject } from "../../util/json.ts";

/**
 * Patches: mappings merge, lists of named items merge by name, and anything else is replaced.
 * `null` or `{ $patch: delete }` removes a field or item; `{ $patch: replace }` in a list replaces it whole.
 */

const DELETE = { $patch: "delete" };
const REPLACE = { $patch: "replace" };

const deletes = (patch: unknown): boolean => patch === null || (isObject(patch) && patch.$patch === DELETE.$patch);
const isReplaceMark = (item: unknown): boolean => sameJson(item, REPLACE);

export function isNamedList(list: unknown): list is (JsonObject & { name: string })[] {
  if (!Array.isArray(list) || !list.every((item) => isObject(item) && typeof item.name === "string")) return false;
  return new Set(list.map((item: JsonObject) => item.name)).size === list.length;
}

export function applyPatch<T extends object>(base: T, patch: JsonObject): T {
  return merge(base, patch) as T;
}

function merge(base: unknown, patch: unknown): unknown {
  if (Array.isArray(patch)) return mergeList(base, patch);
  if (!isObject(patch)) return patch;
  const { $patch: directive, ...fields } = patch;
  const merged = new Map(Object.entries(directive === REPLACE.$patch ? {} : asObject(base)));
  for (const [key, value] of Object.entries(fields)) {
    if (deletes(value)) merged.delete(key);
    else merged.set(key, merge(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}

function mergeList(base: unknown, patch: unknown[]): unknown[] {
  if (patch.length === 0 || !isNamedList(patch) || !isNamedList(base)) {
    return patch.filter((item) => !isReplaceMark(item) && !(isObject(item) && deletes(item)));
  }
  const merged = new Map<string, unknown>(base.map((item) => [item.name, item]));
  for (const item of patch) {
    if (deletes(item)) merged.delete(item.name);
    else merged.set(item.name, merge(merged.get(item.name), item));
  }
  return [...merged.values()];
}

/** The smallest patch that turns `from` into `to`, order included. Undefined if they are the same. */
export function patchBetween(from: unknown, to: unknown): unknown {
  if (sameJson(from, to)) return undefined;
  // A merge patch of the FeatureService would drop a null on its way into the cluster.
  if (to === undefined || to === null) return DELETE;
  if (isObject(from) && isObject(to)) {
    const keys = [...new Set([...Object.keys(from), ...Object.keys(to)])];
    const entries = keys.map((key) => [key, patchBetween(own(from, key), own(to, key))]);
    return Object.fromEntries(entries.filter(([, patch]) => patch !== undefined));
  }
  if (!isNamedList(from) || !isNamedList(to)) return to;

  const find = (list: JsonObject[], name: string): unknown => list.find((item) => item.name === name);
  const byName = [...new Set([...from, ...to].map(({ name }) => name))].flatMap((name) => {
    const patch = patchBetween(find(from, name), find(to, name));
    return patch === undefined ? [] : { name, ...asObject(patch) };
  });
  return sameJson(mergeList(from, byName), to) ? byName : [REPLACE, ...to];
}
