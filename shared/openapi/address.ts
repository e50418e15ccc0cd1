import type { JsonObject } from "../util/json.ts";
import type { KubeObject } from "../kubernetes/objects/object.ts";

/** Whether a text or a reference is the address of a Kubernetes Service. */

export interface ServiceName {
  namespace: string;
  name: string;
}

export function parseServiceName(text: string): ServiceName {
  const [namespace = "", name = ""] = text.split("/");
  return { namespace, name };
}

const SEPARATORS = /[\s,;&="'`|()<>[\]{}\\]+/;
/** A host, with a port or a variable that stands for one. */
const HOST = /^([a-z0-9][-a-z0-9_.]*?)\.?(:(\d+|\$.*))?$/;

/** The host names in a text: alone, with a port, in a URL, in a list, or after a flag's `=`. */
export function hostsIn(text: string): string[] {
  return text
    .toLowerCase()
    .replaceAll("\\/", "/")
    .split(SEPARATORS)
    .flatMap((word) => {
      const afterScheme = word.replace(/^.*?:\/\/+/, "");
      const authority = afterScheme.split(/[/?#]/, 1)[0] ?? "";
      const isUrl = afterScheme !== word;
      // A password may hold a slash, so what follows an `@` is tried as well.
      const afterUser = afterScheme.includes("@")
        ? afterScheme.slice(afterScheme.lastIndexOf("@") + 1).split(/[/?#]/, 1)
        : [];
      // `cache/server` is an image or a path. With a dot, a port or a scheme, what stands before the slash is a host.
      const isPath = !isUrl && authority !== afterScheme && !/[.:]/.test(authority);
      return [...(isPath ? [] : [authority]), ...afterUser].flatMap((one) => HOST.exec(one)?.[1] ?? []);
    });
}

/** A bare name counts from any namespace, because it resolves where the gateway runs. So does a pod of the Service. */
export function isHostOf(host: string, { namespace, name }: ServiceName): boolean {
  const labels = host.split(".", 4);
  const standsAt = (index: number): boolean =>
    labels[index] === name && labels[index + 1] === namespace && (labels[index + 2] ?? "svc") === "svc";
  const isPodNearby = labels.length === 2 && labels[1] === name && /-\d+$/.test(labels[0] ?? "");
  return host === name || isPodNearby || standsAt(0) || standsAt(1);
}

export function mentionsHost(text: string, service: ServiceName): boolean {
  const lowered = text.toLowerCase();
  if (!mayMention(lowered, service)) return false;
  // A variable may stand for the namespace, or be the one in which Kubernetes gives pods the Service's address.
  const byVariable = new RegExp(`(?<![-\\w])(${service.name}\\.\\$|${hostVariableOf(service)})`);
  return byVariable.test(lowered) || hostsIn(text).some((host) => isHostOf(host, service));
}

/** A quick test of a lower-cased text. Where it fails, no address or reference of the Service stands in that text. */
export function mayMention(lowered: string, service: ServiceName): boolean {
  return lowered.includes(service.name) || lowered.includes(hostVariableOf(service));
}

function hostVariableOf({ name }: ServiceName): string {
  return `${name.replaceAll("-", "_")}_service_host`;
}

/** Where the holder has no namespace, as a file has none, a reference without one may mean any. */
export function isReferenceTo(node: JsonObject, service: ServiceName, holderNamespace: string): boolean {
  const namespace = node.namespace || holderNamespace || service.namespace;
  return node.name === service.name && namespace === service.namespace && (node.kind || "Service") === "Service";
}

const NAMING_KEYS = new Set(["name", "namespace", "kind", "image"]);
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/** Whether a key's value can hold an address. A name is often that of a Service, and says nothing about calling it. */
export function isSearched(key: string, value: unknown): boolean {
  if (typeof value === "string" && NAMING_KEYS.has(key)) return false;
  return key !== LAST_APPLIED && !/^(labels|selectors?|matchLabels)$|[a-z]Selectors?$/.test(key);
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
