import type { AddOn } from "./add-ons.ts";
import type { KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import type { Cost } from "../../../shared/api/report.ts";
import { podTemplatesOf } from "../../../shared/kubernetes/objects/workloads.ts";
import { getIn, objectsIn } from "../../../shared/util/json.ts";
import { costOf } from "../../../shared/engine/report/footprint.ts";
import { knownCompanions, type Prices } from "../../../infra/catalog/companions.ts";
import { UsageError } from "../../errors.ts";

const GIB = 2 ** 30;

/** A StatefulSet's claims outlast its pods, so they are counted as they exist. Its templates stand in where none is seen. */
export function costOfAddOn({ services, workloads }: AddOn, claims: readonly KubeObject[]): Cost {
  const stored = workloads.flatMap((workload) => {
    const nearby = claims.filter(({ metadata }) => metadata.namespace === workload.metadata.namespace);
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
  return costOf([...workloads, ...services], [...new Set(stored)]);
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
  const { prices } = knownCompanions();
  const chosen = given.map((pair) => {
    const [, name = "", price] = /^(\w+)=(\d{1,9}(\.\d+)?|\.\d+)$/.exec(pair) ?? [];
    if (Object.hasOwn(prices, name)) return [name, Number(price)];
    throw new UsageError(
      `--price takes NAME=PRICE, such as cpu=25, where NAME is one of ${Object.keys(prices).join(", ")}`,
    );
  });
  return { ...prices, ...Object.fromEntries(chosen) };
}
