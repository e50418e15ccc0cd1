import { asObject, isObject, sameJson, type JsonObject } from "../../util/json.ts";

/**
 * Patches: mappings merge, lists of named items merge by name, and anything else is replaced.
 * `null` or `{ $patch: delete }` removes a field or item; `{ $patch: replace }` in a list replaces it whole.
 */

export const DELETE_DIRECTIVE = { $patch: "delete" };
export const REPLACE_DIRECTIVE = { $patch: "replace" };

const deletes = (patch: unknown): boolean =>
  patch === null || (isObject(patch) && patch.$patch === DELETE_DIRECTIVE.$patch);
const isReplaceDirective = (item: unknown): boolean => sameJson(item, REPLACE_DIRECTIVE);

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
  const merged = new Map(Object.entries(directive === REPLACE_DIRECTIVE.$patch ? {} : asObject(base)));
  for (const [key, value] of Object.entries(fields)) {
    if (deletes(value)) merged.delete(key);
    else merged.set(key, merge(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}

export function mergeList(base: unknown, patch: unknown[]): unknown[] {
  if (patch.length === 0 || !isNamedList(patch) || !isNamedList(base)) {
    return patch.filter((item) => !isReplaceDirective(item) && !(isObject(item) && deletes(item)));
  }
  const merged = new Map<string, unknown>(base.map((item) => [item.name, item]));
  for (const item of patch) {
    if (deletes(item)) merged.delete(item.name);
    else merged.set(item.name, merge(merged.get(item.name), item));
  }
  return [...merged.values()];
}
