import { profileOf } from "../../../shared/add-ons/profile.ts";
import { pointsAt, type AddressBook } from "../../../shared/addresses/address-book.ts";
import type { ServiceName } from "../../../shared/addresses/service-name.ts";
import type { KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import type { ObjectType } from "../../../shared/kubernetes/objects/resources.ts";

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

/** A Service that a merge replaces. The merged one may take its name. */
export interface Replaced extends ServiceName {
  stays: boolean;
}

/** Says where an object names each of these Services, which `book` holds. It is the search that finds callers. */
export function referencesIn(object: KubeObject, services: readonly Replaced[], book: AddressBook): string[] {
  // What a controller made is reported through its owner.
  if (object.metadata.ownerReferences?.some(({ controller }) => controller) && ["Pod", "Job"].includes(object.kind))
    return [];
  const { mentions, namespaces, ref, cutOff } = profileOf(object, { book });
  const homes = [ref.namespace, ...namespaces];
  const found = services.flatMap((service) => {
    const mention = mentions.find((one) =>
      homes.some((home) => pointsAt({ ...one, isLoneWord: false }, service, home)),
    );
    return mention ? `${mention.at} names the Service ${service.name}${service.stays ? ", whose name stays" : ""}` : [];
  });
  return cutOff ? [...found, `not all of it was searched for the old names: ${cutOff}`] : found;
}
