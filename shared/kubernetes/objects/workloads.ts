import { asObject, getIn, nestedObjects, objectsIn, type JsonObject } from "../../util/json.ts";
import { groupKindOf, type KubeObject } from "./object.ts";

const ROLLING = new Set(["apps/Deployment", "apps/StatefulSet", "apps/DaemonSet"]);

/** Whether a change to the pod template replaces the pods. */
export function rollsOut(object: KubeObject): boolean {
  return ROLLING.has(groupKindOf(object));
}

/** The containers and init containers of any kind, wherever its pod specs stand. */
export function containersOf(object: KubeObject): JsonObject[] {
  return [...nestedObjects(object.spec)].flatMap((node) => [
    ...objectsIn(node.initContainers),
    ...objectsIn(node.containers),
  ]);
}

/** Whether a workload mounts the ConfigMap, runs as the ServiceAccount, or is selected by the NetworkPolicy. */
export function reliesOn(workload: KubeObject, object: KubeObject): boolean {
  const pod = getIn(workload, ["spec", "template"]);
  const { name, namespace } = object.metadata;
  if (!pod || namespace !== workload.metadata.namespace) return false;
  if (object.kind === "ConfigMap") return configMapsUsedBy(workload).includes(name);
  if (object.kind === "ServiceAccount") return getIn(pod, ["spec", "serviceAccountName"]) === name;
  const selected = Object.entries(asObject(getIn(object, ["spec", "podSelector", "matchLabels"])));
  return (
    object.kind === "NetworkPolicy" &&
    selected.every(([key, value]) => getIn(pod, ["metadata", "labels", key]) === value)
  );
}

/** The names of the ConfigMaps that a workload mounts or takes its environment from. */
export function configMapsUsedBy(object: KubeObject): unknown[] {
  return [...nestedObjects(object.spec)].flatMap((node) =>
    ["configMap", "configMapRef", "configMapKeyRef"].map((field) => getIn(node, [field, "name"])).filter(Boolean),
  );
}
