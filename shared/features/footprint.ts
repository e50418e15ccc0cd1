import type { Cost, Footprint } from "../api/report.ts";
import { groupKindOf, type KubeObject } from "../kubernetes/objects/object.ts";
import { replicasOf } from "./replicas.ts";
import { getIn, nestedObjects, objectsIn } from "../util/json.ts";
import { parseQuantity } from "../kubernetes/objects/quantity.ts";
import { rollsOut, runningContainersOf } from "../kubernetes/objects/workloads.ts";
import { VOLUME_CLAIMS } from "../kubernetes/objects/resources.ts";

export function addFootprints(footprints: readonly Footprint[]): Footprint {
  const sum = (field: keyof Footprint): number => footprints.reduce((total, one) => total + one[field], 0);
  return {
    pods: sum("pods"),
    cpuMillis: sum("cpuMillis"),
    memoryBytes: sum("memoryBytes"),
    loadBalancers: sum("loadBalancers"),
  };
}

/** What these objects ask of the cluster, apart from storage. A limit stands in for a missing request. */
export function footprintOf(objects: readonly KubeObject[]): Footprint {
  return addFootprints(
    objects.map((manifest) => {
      const pods = replicasOf(manifest) ?? 0;
      // A gateway's own kind often has one `resources` for its pod, and no containers.
      const containers = [manifest.spec, ...runningContainersOf(getIn(manifest, ["spec", "template", "spec"]))];
      const requested = (name: string): number =>
        containers
          .map((node) => getIn(node, ["resources", "requests", name]) ?? getIn(node, ["resources", "limits", name]))
          .reduce<number>((total, quantity) => total + pods * (parseQuantity(quantity) ?? 0), 0);
      return {
        pods,
        cpuMillis: Math.round(requested("cpu") * 1000),
        memoryBytes: Math.round(requested("memory")),
        loadBalancers: (rollsOut(manifest) ? [] : nestedObjects(manifest.spec)).filter(
          ({ type }) => type === "LoadBalancer",
        ).length,
      };
    }),
  );
}

/** The bytes that a volume claim has, or that a StatefulSet's templates ask for at its count. */
export function storageOf(object: KubeObject): number {
  const sizeOf = (claim: unknown): number =>
    parseQuantity(
      getIn(claim, ["status", "capacity", "storage"]) ?? getIn(claim, ["spec", "resources", "requests", "storage"]),
    ) ?? 0;
  if (groupKindOf(object) === groupKindOf(VOLUME_CLAIMS)) return sizeOf(object);
  const templates = objectsIn(getIn(object, ["spec", "volumeClaimTemplates"]));
  return templates.reduce((total, template) => total + (replicasOf(object) ?? 0) * sizeOf(template), 0);
}

/** `stored` are the objects whose volumes count. A sleeping workload keeps those. */
export function costOf(running: readonly KubeObject[], stored: readonly KubeObject[]): Cost {
  return { ...footprintOf(running), storageBytes: stored.reduce((total, object) => total + storageOf(object), 0) };
}
