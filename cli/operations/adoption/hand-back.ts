import type { KubeObject, ManagedFieldsEntry } from "../../../shared/kubernetes/objects/object.ts";
import { helmReleaseOf } from "../../../shared/kubernetes/objects/release.ts";
import { unite, type FieldSet } from "../../../shared/kubernetes/apply/managed-fields.ts";

const HELM_MANAGER = "helm";

/**
 * The `managedFields` of a Helm release's object, with a manager's fields given to Helm. Helm 4 applies on the server,
 * and would otherwise meet a conflict in each field that an upgrade changes. Undefined if there is nothing to give.
 */
export function withFieldsHandedToHelm(live: KubeObject, manager: string): ManagedFieldsEntry[] | undefined {
  const entries = live.metadata.managedFields ?? [];
  const isGiven = (entry: ManagedFieldsEntry): boolean => !entry.subresource && entry.manager === manager;
  const isMerged = (entry: ManagedFieldsEntry): boolean =>
    isGiven(entry) || (!entry.subresource && entry.manager === HELM_MANAGER);
  if (!helmReleaseOf(live) || !entries.some(isGiven)) return undefined;
  const fieldsV1 = entries.filter(isMerged).reduce<FieldSet>((all, entry) => unite(all, entry.fieldsV1 ?? {}), {});
  return [
    ...entries.filter((entry) => !isMerged(entry)),
    { manager: HELM_MANAGER, operation: "Apply", apiVersion: live.apiVersion, fieldsType: "FieldsV1", fieldsV1 },
  ];
}
