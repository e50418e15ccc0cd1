import type { ListableKinds, ObjectType, Resource } from "../kubernetes/objects/resources.ts";
import type { KubeObject } from "../kubernetes/objects/object.ts";

export interface Query {
  /** A whole `Resource` spares a round of discovery. */
  type: ObjectType | Resource;
  /** For a kind that is found by discovery: its plural, by which its CRD can be shown to be absent. */
  plural?: string;
  /** "" for cluster-scoped objects; unset for every namespace. */
  namespace?: string;
  name?: string;
  /** Find `name` with a list. The functions may list the kinds that ask for features, but may not get them. */
  listOnly?: boolean;
  /** Labels that must be there; `true` stands for any value. */
  labels?: Record<string, string | true>;
  /** With "versions", only the name, the namespace, the UID and the resourceVersion are needed. */
  metadataOnly?: boolean | "versions";
  large?: boolean;
  anyVersion?: boolean;
  /** Set if the list must prove that something does not exist. It then fails while the kind's CRD is being deleted. */
  checkCrd?: boolean;
  /** For each page, where the usual time-out is too long. */
  timeoutMs?: number;
}

export type Listing<T> = { items: T[] } & (
  | { state: "complete"; resource: Resource; crd?: KubeObject; resourceVersion?: string }
  | { state: "absent" | "noSuchKind" }
  | { state: "wrongScope"; message: string }
  /** The items are those that arrived before the failure. */
  | { state: "failed"; message: string; cause?: "unreachable" | "refused" | "terminating" }
);

/** Where an observation gets its objects: a cluster, files, or files laid over a cluster. It never throws. */
export interface Reader {
  list<T>(query: Query, pick: (object: KubeObject) => T | undefined): Promise<Listing<T>>;
  kinds(): Promise<ListableKinds>;
  now(): number;
}

export function whole(object: KubeObject): KubeObject {
  return object;
}

export function scopeMismatch({ kind, namespaced }: Resource, namespace: string | undefined): string | undefined {
  if (namespace === undefined || namespaced === (namespace !== "")) return undefined;
  return namespaced ? `a ${kind} needs metadata.namespace` : `a ${kind} has no namespace, so it must not name one`;
}

/** Why a list cannot be relied on. Undefined if it can. */
export function failureOf(listing: Listing<unknown>, { apiVersion, kind }: ObjectType): string | undefined {
  if (listing.state === "noSuchKind") return `${apiVersion} has no kind ${kind}`;
  return "message" in listing ? listing.message : undefined;
}
