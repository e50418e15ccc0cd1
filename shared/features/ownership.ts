import { ANNOTATION, LABEL } from "../api/names.ts";
import { keyOf, type KubeObject } from "../kubernetes/objects/object.ts";
import { groupBy } from "../util/collections.ts";
import { featureKindNamed } from "./kinds.ts";
import { ownerKeyOf, type OwnerId, type UnitId } from "../api/unit-id.ts";
import { isAlias } from "../api/record.ts";

/** Controllers copy labels and annotations to children, so the annotation must name this very object. */
export function isOurs(object: KubeObject): boolean {
  const { labels, annotations } = object.metadata;
  return Boolean(labels?.[LABEL.feature]) && annotations?.[ANNOTATION.owned] === keyOf(object);
}

export function isAdopted(object: KubeObject): boolean {
  return object.metadata.labels?.[LABEL.adopted] !== undefined && !isAlias(object);
}

/** The unit that one of our objects is labelled with. */
export function unitIdOf({ metadata: { labels = {}, namespace } }: KubeObject): UnitId & { owner: OwnerId } {
  const { kind, namespaced } = featureKindNamed(labels[LABEL.ownerKind]).resource;
  const owner = { kind, namespace: namespaced ? namespace : undefined, name: labels[LABEL.feature] ?? "" };
  return { owner, instance: labels[LABEL.instance] };
}

/** The name of the feature that one of our objects is labelled with. */
export function featureOf(object: KubeObject): string {
  return ownerKeyOf(unitIdOf(object).owner);
}

export const OWNERSHIP_LABELS = [LABEL.feature, LABEL.instance, LABEL.ownerKind, LABEL.adopted, LABEL.alias];
export const OWNERSHIP_ANNOTATIONS = [
  ANNOTATION.owned,
  ANNOTATION.manifestHash,
  ANNOTATION.configHash,
  ANNOTATION.dependsOn,
  ANNOTATION.replicasPath,
  ANNOTATION.crdUid,
  ANNOTATION.flagFiles,
  ANNOTATION.fenced,
];

/** The object as `housekeeper release` leaves it. */
export function withoutOwnership(object: KubeObject): KubeObject {
  const without = (map: Record<string, string> = {}, keys: string[]): Record<string, string> =>
    Object.fromEntries(Object.entries(map).filter(([key]) => !keys.includes(key)));
  const labels = without(object.metadata.labels, OWNERSHIP_LABELS);
  const annotations = without(object.metadata.annotations, OWNERSHIP_ANNOTATIONS);
  return { ...object, metadata: { ...object.metadata, labels, annotations } };
}

/** The names of the instances that have objects, by feature. */
export function runningInstances(objects: Iterable<KubeObject>): Map<string, Set<string>> {
  const owners = groupBy([...objects].filter(isOurs).map(unitIdOf), ({ owner }) => ownerKeyOf(owner));
  return new Map([...owners].map(([id, group]) => [id, new Set(group.flatMap(({ instance }) => instance ?? []))]));
}

/** Whether the Helm chart has made it. The chart gives its features their rights. */
export function isOfChart({ metadata }: KubeObject): boolean {
  return metadata.labels?.[LABEL.chart] !== undefined;
}
