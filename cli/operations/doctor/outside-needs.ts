import { Client, metadataOnly } from "../../../shared/kubernetes/client/client.ts";
import { failed, type CheckResult } from "./finding.ts";
import { describeObject, keyOf } from "../../../shared/kubernetes/objects/object.ts";
import { workloadKey } from "../../../shared/api/sleep.ts";
import { outsideNeedsOf } from "../../../shared/features/outside-needs.ts";
import { mapInParallel } from "../../../shared/util/collections.ts";
import { ClusterReader } from "../../../shared/reading/cluster-reader.ts";
import { observeInventory } from "../../../shared/reading/inventory.ts";
import type { Configuration } from "../../../shared/reading/state.ts";
import { observeWorkloads } from "../../../shared/reading/workloads.ts";

/** Whether what the features' live workloads rely on exists. Only metadata is asked for, so no Secret's data is fetched. */
export async function checkOutsideNeeds(client: Client, configuration: Configuration): Promise<CheckResult[]> {
  const reader = new ClusterReader(client);
  const [{ inventory }, { workloads }] = await Promise.all([
    observeInventory(reader, configuration.features, { recorded: [], wholeObjects: false }),
    observeWorkloads(reader, configuration),
  ]);
  const needs = configuration.features.flatMap((feature) => {
    const live = [
      ...feature.templates.flatMap(({ manifest }) => inventory.objects.get(keyOf(manifest)) ?? []),
      ...(feature.spec.scaleToZero ?? []).flatMap((workload) => workloads.get(workloadKey(workload)) ?? []),
    ];
    return outsideNeedsOf(live, feature).map((need) => ({ ...need, id: feature.id }));
  });
  const results = await mapInParallel(needs, async ({ id, workload, resource, object }) =>
    (await client.get(resource, object.metadata, metadataOnly("PartialObjectMetadata")))
      ? []
      : failed(
          `${id}: ${describeObject(workload)} cannot start without ${describeObject(object)}, which is missing`,
          "create it",
        ),
  );
  return results.flat();
}
