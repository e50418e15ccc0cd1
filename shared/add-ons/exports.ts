import { groupKindOf, type KubeObject } from "../kubernetes/objects/object.ts";
import { asObject, getIn, objectsIn, textOf, type JsonObject } from "../util/json.ts";

/** How meshes and tunnels show that they carry calls from beyond the cluster. To teach Housekeeper another, add an entry. */

/** By the key of a label or an annotation, on a Service or a workload: what exports it. */
const EXPORTING_MARKS = Object.entries({
  "mirror.linkerd.io/exported": "Linkerd",
  "mirror.linkerd.io/federated": "Linkerd",
  "service.cilium.io/global": "Cilium",
  "io.cilium/global-service": "Cilium",
  "istio.io/global": "Istio",
  "solo.io/service-scope": "Gloo Mesh",
  "consul.hashicorp.com/service-sync": "Consul",
  "skupper.io/proxy": "Skupper",
  "tailscale.com/expose": "Tailscale",
  "netbird.io/expose": "NetBird",
  "resource.twingate.com": "Twingate",
  "twingate.com/resource": "Twingate",
  "external-dns.alpha.kubernetes.io/hostname": "ExternalDNS",
  "external-dns.alpha.kubernetes.io/internal-hostname": "ExternalDNS",
  "getambassador.io/config": "Emissary",
});

/** These join clusters. The others only let people in, as a route does. */
export function isMesh(exporter: string | undefined): boolean {
  return ["Linkerd", "Cilium", "Istio", "Gloo Mesh", "Consul", "Skupper"].includes(exporter ?? "");
}

/** The tool that an object's own labels or annotations hand it to. */
export function exporterOf({ metadata: { labels, annotations } }: KubeObject): string | undefined {
  // Without `exposed_ports` this only serves an Ingress, which is a caller in its own right.
  if (annotations?.["cloud.google.com/neg"]?.includes("exposed_ports")) return "a Google Cloud load balancer";
  return EXPORTING_MARKS.find(([key]) => (labels?.[key] ?? annotations?.[key] ?? "false") !== "false")?.[1];
}

/** What another object exports. Each part that is unset stands for all. */
export interface Export {
  namespace?: string;
  service?: string;
  /** The labels of the pods. */
  selector?: JsonObject;
}

/** Undefined for an object that exports nothing. */
export function exportsIn(object: KubeObject): Export[] | undefined {
  const { kind, metadata, spec } = object;
  const { namespace, name } = metadata;
  // Kubernetes' multi-cluster API has the first, and so have the clouds and Submariner. The second is Karmada's.
  if (kind === "ServiceExport" || kind === "MultiClusterService") return [{ namespace, service: name }];
  const groupKind = groupKindOf(object);
  if (groupKind === "/Namespace") return exporterOf(object) ? [{ namespace: name }] : undefined;
  if (groupKind === "consul.hashicorp.com/ExportedServices")
    return objectsIn(getIn(spec, ["services"])).map((one) => (one.name === "*" ? {} : { service: textOf(one.name) }));
  const selector = /^skupper\.io\/(Attached)?Connector$/.test(groupKind) ? textOf(getIn(spec, ["selector"])) : "";
  // A term that is no plain pair is left out, so that the rest selects more.
  const pairs = selector.split(",").flatMap((term) => {
    const [, key, value] = /^([\w./-]+)==?([\w.-]*)$/.exec(term.trim()) ?? [];
    return key ? [[key, value]] : [];
  });
  return selector ? [{ namespace, selector: asObject(Object.fromEntries(pairs)) }] : undefined;
}
