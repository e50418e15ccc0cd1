import { ANNOTATION } from "../../api/names.ts";
import type { StoredRecord } from "../../api/record.ts";
import { ownerKeyOf, unitKeyOf, type OwnerId, type UnitId } from "../../api/unit-id.ts";
import type { Unit } from "./unit.ts";
import { featureKindNamed } from "../../features/kinds.ts";
import { unitIdOf } from "../../features/ownership.ts";
import { ourFields } from "../../kubernetes/apply/managed-fields.ts";
import type { KubeObject } from "../../kubernetes/objects/object.ts";
import type { Configuration } from "../../reading/state.ts";
import { own } from "../../util/json.ts";

/** What is known of a unit whose FeatureService or FlagService was not found, from the objects that it left. */
export function leftBehind(
  { owner, instance }: UnitId & { owner: OwnerId },
  objects: readonly KubeObject[],
  configuration: Configuration,
): Pick<Unit, "unusedReason" | "dependsOn" | "ownerDoubt"> {
  const kind = featureKindNamed(owner.kind);
  const { listFailure, crd } = configuration.featureKinds.get(kind) ?? {};
  const deleted =
    kind.cascades &&
    crd !== undefined &&
    objects.every((object) => wasMadeUnder(crd, object) && wasSeenWithOwner(object, configuration.stored));
  const dependsOn = objects.flatMap(({ metadata }) => metadata.annotations?.[ANNOTATION.dependsOn]?.split(",") ?? []);
  return {
    ownerDoubt: objects.length > 0 ? (configuration.pruneBlockedReason ?? listFailure) : undefined,
    unusedReason: deleted ? "Deleted" : "Orphaned",
    dependsOn: [...new Set([...dependsOn, ...(instance ? [ownerKeyOf(owner)] : [])])],
  };
}

/**
 * Deleting a CRD deletes its custom resources too, which nobody intended. So the CRD must still be the one that the
 * object was made under.
 */
function wasMadeUnder({ metadata: crd }: KubeObject, { metadata }: KubeObject): boolean {
  const isOlder = Date.parse(crd.creationTimestamp ?? "") <= Date.parse(metadata.creationTimestamp ?? "");
  return isOlder && metadata.annotations?.[ANNOTATION.crdUid] === crd.uid;
}

/**
 * A restore from a backup may bring the objects back before their custom resource, with new UIDs. In a record
 * that release 0.1.0 left, which has no memory, an object that we applied ourselves counts as seen.
 */
function wasSeenWithOwner(object: KubeObject, { memory, configMap, fault }: StoredRecord): boolean {
  if (!memory) return configMap !== undefined && !fault && ourFields(object) !== undefined;
  return own(memory.instances, unitKeyOf(unitIdOf(object)))?.seen?.includes(object.metadata.uid ?? "") ?? false;
}
