import { asObject, getIn, isObject, own, sameJson, type JsonObject } from "../../util/json.ts";
import type { KubeObject, ManagedFieldsEntry } from "../objects/object.ts";

/** The name under which the API server records the fields that we apply. It is stored, so it never changes. */
export const FIELD_MANAGER = "housekeeper";

/** A node of the server's `fieldsV1` tree: `f:name` is a field, `k:{...}` a list item, `v:...` a set member. */
export type FieldSet = JsonObject;

export function isOurEntry({ manager, operation, subresource }: ManagedFieldsEntry): boolean {
  return manager === FIELD_MANAGER && operation === "Apply" && !subresource;
}

export function ourFields(object: KubeObject): FieldSet | undefined {
  return object.metadata.managedFields?.find(isOurEntry)?.fieldsV1;
}

export function hasChildren(fields: FieldSet): boolean {
  return Object.keys(fields).some((key) => key !== ".");
}

/** Whether a `k:` or `v:` key stands for this list item. Keys that the item leaves to defaults are passed over. */
export function addresses(key: string, item: unknown): boolean {
  if (!/^[kv]:/.test(key)) return false;
  const identity: unknown = JSON.parse(key.slice(2));
  if (key.startsWith("v:") || !isObject(item)) return sameJson(identity, item);
  return Object.entries(asObject(identity)).every(([field, value]) => (item[field] ?? value) === value);
}

export function itemFields(fields: FieldSet, item: unknown): FieldSet[] {
  return Object.entries(fields).flatMap(([key, child]) => (addresses(key, item) ? [asObject(child)] : []));
}

export function fieldOf(fields: FieldSet | undefined, name: string): FieldSet | undefined {
  const child = own(fields, `f:${name}`);
  return isObject(child) ? child : undefined;
}

export function unite(a: FieldSet, b: FieldSet): FieldSet {
  const keys = new Set([...Object.keys(a), ...Object.keys(b)]);
  return Object.fromEntries([...keys].map((key) => [key, unite(asObject(a[key]), asObject(b[key]))]));
}

/** The managers that have set one field of an object's spec. */
export function managersOf({ metadata: { managedFields = [] } }: KubeObject, field: string): string[] {
  return managedFields.flatMap(({ manager = "", fieldsV1 }) =>
    getIn(fieldsV1, ["f:spec", `f:${field}`]) ? manager : [],
  );
}
