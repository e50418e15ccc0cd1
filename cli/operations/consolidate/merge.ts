import type { V1Service, V1ServicePort, V1ServiceSpec } from "@kubernetes/client-node";
import type { BuiltIn, KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { groupBy, sortedBy } from "../../../shared/util/collections.ts";
import { digest, jsonClone, sameJson } from "../../../shared/util/json.ts";
import { isToolMetadataKey } from "../adoption/other-managers.ts";

export type Service = BuiltIn<V1Service>;
type Port = Readonly<V1ServicePort>;
export type Merged = { replaces: Service[] } & ({ service: KubeObject } | { clashes: string[] });

/** One Service has one value for each of these. */
const SHARED_FIELDS =
  `type sessionAffinity sessionAffinityConfig externalTrafficPolicy internalTrafficPolicy externalIPs
  publishNotReadyAddresses ipFamilyPolicy loadBalancerClass loadBalancerIP loadBalancerSourceRanges trafficDistribution
  allocateLoadBalancerNodePorts`.split(/\s+/) as (keyof V1ServiceSpec)[];

function portsOf({ spec }: Service): Port[] {
  return spec?.ports ?? [];
}

function isHeadless({ spec }: Service): boolean {
  return spec?.clusterIP === "None";
}

/** Kusk's manager finds its xDS Service by label and takes the first port, so that Service must lead. */
export function servesXds(service: Service): boolean {
  const isLabelled = service.metadata.labels?.["app.kubernetes.io/component"] === "xds-service";
  return isLabelled || portsOf(service).some(({ name }) => name === "xds");
}

/**
 * For each set of Services with one selector, the Service that can replace them: the first, with the others' ports
 * added.
 */
export function mergeServices(services: readonly Service[], name?: string): Merged[] {
  const selecting = services.filter(({ spec }) => Object.keys(spec?.selector ?? {}).length > 0);
  const firstPort = (service: Service): number => portsOf(service)[0]?.port ?? 0;
  const groups = groupBy(
    sortedBy(selecting, ({ metadata }) => metadata.name),
    ({ spec }) => digest(spec?.selector),
  );
  return [...groups.values()].flatMap((group) => {
    const [first, ...rest] = group.toSorted(
      (a, b) => Number(servesXds(b)) - Number(servesXds(a)) || firstPort(a) - firstPort(b),
    );
    return first && rest.length > 0 ? merge(first, rest, name ?? first.metadata.name) : [];
  });
}

function merge(first: Service, rest: Service[], name: string): Merged {
  const replaces = [first, ...rest];
  const clashes = rest.flatMap((other) => specClashes(first, other));
  const ports: { port: Port; of: string }[] = [];
  for (const service of replaces) {
    const of = service.metadata.name;
    for (const { nodePort, ...given } of portsOf(service)) {
      // A node port belongs to the old Service for as long as that exists.
      const port = {
        name: `${String(given.protocol).toLowerCase()}-${given.port}`,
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
      ...Object.fromEntries(SHARED_FIELDS.map((field) => [field, first.spec?.[field]])),
      selector: first.spec?.selector,
      clusterIP: isHeadless(first) ? "None" : undefined,
      ports: ports.map(({ port }) => port),
    },
  };
  return { replaces, service: jsonClone(service) };
}

function specClashes(a: Service, b: Service): string[] {
  const pair = `${a.metadata.name} and ${b.metadata.name}`;
  if (isHeadless(a) !== isHeadless(b)) return [`${pair} differ in type: only one is headless`];
  const differing = SHARED_FIELDS.flatMap((field) => {
    const values = [a, b].map(({ spec }) => spec?.[field]);
    const shown = values.map((value) => JSON.stringify(value) ?? "unset").join(" and ");
    return sameJson(values[0], values[1]) ? [] : `${pair} differ in ${field}: ${shown}`;
  });
  // Other differences follow from that of the type.
  return differing[0]?.includes(" in type: ") ? differing.slice(0, 1) : differing;
}

function isSamePort(a: Port, b: Port): boolean {
  return a.port === b.port && a.protocol === b.protocol;
}

function portClash(a: { port: Port; of: string }, b: { port: Port; of: string }): string | undefined {
  const [one, other] = [a.port, b.port];
  if (isSamePort(one, other)) {
    if (one.targetPort === other.targetPort && one.appProtocol === other.appProtocol) return undefined;
    return `port ${one.port} leads to ${one.targetPort} in ${a.of} but to ${other.targetPort} in ${b.of}`;
  }
  if (one.name !== other.name) return undefined;
  return `the port name ${one.name} is ${one.port} in ${a.of} but ${other.port} in ${b.of}`;
}
