import {
  addresses,
  FIELD_MANAGER,
  fieldOf,
  hasChildren,
  itemFields,
  unite,
  type FieldSet,
} from "../../../shared/kubernetes/apply/managed-fields.ts";
import { mapFields, type FieldPicker } from "../../../shared/kubernetes/apply/takeover.ts";
import {
  withoutServerFields,
  type KubeObject,
  type ManagedFieldsEntry,
} from "../../../shared/kubernetes/objects/object.ts";
import { asArray, asObject, getIn, isObject, jsonClone, own, withValue } from "../../../shared/util/json.ts";
import { withoutAssigned } from "./assigned.ts";
import { isToolMetadataKey } from "./other-managers.ts";
import { CONFIG_HASH_PATH } from "../../../shared/features/desired.ts";
import { replicasPathOf } from "../../../shared/features/replicas.ts";

/** Separates the fields that people set, which adoption takes over, from those that controllers and tools maintain. */

const PEOPLES_TOOLS = /^(kubectl(?!-rollout)|helm|before-first-apply)/;

/**
 * A field manager that sets none of the manifest's fields, such as a reloader or an injector, is no author and keeps
 * its fields.
 */
function isAuthor({ manager = "", subresource, fieldsV1 = {} }: ManagedFieldsEntry, manifest: KubeObject): boolean {
  if (subresource) return false;
  return manager === FIELD_MANAGER || PEOPLES_TOOLS.test(manager) || setsAnyOf(fieldsV1, manifest);
}

function setsAnyOf(fields: FieldSet, value: unknown): boolean {
  if (!hasChildren(fields)) return Object.keys(fields).length === 0;
  if (Array.isArray(value))
    return value.some((item) => itemFields(fields, item).some((child) => setsAnyOf(child, item)));
  return Object.entries(asObject(value)).some(([key, item]) => {
    const child = fieldOf(fields, key);
    return child !== undefined && setsAnyOf(child, item);
  });
}

/** Removes from `value` the fields that only `theirs` has. Undefined if nothing is left. */
function without(value: unknown, theirs: FieldSet | undefined, authors: FieldSet | undefined): unknown {
  if (!theirs) return value;
  if (!hasChildren(theirs) || (!authors && "." in theirs)) return authors ? value : undefined;
  if (Array.isArray(value)) {
    const of = (fields: FieldSet | undefined, item: unknown): FieldSet | undefined =>
      Object.entries(fields ?? {}).flatMap(([key, child]) => (addresses(key, item) ? [asObject(child)] : []))[0];
    const items = asArray(value).map((item) => without(item, of(theirs, item), of(authors, item)));
    return items.some((item) => item !== undefined) ? items.filter((item) => item !== undefined) : undefined;
  }
  if (!isObject(value)) return value;
  const entries = Object.keys(value).map((key) => [
    key,
    without(own(value, key), fieldOf(theirs, key), fieldOf(authors, key)),
  ]);
  const left = entries.filter(([, item]) => item !== undefined);
  return left.length > 0 ? Object.fromEntries(left) : undefined;
}

/** The live object without the fields that only controllers and tools have set. */
export function authoredPart(live: KubeObject, manifest: KubeObject): KubeObject {
  const entries = live.metadata.managedFields ?? [];
  const fieldsOf = (authored: boolean): FieldSet =>
    entries
      .filter((entry) => isAuthor(entry, manifest) === authored)
      .reduce<FieldSet>((all, { fieldsV1 = {} }) => unite(all, fieldsV1), {});
  const theirs = fieldsOf(false);
  return hasChildren(theirs) ? (without(live, theirs, fieldsOf(true)) as KubeObject) : live;
}

/**
 * An object without what must not count as a difference: its replica count, assigned addresses, and tools' labels and
 * annotations.
 */
export function comparable(object: KubeObject, manifest: KubeObject): KubeObject {
  const { name, namespace } = object.metadata;
  const [labels, annotations] = [object.metadata.labels, object.metadata.annotations].map((map = {}) => {
    const kept = Object.entries(map).filter(([key]) => !isToolMetadataKey(key));
    return kept.length > 0 ? Object.fromEntries(kept) : undefined;
  });
  let reduced = withoutAssigned({ ...withoutServerFields(object), metadata: { name, namespace, labels, annotations } });
  for (const path of [replicasPathOf(manifest) ?? [], CONFIG_HASH_PATH]) reduced = withValue(reduced, path, undefined);
  const templateAnnotations = CONFIG_HASH_PATH.slice(0, -1);
  if (Object.keys(asObject(getIn(reduced, templateAnnotations))).length === 0)
    reduced = withValue(reduced, templateAnnotations, undefined);
  return jsonClone(reduced);
}

/**
 * Picks the fields that adoption takes over. If their old managers kept them, an upgrade could never drop one.
 * Finalizers, owner references, and tools' labels and annotations stay with whoever set them.
 */
export function authoredFields(manifest: KubeObject): FieldPicker {
  const ofMetadata = (fields: FieldSet): FieldSet | undefined =>
    mapFields(fields, (key, map) =>
      key === "f:labels" || key === "f:annotations"
        ? mapFields(map, (name, child) => (name === "." || isToolMetadataKey(name.slice(2)) ? undefined : child))
        : undefined,
    );
  return (fields, entry) =>
    isAuthor(entry, manifest)
      ? mapFields(fields, (key, child) =>
          key === "f:metadata" ? ofMetadata(child) : key === "f:status" ? undefined : child,
        )
      : undefined;
}
