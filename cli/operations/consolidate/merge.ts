import type { KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { groupBy, sortedBy } from "../../../shared/util/collections.ts";
import { asObject, digest, getIn, jsonClone, objectsIn, sameJson, type JsonObject } from "../../../shared/util/json.ts";
import { isToolMetadataKey } from "../adoption/other-managers.ts";

export type Merged = { replaces: KubeObject[] } & ({ service: KubeObject } | { clashes: string[] });

/** One Service has one value for each of these. */
const SHARED_FIELDS =
  `type sessionAffinity sessionAffinityConfig externalTrafficPolicy internalTrafficPolicy externalIPs
  publishNotReadyAddresses ipFamilyPolicy loadBalancerClass loadBalancerIP loadBalancerSourceRanges trafficDistribution
  allocateLoadBalancerNodePorts`.split(/\s+/);

function portsOf(service: KubeObject): JsonObject[] {
  return objectsIn(getIn(service, ["spec", "ports"]));
}

function isHeadless(service: KubeObject): boolean {
  return getIn(service, ["spec", "clusterIP"]) === "None";
}

/** Kusk's manager finds its xDS Service by label and takes the first port, so that Service must lead. */
export function servesXds(service: KubeObject): boolean {
  const isLabelled = service.metadata.labels?.["app.kubernetes.io/component"] === "xds-service";
  return isLabelled || portsOf(service).some(({ name }) => name === "xds");
}

/**
 * For each set of Services with one selector, the Service that can replace them: the first, with the others' ports
 * added.
 */
export function mergeServices(services: readonly KubeObject[], name?: string): Merged[] {
  const selecting = services.filter(
    (service) => Object.keys(asObject(getIn(service, ["spec", "selector"]))).length > 0,
  );
  const firstPort = (service: KubeObject): number => Number(portsOf(service)[0]?.port ?? 0);
  const groups = groupBy(
    sortedBy(selecting, ({ metadata }) => metadata.name),
    (service) => digest(getIn(service, ["spec", "selector"])),
  );
  return [...groups.values()].flatMap((group) => {
    const [first, ...rest] = group.toSorted(
      (a, b) => Number(servesXds(b)) - Number(servesXds(a)) || firstPort(a) - firstPort(b),
    );
    return first && rest.length > 0 ? merge(first, rest, name ?? first.metadata.name) : [];
  });
}

function merge(first: KubeObject, rest: KubeObject[], name: string): Merged {
  const replaces = [first, ...rest];
  const clashes = rest.flatMap((other) => specClashes(first, other));
  const ports: { port: JsonObject; of: string }[] = [];
  for (const service of replaces) {
    const of = service.metadata.name;
    for (const { nodePort, ...given } of portsOf(service)) {
      // A node port belongs to the old Service for as long as that exists.
      const port = {
        name: `${String(given.protocol).toLowerCase()}-${String(given.port)}`,
        ...given,
        ...(of === name && { nodePort }),
      };
      const clash = ports.flatMap((earlier) => portClash(earlier, { port, of }) ?? [])[0];
      if (clash) clashes.push(clash);
      else if (!ports.some((earlier) => isSamePort(earlier.port, port))) ports.push({ port, of });
    }
  }
  if (clashes.length > 0) return { replaces, clashes };

  const mergedMetadata = (field: "labels" | "annotations"): Record<string, string> | undefined => {
    const all = replaces.toReversed().flatMap(({ metadata }) => Object.entries(metadata[field] ?? {}));
    const kept = all.filter(([key]) => !isToolMetadataKey(key));
    return kept.length > 0 ? Object.fromEntries(kept) : undefined;
  };
  const service = {
    apiVersion: "v1",
    kind: "Service",
    metadata: {
      name,
      namespace: first.metadata.namespace,
      labels: mergedMetadata("labels"),
      annotations: mergedMetadata("annotations"),
    },
    spec: {
      ...Object.fromEntries([...SHARED_FIELDS, "selector"].map((field) => [field, getIn(first, ["spec", field])])),
      clusterIP: isHeadless(first) ? "None" : undefined,
      ports: ports.map(({ port }) => port),
    },
  };
  return { replaces, service: jsonClone(service) };
}

function specClashes(a: KubeObject, b: KubeObject): string[] {
  const pair = `${a.metadata.name} and ${b.metadata.name}`;
  if (isHeadless(a) !== isHeadless(b)) return [`${pair} differ in type: only one is headless`];
  const differing = SHARED_FIELDS.flatMap((field) => {
    const values = [a, b].map((service) => getIn(service, ["spec", field]));
    const shown = values.map((value) => JSON.stringify(value) ?? "unset").join(" and ");
    return sameJson(values[0], values[1]) ? [] : `${pair} differ in ${field}: ${shown}`;
  });
  // Other differences follow from that of the type.
  return differing[0]?.includes(" in type: ") ? differing.slice(0, 1) : differing;
}

function isSamePort(a: JsonObject, b: JsonObject): boolean {
  return a.port === b.port && a.protocol === b.protocol;
}

function portClash(a: { port: JsonObject; of: string }, b: { port: JsonObject; of: string }): string | undefined {
  const [one, other] = [a.port, b.port];
  if (isSamePort(one, other)) {
    if (one.targetPort === other.targetPort && one.appProtocol === other.appProtocol) return undefined;
    return `port ${String(one.port)} leads to ${String(one.targetPort)} in ${a.of} but to ${String(other.targetPort)} in ${b.of}`;
  }
  if (one.name !== other.name) return undefined;
  return `the port name ${String(one.name)} is ${String(one.port)} in ${a.of} but ${String(other.port)} in ${b.of}`;
}
