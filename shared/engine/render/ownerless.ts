import type { KubeObject } from "../../kubernetes/objects/object.ts";
import type { Configuration } from "../observe/snapshot.ts";
import type { Instance } from "./instance.ts";
import { instanceId, ownerOf } from "../features/ownership.ts";
import { parseFeatureId } from "../features/kinds.ts";
import { ANNOTATION, policyIdOf } from "../../api/names.ts";
import type { StoredRecord } from "../../api/record.ts";
import { ourFields } from "../../kubernetes/apply/managed-fields.ts";
import { own } from "../../util/json.ts";

/** The instance for objects of ours whose FeatureService or FlagService was not found. */
export function ownerlessInstance(
  objects: readonly [KubeObject, ...KubeObject[]],
  configuration: Configuration,
): Instance {
  const owner = ownerOf(objects[0]);
  const { kind } = parseFeatureId(owner.feature);
  const { listFailure, crd } = configuration.featureKinds.get(kind) ?? {};
  const unknownBecause = configuration.pruneBlockedReason ?? listFailure;
  const deleted =
    kind.cascades &&
    crd !== undefined &&
    objects.every((object) => wasMadeUnder(crd, object) && wasSeenWithOwner(object, configuration.stored));
  const dependsOn = objects.flatMap(({ metadata }) => metadata.annotations?.[ANNOTATION.dependsOn]?.split(",") ?? []);
  return {
    ...vanishedInstance(owner.feature, configuration),
    id: instanceId(owner),
    name: owner.instance,
    demand: unknownBecause ? "Unknown" : "Unused",
    unknownBecause,
    unusedReason: deleted ? "Deleted" : "Orphaned",
    dependsOn: [...new Set([...dependsOn, ...(owner.instance ? [owner.feature] : [])])],
  };
}

/** What stands for a feature that is gone: it declares nothing, and nothing asks for it. */
export function vanishedInstance(feature: string, configuration: Configuration): Instance {
  const group = policyIdOf(feature);
  const isSuspended = configuration.policies.some(({ id, spec }) => id === group && spec.suspend);
  return {
    id: feature,
    feature,
    kind: parseFeatureId(feature).kind,
    group,
    demand: "Unused",
    askings: [],
    through: [],
    unusedReason: "Orphaned",
    gracePeriodMs: 0,
    dropGracePeriodMs: 0,
    dependsOn: [],
    featureNeeded: false,
    desired: [],
    workloads: new Map(),
    discardsData: false,
    ...suspensionOf(isSuspended, group, configuration),
  };
}

/** `isSuspended` is what its own feature or policy says, or is taken to say. */
export function suspensionOf(
  isSuspended: boolean,
  group: string | undefined,
  { settings, settingsUnread, policiesUnread }: Configuration,
): Pick<Instance, "suspended" | "wakesAreSuspended"> {
  return {
    suspended: settings.suspend || isSuspended,
    wakesAreSuspended: (settings.suspend && !settingsUnread) || (isSuspended && !(group && policiesUnread)),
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
  return own(memory.instances, instanceId(ownerOf(object)))?.seen?.includes(object.metadata.uid ?? "") ?? false;
}
