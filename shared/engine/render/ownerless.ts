import { ANNOTATION } from "../../api/names.ts";
import type { KubeObject } from "../../kubernetes/objects/object.ts";
import { isFlagServiceId } from "../features/feature.ts";
import { instanceId, ownerOf } from "../features/ownership.ts";
import type { Configuration } from "../observe/snapshot.ts";
import type { Instance } from "./instance.ts";

/** The instance for objects of ours whose FeatureService or FlagService was not found. */
export function ownerlessInstance(
  objects: readonly [KubeObject, ...KubeObject[]],
  configuration: Configuration,
): Instance {
  const owner = ownerOf(objects[0]);
  const { unknown, crd } = configuration.flagServices;
  const isFlagService = isFlagServiceId(owner.feature);
  const unknownBecause = configuration.pruneBlockedReason ?? (isFlagService ? unknown : undefined);
  const deleted = isFlagService && crd !== undefined && objects.every((object) => wasMadeUnder(crd, object));
  const dependsOn = objects.flatMap(({ metadata }) => metadata.annotations?.[ANNOTATION.dependsOn]?.split(",") ?? []);
  return {
    id: instanceId(owner),
    feature: owner.feature,
    name: owner.instance,
    demand: unknownBecause ? "Unknown" : "Unused",
    unknownBecause,
    unusedReason: deleted ? "Deleted" : "Orphaned",
    gracePeriodMs: 0,
    dropGracePeriodMs: 0,
    dependsOn: [...new Set([...dependsOn, ...(owner.instance ? [owner.feature] : [])])],
    featureNeeded: false,
    desired: [],
    suspended: configuration.settings.suspend,
  };
}

/** Deleting a CRD deletes its objects, and nobody meant those. The UID tells two CRDs of one second apart. */
function wasMadeUnder({ metadata: crd }: KubeObject, { metadata }: KubeObject): boolean {
  const isOlder = Date.parse(crd.creationTimestamp ?? "") <= Date.parse(metadata.creationTimestamp ?? "");
  return isOlder && metadata.annotations?.[ANNOTATION.crdUid] === crd.uid;
}
