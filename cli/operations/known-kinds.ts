import { groupOf } from "../../shared/kubernetes/objects/object.ts";
import type { ObjectType, Resource } from "../../shared/kubernetes/objects/resources.ts";

/** What can be said of a kind with no cluster to ask. Where there is a cluster, discovery decides. */

const CLUSTER_SCOPED = new Set(
  `APIService CSIDriver CustomResourceDefinition FeatureService FlowSchema GatewayClass IngressClass Namespace Node
   MutatingWebhookConfiguration PersistentVolume PriorityClass PriorityLevelConfiguration RuntimeClass StorageClass
   ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration`.split(/\s+/),
);

const IRREGULAR_PLURALS = new Map([
  ["Endpoints", "endpoints"],
  ["EnvoyFleet", "envoyfleet"],
]);

export function seemsClusterScoped(kind: string): boolean {
  return CLUSTER_SCOPED.has(kind) || kind.startsWith("Cluster");
}

/** `namespace` is where its author puts it, which is all there is to go on for another project's kind. */
export function guessResource({ apiVersion, kind }: ObjectType, namespace?: string): Resource {
  const singular = kind.toLowerCase();
  const regular = /(s|x|ch|sh)$/.test(singular) ? `${singular}es` : `${singular.replace(/(?<![aeiou])y$/, "ie")}s`;
  const group = groupOf(apiVersion);
  const isBuiltIn = !group.includes(".") || group.endsWith(".k8s.io");
  const namespaced = isBuiltIn || namespace === undefined ? !seemsClusterScoped(kind) : namespace !== "";
  return { apiVersion, kind, plural: IRREGULAR_PLURALS.get(kind) ?? regular, namespaced };
}
