import type { V1ManagedFieldsEntry, V1ObjectMeta } from "@kubernetes/client-node";
import { isObject, type JsonObject } from "../../util/json.ts";

/** A type of the client library as the server sends it, with times as text. */
type AsJson<T> = T extends Date ? string : T extends object ? { [K in keyof T]: AsJson<T[K]> } : T;

export type ManagedFieldsEntry = AsJson<Omit<V1ManagedFieldsEntry, "fieldsV1">> & { fieldsV1?: JsonObject };

export interface Metadata extends AsJson<Omit<V1ObjectMeta, "managedFields">> {
  name: string;
  managedFields?: ManagedFieldsEntry[];
}

/** A Kubernetes object as plain JSON. The client library's typed models drop fields, so we use only their types. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  [field: string]: unknown;
}

/** An object of a built-in kind that the server has validated. A custom resource or a user's file can hold anything. */
export type BuiltIn<T> = KubeObject & AsJson<Omit<T, "apiVersion" | "kind" | "metadata">>;

export interface GroupKind {
  group: string;
  kind: string;
}

/** An object's identity, which outlives its `apiVersion`. The core group and cluster scope are "". */
export interface ObjectRef extends GroupKind {
  namespace: string;
  name: string;
}

export function isKubeObject(value: unknown): value is KubeObject {
  return (
    isObject(value) &&
    typeof value.apiVersion === "string" &&
    typeof value.kind === "string" &&
    value.kind !== "" &&
    isObject(value.metadata) &&
    typeof value.metadata.name === "string"
  );
}

export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));
}

export function refOf({ apiVersion, kind, metadata }: KubeObject): ObjectRef {
  return { group: groupOf(apiVersion), kind, namespace: metadata.namespace ?? "", name: metadata.name };
}

/** A whole kind, as the subject of a problem. */
export function kindRef(type: { apiVersion: string; kind: string }, namespace = ""): ObjectRef {
  return { group: groupOf(type.apiVersion), kind: type.kind, namespace, name: "" };
}

export function refKey({ group, kind, namespace, name }: ObjectRef): string {
  return `${group}/${kind}/${namespace}/${name}`;
}

export function keyOf(object: KubeObject): string {
  return refKey(refOf(object));
}

/** Equal only for the same state of the same object. */
export function versionOf({ metadata }: KubeObject): string {
  return `${metadata.uid}/${metadata.resourceVersion}`;
}

/** `group/Kind`, the form in which sets of kinds are written. */
export function groupKindOf(object: { apiVersion: string; kind: string }): string {
  return `${groupOf(object.apiVersion)}/${object.kind}`;
}

export function describeRef({ kind, namespace, name }: ObjectRef): string {
  return [kind, [namespace, name].filter(Boolean).join("/")].filter(Boolean).join(" ");
}

export function describeObject(object: KubeObject): string {
  return describeRef(refOf(object));
}

export function bareObject(type: { apiVersion: string; kind: string }, name: string, namespace?: string): KubeObject {
  return { apiVersion: type.apiVersion, kind: type.kind, metadata: { name, ...(namespace && { namespace }) } };
}

export function withMetadata(
  object: KubeObject,
  labelsAndAnnotations: { labels?: Record<string, string>; annotations?: Record<string, string> },
): KubeObject {
  const metadata = { ...object.metadata };
  if (labelsAndAnnotations.labels) metadata.labels = { ...metadata.labels, ...labelsAndAnnotations.labels };
  if (labelsAndAnnotations.annotations)
    metadata.annotations = { ...metadata.annotations, ...labelsAndAnnotations.annotations };
  return { ...object, metadata };
}

/** Charts leave `annotations:` or a label with nothing after it. kubectl reads such a null as if it were not there. */
export function withoutNullMetadata(object: KubeObject): KubeObject {
  const withoutNulls = (node: object): JsonObject =>
    Object.fromEntries(Object.entries(node).filter(([, value]) => value !== null));
  const metadata = withoutNulls(object.metadata);
  for (const field of ["labels", "annotations"]) {
    if (isObject(metadata[field])) metadata[field] = withoutNulls(metadata[field]);
  }
  return { ...object, metadata: { ...metadata, name: object.metadata.name } };
}

/** The object as a manifest: without its status and what the server assigns. */
export function withoutServerFields({ status: _status, ...object }: KubeObject): KubeObject {
  const metadata = { ...object.metadata };
  for (const field of SERVER_METADATA) Reflect.deleteProperty(metadata, field);
  return { ...object, metadata };
}

const SERVER_METADATA = [
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "deletionTimestamp",
  "deletionGracePeriodSeconds",
  "managedFields",
  "selfLink",
];

export function isService(object: KubeObject): boolean {
  return groupKindOf(object) === "/Service";
}

/** For what is kept in memory. They can be most of an object. */
export function withoutManagedFields(object: KubeObject): KubeObject {
  const { managedFields: _managedFields, ...metadata } = object.metadata;
  return { ...object, metadata };
}

/** The inverse of `refKey`. */
export function refOfKey(key: string): ObjectRef {
  const [, group = "", kind = "", namespace = "", name = ""] = /^([^/]*)\/?([^/]*)\/?([^/]*)\/?(.*)/s.exec(key) ?? [];
  return { group, kind, namespace, name };
}

export function isDnsLabel(text: string): boolean {
  return /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(text);
}
