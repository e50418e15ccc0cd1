import { LABEL } from "../api/names.ts";
import { groupKindOf, type KubeObject } from "../kubernetes/objects/object.ts";
import { isRbac, type ObjectType } from "../kubernetes/objects/resources.ts";
import { getIn } from "../util/json.ts";
import { isAlias } from "../api/record.ts";

const NEVER_REMOVED = new Set([
  "/Namespace",
  "apiextensions.k8s.io/CustomResourceDefinition",
  "/PersistentVolume",
  "/PersistentVolumeClaim",
]);

/** By the lower-cased key of a label or annotation: whether its value asks us to keep the object. */
const KEEP_DIRECTIVES = new Map<string, (value: string) => boolean>([
  [LABEL.keep, (value) => value !== "false"],
  ["helm.sh/resource-policy", (value) => /^\s*keep\s*$/i.test(value)],
  ["argocd.argoproj.io/sync-options", (value) => /\b(prune|delete)\s*=\s*(false|confirm)\b/i.test(value)],
  ["kustomize.toolkit.fluxcd.io/prune", (value) => /^\s*disabled\s*$/i.test(value)],
  ["kustomize.toolkit.fluxcd.io/reconcile", (value) => /^\s*disabled\s*$/i.test(value)],
]);

/** The label or annotation that protects an object. */
export function keepDirectiveOn({ metadata: { labels = {}, annotations = {} } }: KubeObject): string | undefined {
  const labelsAndAnnotations = [...Object.entries(labels), ...Object.entries(annotations)];
  return labelsAndAnnotations.find(([key, value]) => KEEP_DIRECTIVES.get(key.toLowerCase())?.(value))?.[0];
}

/** The kinds that no pass removes. Their objects never count as dependents that remain. */
export function isNeverRemoved(type: ObjectType): boolean {
  return NEVER_REMOVED.has(groupKindOf(type)) || isRbac(type);
}

export function whyProtected(object: KubeObject): string | undefined {
  if (isNeverRemoved(object)) return `a ${object.kind} is never removed`;
  if (groupKindOf(object) === "helm.toolkit.fluxcd.io/HelmRelease" && getIn(object, ["spec", "suspend"]) === true)
    return "it is suspended, so Flux would skip the uninstall and leave the chart's objects behind; resume it";
  const policy = getIn(object, ["spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted"]);
  return policy === "Delete" ? "its volumes would be deleted with it" : undefined;
}

/** Why a workload is never scaled to zero. */
export function whyNeverSleeps(workload: KubeObject): string | undefined {
  const controller = workload.metadata.ownerReferences?.find((owner) => owner.controller);
  if (controller) return `its controller, ${controller.kind} ${controller.name}, decides its replica count`;
  // Zalando's operator sets no owner by default.
  if (workload.metadata.labels?.application === "spilo") return "its operator decides its replica count";
  const policy = getIn(workload, ["spec", "persistentVolumeClaimRetentionPolicy", "whenScaled"]);
  return policy === "Delete" ? "its whenScaled policy would delete its volumes" : undefined;
}

/** Whether others must wait for it to go. An alias is in a team's hands, so that team could make them wait for ever. */
export function isSubstantial(object: KubeObject): boolean {
  return !isNeverRemoved(object) && !isAlias(object);
}
