import { groupKindOf, type KubeObject } from "./object.ts";
import { asArray, asObject, getIn, nestedObjects, objectsIn, own, type JsonObject } from "../../util/json.ts";

const ROLLING = new Set(["apps/Deployment", "apps/StatefulSet", "apps/DaemonSet"]);

/** Whether a change to the pod template replaces the pods. */
export function rollsOut(object: KubeObject): boolean {
  return ROLLING.has(groupKindOf(object));
}

/** The containers and init containers of any kind, wherever its pod specs stand. */
export function containersOf(object: KubeObject): JsonObject[] {
  return nestedObjects(object.spec).flatMap((node) => [
    ...objectsIn(node.initContainers),
    ...objectsIn(node.containers),
  ]);
}

/** The containers that run for as long as a pod does. A native sidecar is an init container that is restarted. */
export function runningContainersOf(spec: unknown): JsonObject[] {
  const { containers, initContainers } = asObject(spec);
  return [
    ...objectsIn(containers),
    ...objectsIn(initContainers).filter(({ restartPolicy }) => restartPolicy === "Always"),
  ];
}

export interface PodTemplate {
  labels: JsonObject;
  /** Unset for a Pod itself, whose annotations change as it runs. */
  annotations?: unknown;
  spec: JsonObject;
}

/** The pods that an object of any kind would run: its own, or those of each template in it. */
export function podTemplatesOf(object: KubeObject): PodTemplate[] {
  return [object, ...nestedObjects(object.spec)]
    .filter((node) => Array.isArray(getIn(node, ["spec", "containers"])))
    .map((node) => ({
      labels: asObject(getIn(node, ["metadata", "labels"])),
      annotations: node === object ? undefined : getIn(node, ["metadata", "annotations"]),
      spec: asObject(node.spec),
    }));
}

/** Whether a label selector selects these labels. An empty one selects all. */
export function selects(selector: unknown, labels: JsonObject): boolean {
  const { matchLabels, matchExpressions } = asObject(selector);
  const holds = ({ key, operator, values }: JsonObject): boolean => {
    const value = own(labels, String(key));
    if (operator === "Exists" || operator === "DoesNotExist") return (value !== undefined) === (operator === "Exists");
    return asArray(values).includes(value) === (operator === "In");
  };
  return (
    Object.entries(asObject(matchLabels)).every(([key, value]) => own(labels, key) === value) &&
    objectsIn(matchExpressions).every(holds)
  );
}

/** The names of the ConfigMaps that a workload mounts or takes its environment from. */
export function configMapsUsedBy(object: KubeObject): unknown[] {
  return nestedObjects(object.spec).flatMap((node) =>
    ["configMap", "configMapRef", "configMapKeyRef"].map((field) => getIn(node, [field, "name"])).filter(Boolean),
  );
}

/** The ConfigMaps or Secrets without which a workload's pods cannot start. */
export function requiredBy(workload: KubeObject, kind: "ConfigMap" | "Secret"): string[] {
  const field = kind === "Secret" ? "secret" : "configMap";
  const references = podTemplatesOf(workload).flatMap(({ spec }) =>
    nestedObjects(spec).flatMap((node) => objectsIn([node[field], node[`${field}Ref`], node[`${field}KeyRef`]])),
  );
  const names = references.flatMap(({ name, secretName, optional }) => (optional === true ? [] : [name ?? secretName]));
  return [...new Set(names.filter((name) => typeof name === "string"))];
}
