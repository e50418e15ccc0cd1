import { groupOf } from "./object.ts";

export interface ObjectType {
  apiVersion: string;
  kind: string;
}

/** A kind, with what it takes to address it. */
export interface Resource extends ObjectType {
  plural: string;
  namespaced: boolean;
}

export function apiResource(
  apiVersion: string,
  kind: string,
  plural: string,
  scope: "Namespaced" | "Cluster",
): Resource {
  return { apiVersion, kind, plural, namespaced: scope === "Namespaced" };
}

export const CONFIG_MAPS = apiResource("v1", "ConfigMap", "configmaps", "Namespaced");
export const SECRETS = apiResource("v1", "Secret", "secrets", "Namespaced");
export const NAMESPACES = apiResource("v1", "Namespace", "namespaces", "Cluster");
export const SERVICES = apiResource("v1", "Service", "services", "Namespaced");
export const EVENTS = apiResource("v1", "Event", "events", "Namespaced");
export const DEPLOYMENTS = apiResource("apps/v1", "Deployment", "deployments", "Namespaced");
export const STATEFUL_SETS = apiResource("apps/v1", "StatefulSet", "statefulsets", "Namespaced");
export const CRON_JOBS = apiResource("batch/v1", "CronJob", "cronjobs", "Namespaced");
export const PODS = apiResource("v1", "Pod", "pods", "Namespaced");
export const VOLUME_CLAIMS = apiResource("v1", "PersistentVolumeClaim", "persistentvolumeclaims", "Namespaced");
export const INGRESSES = apiResource("networking.k8s.io/v1", "Ingress", "ingresses", "Namespaced");
export const HTTP_ROUTES = apiResource("gateway.networking.k8s.io/v1", "HTTPRoute", "httproutes", "Namespaced");
export const REFERENCE_GRANTS = apiResource(
  "gateway.networking.k8s.io/v1beta1",
  "ReferenceGrant",
  "referencegrants",
  "Namespaced",
);
export const LEASES = apiResource("coordination.k8s.io/v1", "Lease", "leases", "Namespaced");
export const AUTOSCALERS = apiResource(
  "autoscaling/v2",
  "HorizontalPodAutoscaler",
  "horizontalpodautoscalers",
  "Namespaced",
);
export const SCALED_OBJECTS = apiResource("keda.sh/v1alpha1", "ScaledObject", "scaledobjects", "Namespaced");
export const CRDS = apiResource(
  "apiextensions.k8s.io/v1",
  "CustomResourceDefinition",
  "customresourcedefinitions",
  "Cluster",
);

export const RBAC_GROUP = "rbac.authorization.k8s.io";

export function isRbac(type: ObjectType): boolean {
  return groupOf(type.apiVersion) === RBAC_GROUP;
}

export function crdName({ apiVersion, plural }: Pick<Resource, "apiVersion" | "plural">): string {
  return `${plural}.${groupOf(apiVersion)}`;
}

/** Every kind that can be listed, each in the version that the server prefers. */
export interface ListableKinds {
  resources: Resource[];
  /** The group versions that could not be asked, and so may have more kinds. */
  failures: { apiVersion: string; message: string }[];
}
