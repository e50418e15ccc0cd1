import { groupKindOf, isService, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { getIn, objectsIn, withValue } from "../../../shared/util/json.ts";

/** What the cluster hands out to an object, as opposed to what its author chose. */

export function withoutAssigned(object: KubeObject): KubeObject {
  if (groupKindOf(object) === "/ServiceAccount") return withValue(object, ["secrets"], undefined);
  if (!isService(object)) return object;
  const isHeadless = getIn(object, ["spec", "clusterIP"]) === "None";
  const fields = ["clusterIPs", "healthCheckNodePort", ...(isHeadless ? [] : ["clusterIP"])];
  return fields.reduce((service, field) => withValue(service, ["spec", field], undefined), object);
}

export function withoutNodePorts(service: KubeObject): KubeObject {
  const ports = objectsIn(getIn(service, ["spec", "ports"])).map((port) => withValue(port, ["nodePort"], undefined));
  return withValue(service, ["spec", "ports"], ports);
}
