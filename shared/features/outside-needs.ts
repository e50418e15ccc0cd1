import { bareObject, keyOf, type KubeObject } from "../kubernetes/objects/object.ts";
import { apiResource, CONFIG_MAPS, SECRETS, VOLUME_CLAIMS, type Resource } from "../kubernetes/objects/resources.ts";
import { podTemplatesOf, requiredBy } from "../kubernetes/objects/workloads.ts";
import { getIn, objectsIn } from "../util/json.ts";
import { uniqueBy } from "../util/collections.ts";
import type { Feature } from "./feature.ts";
import { INSTANCE } from "../api/placeholders.ts";
import { unitIdOf } from "./ownership.ts";

/** An object without which a workload's pods cannot start, and which its feature does not declare. */
export interface OutsideNeed {
  workload: KubeObject;
  resource: Resource;
  object: KubeObject;
}

const SERVICE_ACCOUNTS = apiResource("v1", "ServiceAccount", "serviceaccounts", "Namespaced");

export function outsideNeedsOf(workloads: readonly KubeObject[], { templates }: Feature): OutsideNeed[] {
  const declared = new Set(templates.map(({ manifest }) => keyOf(manifest)));
  const isDeclared = ({ workload, object }: OutsideNeed): boolean =>
    declared.has(keyOf(object).replaceAll(unitIdOf(workload).instance ?? INSTANCE, () => INSTANCE));
  const needs = workloads.flatMap((workload) => {
    const pods = podTemplatesOf(workload).map(({ spec }) => spec);
    const volumes = pods.flatMap((spec) => objectsIn(spec.volumes));
    const names: [Resource, unknown[]][] = [
      [SECRETS, requiredBy(workload, "Secret")],
      [CONFIG_MAPS, requiredBy(workload, "ConfigMap").filter((name) => name !== "kube-root-ca.crt")],
      [SERVICE_ACCOUNTS, pods.map((spec) => spec.serviceAccountName).filter((name) => name !== "default")],
      [VOLUME_CLAIMS, volumes.map((volume) => getIn(volume, ["persistentVolumeClaim", "claimName"]))],
    ];
    return names.flatMap(([resource, all]) =>
      all.flatMap((name) =>
        name && typeof name === "string"
          ? { workload, resource, object: bareObject(resource, name, workload.metadata.namespace) }
          : [],
      ),
    );
  });
  return uniqueBy(
    needs.filter((need) => !isDeclared(need)),
    ({ object }) => keyOf(object),
  );
}
