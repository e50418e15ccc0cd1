import type { KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import type { ObjectType } from "../../../shared/kubernetes/objects/resources.ts";
import { formatPath } from "../../../shared/util/field-path.ts";
import { isObject } from "../../../shared/util/json.ts";

/** The kinds in which a Service's name is commonly written. */
export const REFERRING_KINDS: ObjectType[] = Object.entries({
  v1: "ConfigMap Pod",
  "apps/v1": "Deployment StatefulSet DaemonSet",
  "batch/v1": "CronJob Job",
  "networking.k8s.io/v1": "Ingress",
  "gateway.networking.k8s.io/v1": "HTTPRoute GRPCRoute TLSRoute TCPRoute",
  "gateway.kusk.io/v1alpha1": "API StaticRoute",
  "admissionregistration.k8s.io/v1": "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
  "apiextensions.k8s.io/v1": "CustomResourceDefinition",
  "apiregistration.k8s.io/v1": "APIService",
}).flatMap(([apiVersion, kinds]) => kinds.split(" ").map((kind) => ({ apiVersion, kind })));

/** Fields that often repeat a Service's name without meaning the Service. */
const NOT_REFERENCES = new Set([
  "metadata",
  "status",
  "selector",
  "image",
  "serviceAccount",
  "serviceAccountName",
  "volumes",
  "volumeMounts",
]);

/** The first field of `object` that names the Service: as a reference, a host name or a variable of the kubelet's. */
export function referenceTo(
  { metadata: { name, namespace = "" } }: KubeObject,
  object: KubeObject,
): string | undefined {
  // What a controller made is reported through its owner.
  if (object.metadata.ownerReferences?.some(({ controller }) => controller) && ["Pod", "Job"].includes(object.kind))
    return undefined;
  const word = (text: string): RegExp => new RegExp(`(?<![\\w-])${text}(?![\\w-])`);
  const [hasName, hasNamespace] = [word(name), word(namespace)];
  const variable = `${name.toUpperCase().replaceAll("-", "_")}_SERVICE_`;

  const search = (value: unknown, path: PropertyKey[], scope: unknown): string | undefined => {
    if (typeof value === "string") {
      const isContainerName = path.at(-1) === "name" && ["containers", "initContainers"].includes(String(path.at(-3)));
      const isNamed = hasName.test(value) && !isContainerName && (scope === namespace || hasNamespace.test(value));
      return isNamed || (scope === namespace && value.includes(variable)) ? formatPath(path) : undefined;
    }
    const children = Array.isArray(value) ? [...value.entries()] : Object.entries(isObject(value) ? value : {});
    const inner = (isObject(value) && path[0] !== "data" && value.namespace) || scope;
    for (const [key, child] of children) {
      const found = (path[0] === "data" || !NOT_REFERENCES.has(String(key))) && search(child, [...path, key], inner);
      if (found) return found;
    }
    return undefined;
  };
  return search(object, [], object.metadata.namespace);
}
