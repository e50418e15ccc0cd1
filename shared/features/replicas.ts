import { ANNOTATION } from "../api/names.ts";
import { groupKindOf, type KubeObject } from "../kubernetes/objects/object.ts";
import { parseFieldPath } from "../util/field-path.ts";
import { getIn } from "../util/json.ts";

const SCALABLE = new Set(["apps/Deployment", "apps/StatefulSet", "apps/ReplicaSet"]);

export const DEFAULT_REPLICAS_PATH = "spec.replicas";
const DEFAULT_PATH = parseFieldPath(DEFAULT_REPLICAS_PATH);

/** Where an object's replica count stands, if it has one. */
export function replicasPathOf(object: KubeObject): string[] | undefined {
  const path = object.metadata.annotations?.[ANNOTATION.replicasPath];
  if (path) return parseFieldPath(path);
  return SCALABLE.has(groupKindOf(object)) ? DEFAULT_PATH : undefined;
}

export function replicasOf(object: KubeObject, path = replicasPathOf(object)): number | undefined {
  const count = path && getIn(object, path);
  return typeof count === "number" ? count : undefined;
}
