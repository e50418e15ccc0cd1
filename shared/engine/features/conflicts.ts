import { INSTANCE } from "../../api/placeholders.ts";
import { describeObject, keyOf } from "../../kubernetes/objects/object.ts";
import { groupBy } from "../../util/collections.ts";
import type { Feature } from "./feature.ts";

/** The features that declare each object. */
export function declarersByKey(features: readonly Feature[]): Map<string, string[]> {
  const declared = features.flatMap(({ id, templates }) => templates.map(({ manifest }) => ({ id, manifest })));
  const groups = groupBy(declared, ({ manifest }) => keyOf(manifest));
  return new Map([...groups].map(([key, group]) => [key, group.map(({ id }) => id)]));
}

/** An object that more than one feature declares. */
export interface OwnershipConflict {
  key: string;
  features: string[];
  message: string;
}

export function ownershipConflicts(features: readonly Feature[]): OwnershipConflict[] {
  const manifests = new Map(
    features.flatMap(({ templates }) => templates.map(({ manifest }) => [keyOf(manifest), manifest])),
  );
  return [...declarersByKey(features)].flatMap(([key, ids]) => {
    const manifest = manifests.get(key);
    // Instance names differ between features.
    if (ids.length < 2 || !manifest || key.includes(INSTANCE)) return [];
    return { key, features: ids, message: `${describeObject(manifest)} is declared by ${ids.join(" and ")}` };
  });
}
