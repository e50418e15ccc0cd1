import type { KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import type { Cost } from "../../../shared/api/report.ts";
import { podTemplatesOf } from "../../../shared/kubernetes/objects/workloads.ts";
import { getIn, objectsIn, withValue } from "../../../shared/util/json.ts";
import { UsageError } from "../../process/exit.ts";
import { countOf } from "../../../shared/api/sleep.ts";
import { costOf } from "../../../shared/features/footprint.ts";

const GIB = 2 ** 30;

/** A StatefulSet's claims outlast its pods, so they are counted as they exist. Its templates stand in where none is seen. */
export function costOfAddOn(
  workloads: readonly KubeObject[],
  loadBalancers: number,
  nearby: readonly KubeObject[],
): Cost {
  const stored = workloads.flatMap((workload) => {
    const mounted = podTemplatesOf(workload).flatMap(({ spec }) =>
      objectsIn(spec.volumes).map((volume) => getIn(volume, ["persistentVolumeClaim", "claimName"])),
    );
    const prefixes = objectsIn(getIn(workload, ["spec", "volumeClaimTemplates"])).map(
      (template) => `${String(getIn(template, ["metadata", "name"]))}-${workload.metadata.name}`,
    );
    const made = nearby.filter(({ metadata }) => prefixes.includes(metadata.name.replace(/-\d+$/, "")));
    return [
      ...nearby.filter(({ metadata }) => mounted.includes(metadata.name)),
      ...(made.length > 0 ? made : [workload]),
    ];
  });
  return { ...costOf(workloads.map(asDeployment), [...new Set(stored)]), loadBalancers };
}

/** A DaemonSet has a pod on each of its nodes, and a kind that is not built in usually has `replicas`. */
function asDeployment(workload: KubeObject): KubeObject {
  const replicas = getIn(workload, ["status", "desiredNumberScheduled"]) ?? countOf(workload);
  const spec = workload.kind === "Pod" ? { template: { spec: workload.spec } } : workload.spec;
  return withValue({ ...workload, spec, apiVersion: "apps/v1", kind: "Deployment" }, ["spec", "replicas"], replicas);
}

export function monthlyCost({ cpuMillis, memoryBytes, storageBytes, loadBalancers }: Cost, prices: Prices): number {
  const total =
    (cpuMillis / 1000) * prices.cpu +
    (memoryBytes / GIB) * prices.memory +
    (storageBytes / GIB) * prices.storage +
    loadBalancers * prices.loadBalancer;
  return Math.round(total * 100) / 100;
}

/** The shipped prices, with those given as `NAME=PRICE` in their place. */
export function pricesFrom(given: readonly string[]): Prices {
  const chosen = given.map((pair) => {
    const [, name = "", price] = /^(\w+)=(\d{1,9}(\.\d+)?|\.\d+)$/.exec(pair) ?? [];
    if (Object.hasOwn(LIST_PRICES, name)) return [name, Number(price)];
    throw new UsageError(
      `--price takes NAME=PRICE, such as cpu=25, where NAME is one of ${Object.keys(LIST_PRICES).join(", ")}`,
    );
  });
  return { ...LIST_PRICES, ...Object.fromEntries(chosen) };
}

/** US dollars a month, for a CPU, a GiB of memory, a GiB of storage and a load balancer. */
export interface Prices {
  cpu: number;
  memory: number;
  storage: number;
  loadBalancer: number;
}

/** AWS's list prices in us-east-1 at 730 hours: Fargate, gp3, and a Network Load Balancer without its traffic. */
export const LIST_PRICES: Prices = { cpu: 29.55, memory: 3.24, storage: 0.08, loadBalancer: 16.43 };
