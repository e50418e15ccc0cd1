import type { Feature } from "./feature.ts";
import { groupBy } from "../util/collections.ts";
import { describeObject, keyOf } from "../kubernetes/objects/object.ts";
import { objectOfWorkload } from "../api/sleep.ts";
import { INSTANCE } from "../api/placeholders.ts";

/** An object that more than one feature declares. */
export interface OwnershipConflict {
  key: string;
  features: string[];
  message: string;
}

/** Listing a workload under `scaleToZero` is a claim to it too. */
export function ownershipConflicts(features: readonly Feature[]): OwnershipConflict[] {
  const claims = features.flatMap(({ id, spec, templates }) =>
    [...templates.map(({ manifest }) => manifest), ...(spec.scaleToZero ?? []).map(objectOfWorkload)].map((object) => ({
      id,
      object,
    })),
  );
  return [...groupBy(claims, ({ object }) => keyOf(object))].flatMap(([key, group]) => {
    const ids = group.map(({ id }) => id);
    // Instance names differ between features.
    if (ids.length < 2 || !group[0] || key.includes(INSTANCE)) return [];
    return { key, features: ids, message: `${describeObject(group[0].object)} is declared by ${ids.join(" and ")}` };
  });
}
