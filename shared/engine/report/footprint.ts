import type { Footprint } from "../../api/report.ts";
import { parseQuantity } from "../../kubernetes/objects/quantity.ts";
import { getIn, nestedObjects, objectsIn } from "../../util/json.ts";
import { replicasOf } from "../features/replicas.ts";
import { manifestToCreate } from "../plan/carry-over.ts";
import type { Desired } from "../render/instance.ts";

export function addFootprints(footprints: readonly Footprint[]): Footprint {
  const sum = (field: keyof Footprint): number => footprints.reduce((total, one) => total + one[field], 0);
  return {
    pods: sum("pods"),
    cpuMillis: sum("cpuMillis"),
    memoryBytes: sum("memoryBytes"),
    loadBalancers: sum("loadBalancers"),
  };
}

/** What these objects would ask of the cluster if they were created now. A limit stands in for a missing request. */
export function footprintOf(objects: readonly Desired[]): Footprint {
  return addFootprints(
    objects.map(manifestToCreate).map((manifest) => {
      const pods = replicasOf(manifest) ?? 0;
      // A gateway's own kind often has one `resources` for its pod, and no containers.
      const containers = [manifest.spec, ...objectsIn(getIn(manifest, ["spec", "template", "spec", "containers"]))];
      const requested = (name: string): number =>
        containers
          .map((node) => getIn(node, ["resources", "requests", name]) ?? getIn(node, ["resources", "limits", name]))
          .reduce<number>((total, quantity) => total + pods * (parseQuantity(quantity) ?? 0), 0);
      return {
        pods,
        cpuMillis: Math.round(requested("cpu") * 1000),
        memoryBytes: Math.round(requested("memory")),
        loadBalancers: [...nestedObjects(manifest.spec)].filter(({ type }) => type === "LoadBalancer").length,
      };
    }),
  );
}
