import { scopeKey, scopeKeyOf, type RecordedScope } from "../../api/record.ts";
import type { KubeObject } from "../../kubernetes/objects/object.ts";
import { groupBy, sortedBy } from "../../util/collections.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";

/**
 * The scopes to record. `residents` are our objects, both those that exist and those about to be created.
 * A scope leaves the record only once a list has shown none of them in it, so that no object is forgotten.
 */
export function planScopes(
  snapshot: Snapshot,
  residents: readonly { object: KubeObject; feature: string }[],
): RecordedScope[] {
  const scopes = new Map<string, RecordedScope>();
  for (const recorded of snapshot.stored.record.places) {
    const key = scopeKey(recorded, recorded.namespace);
    if ((snapshot.inventory.scopes.get(key)?.state ?? "failed") === "failed") scopes.set(key, recorded);
  }
  for (const [key, group] of groupBy(residents, ({ object }) => scopeKeyOf(object))) {
    const scope = snapshot.inventory.scopes.get(key);
    if (scope?.state !== "listed") continue;
    const { apiVersion, kind, plural } = scope.resource;
    const features = [...new Set(group.map(({ feature }) => feature))].toSorted();
    scopes.set(key, { apiVersion, kind, plural, namespace: scope.namespace, features });
  }
  return sortedBy(scopes, ([key]) => key).map(([, scope]) => scope);
}
