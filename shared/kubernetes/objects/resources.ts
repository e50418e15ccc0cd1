import { API_VERSION } from "../../api/names.ts";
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

function resource(apiVersion: string, kind: string, namespaced: boolean): Resource {
  return { apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced };
}

export const CONFIG_MAPS = resource("v1", "ConfigMap", true);
export const NAMESPACES = resource("v1", "Namespace", false);
export const SERVICES = resource("v1", "Service", true);
export const EVENTS = resource("v1", "Event", true);
export const LEASES = resource("coordination.k8s.io/v1", "Lease", true);
export const AUTOSCALERS = resource("autoscaling/v2", "HorizontalPodAutoscaler", true);
export const CRDS = resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", false);
export const FEATURE_SERVICES = resource(API_VERSION, "FeatureService", false);
export const FLAG_SERVICES = resource(API_VERSION, "FlagService", true);

export const RBAC_GROUP = "rbac.authorization.k8s.io";

export function isRbac(type: ObjectType): boolean {
  return groupOf(type.apiVersion) === RBAC_GROUP;
}

export function crdName({ apiVersion, plural }: Pick<Resource, "apiVersion" | "plural">): string {
  return `${plural}.${groupOf(apiVersion)}`;
}
