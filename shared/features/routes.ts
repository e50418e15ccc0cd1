import { hasInstances, type FeatureSpec } from "../api/feature-service.ts";
import { isAlias } from "../api/record.ts";
import { ingressSpecOf } from "../api/routes.ts";
import type { Issue } from "../api/validation.ts";
import { isPerInstance, type Template } from "./feature.ts";
import {
  bareObject,
  describeObject,
  groupKindOf,
  isService,
  keyOf,
  withMetadata,
  type KubeObject,
} from "../kubernetes/objects/object.ts";
import { HTTP_ROUTES, INGRESSES } from "../kubernetes/objects/resources.ts";
import { asArray, asObject, getIn, jsonClone, objectsIn, own } from "../util/json.ts";

/** The routes that the operator's fields ask for. They lead to the first port of the first Service, and bear its name. */
export function routesOf(spec: FeatureSpec, templates: readonly Template[], issues: Issue[]): KubeObject[] {
  const { httpRoute, ingress } = spec;
  if (!httpRoute && !ingress) return [];
  const reject = (message: string): [] => {
    issues.push({ path: ["spec", httpRoute ? "httpRoute" : "ingress"], message });
    return [];
  };
  const { manifest: service } =
    templates.find(
      (one) => isService(one.manifest) && !isAlias(one.manifest) && isPerInstance(one) === hasInstances(spec),
    ) ?? {};
  const port = service && firstPortOf(service);
  if (!service || !port) return reject("the feature has no Service with a port to publish");
  const { name, namespace } = service.metadata;
  const paths = [{ path: "/", pathType: "Prefix", backend: { service: { name, port: { number: port } } } }];
  const routes = [
    httpRoute && {
      ...bareObject(HTTP_ROUTES, name, namespace),
      spec: { ...httpRoute, rules: [{ backendRefs: [{ name, port }] }] },
    },
    ingress && {
      ...withMetadata(bareObject(INGRESSES, name, namespace), ingress),
      spec: ingressSpecOf(ingress, paths),
    },
  ].flatMap((route) => (route ? [jsonClone(route)] : []));
  const twin = routes.find((route) => templates.some(({ manifest }) => keyOf(manifest) === keyOf(route)));
  return twin ? reject(`the feature already has the ${describeObject(twin)}`) : routes;
}

export function firstPortOf(service: KubeObject): number | undefined {
  const [{ port } = {}] = objectsIn(getIn(service, ["spec", "ports"]));
  return typeof port === "number" ? port : undefined;
}

/** Those of an HTTPRoute or an Ingress. Anything else has none. */
export function publishedHostsOf(object: KubeObject): string[] {
  const { hostnames, rules } = asObject(object.spec);
  const hosts = {
    [groupKindOf(HTTP_ROUTES)]: asArray(hostnames),
    [groupKindOf(INGRESSES)]: objectsIn(rules).map(({ host }) => host),
  };
  return (own(hosts, groupKindOf(object)) ?? []).filter((host) => typeof host === "string");
}

/** The host and first port of a Service. An alias leads to the port of its `target`. */
export function addressOf(service: KubeObject, target?: KubeObject): string | undefined {
  const port = firstPortOf(service) ?? (target && firstPortOf(target));
  return port === undefined ? undefined : `${service.metadata.name}.${service.metadata.namespace}.svc:${port}`;
}
