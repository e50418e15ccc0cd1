import {
  isService,
  keyOf,
  kindRef,
  withoutServerFields,
  type KubeObject,
} from "../../../shared/kubernetes/objects/object.ts";
import type { ServiceName } from "../../../shared/openapi/address.ts";
import type { Companions } from "../../../infra/catalog/companions.ts";
import { podTemplatesOf } from "../../../shared/kubernetes/objects/workloads.ts";
import { getIn, objectsIn } from "../../../shared/util/json.ts";
import { groupBy, sortedBy } from "../../../shared/util/collections.ts";
import { leadsTo } from "../../../shared/kubernetes/objects/reliance.ts";
import { failureOf, type Reader } from "../../../shared/engine/observe/reader.ts";
import type { Problem } from "../../../shared/api/report.ts";
import { DEPLOYMENTS, SERVICES, STATEFUL_SETS } from "../../../shared/kubernetes/objects/resources.ts";
import type { Workload } from "../../../shared/api/sleep.ts";

/** Services and the workloads behind them, which are needed or idle together. */
export interface AddOn {
  /** The one that people would name comes first. */
  services: [KubeObject, ...KubeObject[]];
  workloads: KubeObject[];
}

export function serviceNameOf({ metadata: { namespace = "", name } }: KubeObject): ServiceName {
  return { namespace, name };
}

export function addressOf(service: KubeObject): string {
  return `${service.metadata.namespace}/${service.metadata.name}`;
}

/** What a workload runs, if all its containers are known companions or their sidecars. */
export function companionOf(workload: KubeObject, { companions, sidecars }: Companions): string | undefined {
  const repositories = podTemplatesOf(workload).flatMap(({ spec }) =>
    objectsIn(spec.containers).map(({ image }) => `/${String(image).replace(/(:[^:/@]*)?(@.*)?$/, "")}`),
  );
  const isAmong = (repository: string, endings: string[]): boolean =>
    endings.some((ending) => repository.endsWith(`/${ending}`));
  const found = repositories
    .filter((repository) => !isAmong(repository, sidecars))
    .map((repository) => Object.entries(companions).find(([, endings]) => isAmong(repository, endings))?.[0]);
  return found.every(Boolean) ? found[0] : undefined;
}

/** A primary and its replicas often share a headless Service, which makes them one add-on. */
export function addOnsAmong(services: readonly KubeObject[], workloads: readonly KubeObject[]): AddOn[] {
  const inNamespace = groupBy(workloads, ({ metadata }) => metadata.namespace);
  const groups = new Map<KubeObject, Set<KubeObject>>();
  for (const service of services) {
    const behind = (inNamespace.get(service.metadata.namespace) ?? []).filter((workload) => leadsTo(service, workload));
    const group = new Set([service, ...behind.flatMap((workload) => [...(groups.get(workload) ?? [workload])])]);
    if (behind.length > 0) for (const member of group) groups.set(member, group);
  }
  const addOns = [...new Set(groups.values())].flatMap((group): AddOn[] => {
    const [first, ...rest] = sortedBy([...group].filter(isService), (service) => {
      const { name } = service.metadata;
      const isAuxiliary = getIn(service, ["spec", "clusterIP"]) === "None" || /-(metrics|monitoring)$/.test(name);
      return `${Number(isAuxiliary)}${String(name.length).padStart(2, "0")}${name}`;
    });
    return first
      ? [
          {
            services: [first, ...rest],
            workloads: sortedBy(
              [...group].filter((one) => !isService(one)),
              keyOf,
            ),
          },
        ]
      : [];
  });
  return sortedBy(addOns, ({ services: [first] }) => addressOf(first));
}

/** Lists Services and workloads, in one namespace or in all. */
export async function findAddOns(
  reader: Reader,
  isWanted: (workload: KubeObject) => boolean,
  namespace?: string,
): Promise<{ addOns: AddOn[]; services: KubeObject[]; problems: Problem[] }> {
  const lists = await Promise.all(
    [SERVICES, DEPLOYMENTS, STATEFUL_SETS].map(async (type) => {
      const listing = await reader.list({ type, namespace }, (object) => {
        if (object.metadata.deletionTimestamp) return undefined;
        return type === SERVICES ? withoutServerFields(object) : isWanted(object) ? object : undefined;
      });
      const failure = failureOf(listing, type);
      const problem: Problem = {
        subject: kindRef(type, namespace),
        reason: "ReadFailed",
        message: `it could not be listed: ${failure}`,
      };
      return { items: listing.items, problems: failure ? [problem] : [] };
    }),
  );
  const [services = [], ...workloads] = lists.map(({ items }) => items);
  return {
    addOns: addOnsAmong(services, workloads.flat()),
    services,
    problems: lists.flatMap(({ problems }) => problems),
  };
}

export function workloadEntryOf({ kind, metadata: { namespace = "", name } }: KubeObject): Workload {
  return { apiVersion: "apps/v1", kind: kind === "StatefulSet" ? kind : "Deployment", namespace, name };
}

/** Whether a Service can be reached from outside the cluster, by callers that no object shows. */
export function isExposed(service: KubeObject): boolean {
  return ["LoadBalancer", "NodePort"].includes(String(getIn(service, ["spec", "type"])));
}
