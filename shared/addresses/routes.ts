import { groupKindOf, type KubeObject } from "../kubernetes/objects/object.ts";
import { asArray, isObject, nestedObjects, textOf } from "../util/json.ts";
import { referenceIn } from "./fields.ts";
import type { ServiceName } from "./service-name.ts";

/** A route publishes Services under host names. Whoever names such a host calls them, through the gateway. */

const ROUTES = new Set([
  "networking.k8s.io/Ingress",
  ...["HTTP", "GRPC", "TCP", "TLS", "UDP"].map((protocol) => `gateway.networking.k8s.io/${protocol}Route`),
  ...["traefik.io", "traefik.containo.us"].flatMap((group) =>
    ["", "TCP", "UDP"].map((protocol) => `${group}/IngressRoute${protocol}`),
  ),
  "networking.istio.io/VirtualService",
  "apisix.apache.org/ApisixRoute",
  "route.openshift.io/Route",
  "projectcontour.io/HTTPProxy",
  "getambassador.io/Mapping",
  "k8s.nginx.org/VirtualServer",
  "gateway.kusk.io/StaticRoute",
]);

const HOST_FIELD = /^(hosts?|hostnames?|fqdn|sniHosts|match)$/;
/** In a route these lead to a backend, so a `host` below one is called, not served. */
const BACKEND_FIELD = /^(destination|mirrors?|upstreams?|filters|plugins|redirect)$/;
const TRAEFIK_HOST = /Host(?:SNI)?\(([^()]*)\)/g;

export function isRoute(groupKind: string): boolean {
  return ROUTES.has(groupKind);
}

/** Whether the value at this path of a route says which requests it takes. */
export function isServedHost(path: readonly PropertyKey[]): boolean {
  const keys = path.filter((step) => typeof step === "string");
  return HOST_FIELD.test(keys.at(-1) ?? "") && !keys.some((key) => BACKEND_FIELD.test(key));
}

/** The host names under which these manifests publish a Service. A wildcard names no one host, and is left out. */
export function hostsOf(service: ServiceName, manifests: readonly KubeObject[]): string[] {
  const routes = manifests.filter((one) => isRoute(groupKindOf(one)) && leadsTo(one, service));
  const hosts = routes.flatMap(({ spec }) => servedHostsIn(spec, [])).map((host) => host.toLowerCase());
  return [...new Set(hosts.filter((host) => /^[\w-]+(\.[\w-]+)+$/.test(host)))].toSorted();
}

function leadsTo({ spec, metadata }: KubeObject, { name, namespace }: ServiceName): boolean {
  const isNamed = (value: unknown): boolean => {
    const [first, second = metadata.namespace] = textOf(value)
      .replace(/^\w+:\/\/|:\d+$/g, "")
      .split(".");
    return first === name && second === namespace;
  };
  return nestedObjects(spec).some((node) => {
    const reference = referenceIn(node, "");
    return reference?.name === name
      ? (reference.namespace || metadata.namespace) === namespace
      : [node.host, node.service, node.serviceName].some(isNamed);
  });
}

function servedHostsIn(node: unknown, path: readonly string[]): string[] {
  if (isObject(node)) return Object.entries(node).flatMap(([key, child]) => servedHostsIn(child, [...path, key]));
  if (typeof node !== "string") return asArray(node).flatMap((item) => servedHostsIn(item, path));
  if (!isServedHost(path)) return [];
  return path.at(-1) === "match"
    ? [...node.matchAll(TRAEFIK_HOST)].flatMap(([, list = ""]) => list.split(/[`", ]+/))
    : [node];
}
