import type { AddressedService } from "../addresses/service-name.ts";
import { keyOf, type KubeObject } from "../kubernetes/objects/object.ts";
import { asArray, asObject, own, type JsonObject } from "../util/json.ts";
import { exporterOf } from "./exports.ts";
import type { Profile } from "./profile.ts";

/** All that the search for callers keeps of a Service. */
export interface ServiceFacts extends AddressedService {
  key: string;
  selector: JsonObject;
  type: string;
  isHeadless: boolean;
  hasExternalIps: boolean;
  /** The mesh or tunnel that makes it reachable from elsewhere. */
  exportedBy?: string;
}

export function serviceFactsOf(service: KubeObject): ServiceFacts {
  const { namespace = "", name } = service.metadata;
  const { selector, type = "ClusterIP", clusterIP, clusterIPs, externalIPs } = asObject(service.spec);
  return {
    key: keyOf(service),
    namespace,
    name,
    selector: type === "ExternalName" ? {} : asObject(selector),
    type: String(type),
    clusterIPs: asArray(clusterIPs)
      .map(String)
      .filter((ip) => ip !== "None"),
    isHeadless: clusterIP === "None",
    hasExternalIps: asArray(externalIPs).length > 0,
    exportedBy: exporterOf(service),
  };
}

const POD_NAME = "statefulset.kubernetes.io/pod-name";
/** Controllers and failover scripts put these on pods as they run, so no template has them. */
const SET_WHILE_RUNNING = /pod-index|revision-hash|template-hash|role|master|primary|leader|active/i;

export function leadsTo({ namespace, selector }: ServiceFacts, { ref, pods }: Profile): boolean {
  if (namespace !== ref.namespace || !pods) return false;
  const verdicts = Object.entries(selector).map(([key, value]) => {
    const label = own(pods.labels, key);
    if (label !== undefined) return label === value;
    if (key === POD_NAME) return String(value).replace(/-\d+$/, "") === ref.name;
    return SET_WHILE_RUNNING.test(key) ? undefined : false;
  });
  return verdicts.includes(true) && !verdicts.includes(false);
}

/** What a workload must have for a Service to lead to it: at least one of these pairs. */
export function selectorPairsOf({ namespace, selector }: ServiceFacts): string[] {
  return Object.entries(selector).map(([key, value]) =>
    key === POD_NAME ? `${namespace}/${String(value).replace(/-\d+$/, "")}` : `${namespace}/${key}=${String(value)}`,
  );
}

export function labelPairsOf({ ref: { namespace, name }, pods }: Profile): string[] {
  const labels = Object.entries(pods?.labels ?? {}).map(([key, value]) => `${namespace}/${key}=${value}`);
  return [`${namespace}/${name}`, ...labels];
}
