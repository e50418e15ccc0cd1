import type { JsonObject } from "../util/json.ts";
import type { KubeObject } from "../kubernetes/objects/object.ts";
import type { ServiceName } from "./service-name.ts";

/** Which fields of an object can hold an address, and which mappings refer to a Service. */

/** A mapping with a `name` under one of these keys names something that is no Service. */
const NAMES_ANOTHER_THING =
  /(secret|secretkey|configmap|configmapkey|claim|account|scaletarget|issuer|secretstore|parent|owner|certificate|credential|role|class|header|plugin|middleware)s?(refs?|from)?$|^(metadata|sourceRef|env|ports|volumes|volume(mounts|devices)|\w*containers?)$/i;

/** The Service that a mapping under `key` refers to. Its namespace is "" if it names none. */
export function referenceIn({ name, namespace, kind }: JsonObject, key: string): ServiceName | undefined {
  if (typeof name !== "string" || (kind ? kind !== "Service" : NAMES_ANOTHER_THING.test(key))) return undefined;
  return { name, namespace: typeof namespace === "string" ? namespace : "" };
}

const NAMING_KEYS = new Set(["name", "namespace", "kind", "image"]);
export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/** Whether a key's value can hold an address. A name is often that of a Service, and says nothing about calling it. */
export function isSearched(key: string, value: unknown): boolean {
  if (typeof value === "string" && NAMING_KEYS.has(key)) return false;
  return key !== LAST_APPLIED && !holdsLabels(key);
}

export function holdsLabels(key: string): boolean {
  return /^(labels|selectors?|matchLabels)$|[a-z]Selectors?$/.test(key);
}

/** The part of an object in which an address counts. Its own name, its owners and its status are no calls to anything. */
export function searchedPartOf({
  apiVersion: _apiVersion,
  status: _status,
  metadata,
  ...content
}: KubeObject): JsonObject {
  return { ...content, metadata: { annotations: metadata.annotations } };
}
