import { bareObject, withMetadata, type KubeObject, type Metadata } from "../kubernetes/objects/object.ts";
import { CONFIG_MAPS } from "../kubernetes/objects/resources.ts";
import { SYSTEM_NAMESPACE } from "./names.ts";

/** A ConfigMap in Housekeeper's own namespace. */
export function ownConfigMap(
  name: string,
  data: object,
  metadata: Pick<Metadata, "labels" | "annotations"> = {},
): KubeObject {
  return { ...withMetadata(bareObject(CONFIG_MAPS, name, SYSTEM_NAMESPACE), metadata), data };
}
