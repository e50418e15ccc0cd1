import { isService, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import type { TrafficMeter } from "../../../shared/traffic/meter.ts";
import { sortedBy } from "../../../shared/util/collections.ts";
import { asObject, objectsIn } from "../../../shared/util/json.ts";

export interface TrafficOptions {
  meter?: TrafficMeter;
  window?: string;
}

/** Both usual charts, and the operator, select a server's pods by one of these labels. */
export function isPrometheus(object: KubeObject): boolean {
  const labels = isService(object) ? asObject(asObject(object.spec).selector) : {};
  const component = labels["app.kubernetes.io/component"] ?? labels.component ?? "server";
  return (
    (labels["app.kubernetes.io/name"] ?? labels.app) === "prometheus" &&
    (component === "server" || component === "prometheus")
  );
}

/** The value for `--prometheus`, if one of these Services leads to a Prometheus. */
export function prometheusAmong(objects: Iterable<KubeObject>): string | undefined {
  const found = [...objects].filter(isPrometheus).flatMap(({ metadata, spec }) => {
    const { ports, clusterIP } = asObject(spec);
    const port =
      objectsIn(ports).find(({ name, port: number }) => number === 9090 || /web|http/.test(String(name))) ??
      objectsIn(ports)[0];
    return port
      ? { isHeadless: clusterIP === "None", target: `${metadata.namespace}/${metadata.name}:${String(port.port)}` }
      : [];
  });
  return sortedBy(found, ({ isHeadless, target }) => `${Number(isHeadless)}${target}`)[0]?.target;
}
