import { DELETE_DIRECTIVE, isNamedList, mergeList, REPLACE_DIRECTIVE } from "../../../shared/kubernetes/apply/patch.ts";
import { asObject, isObject, own, sameJson, type JsonObject } from "../../../shared/util/json.ts";

/** The smallest patch that turns `from` into `to`, order included. Undefined if they are the same. */
export function patchBetween(from: unknown, to: unknown): unknown {
  if (sameJson(from, to)) return undefined;
  // A merge patch of the FeatureService would drop a null on its way into the cluster.
  if (to === undefined || to === null) return DELETE_DIRECTIVE;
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
  return sameJson(mergeList(from, byName), to) ? byName : [REPLACE_DIRECTIVE, ...to];
}
