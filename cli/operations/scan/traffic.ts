import { NO_SUSPICION } from "../../../shared/add-ons/suspects.ts";
import { DEFAULT_WINDOW, type Traffic } from "../../../shared/api/traffic.ts";
import type { CallerSearch, Configuration } from "../../../shared/engine/index.ts";
import { isService, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import type { TrafficMeter } from "../../../shared/traffic/meter.ts";
import { frontsOf, subjectsOf } from "../../../shared/traffic/subject.ts";
import { combined } from "../../../shared/traffic/verdict.ts";
import { sortedBy } from "../../../shared/util/collections.ts";
import { asObject, objectsIn, own } from "../../../shared/util/json.ts";
import type { Finding } from "./findings.ts";

export interface TrafficOptions {
  meter?: TrafficMeter;
  window?: string;
}

/** The findings, each with its traffic. A feature's own selectors and window are used for the add-on that it lists. */
export async function withTraffic(
  findings: readonly Finding[],
  { search, installed, now }: { search: CallerSearch; installed: Configuration; now: number },
  { meter, window }: TrafficOptions,
): Promise<Finding[]> {
  if (!meter) return [...findings];
  const specs = new Map(installed.features.map(({ id, spec }) => [id, spec.traffic]));
  const asked = findings.map((finding) => {
    const { feature = "", workloads, calls } = finding;
    const spec = { ...specs.get(feature), ...(window && { quietFor: window }) };
    const { sleeps } = own(installed.stored.memory?.instances ?? {}, feature) ?? {};
    return {
      finding,
      spec,
      subjects: subjectsOf(workloads, { spec, fronts: frontsOf(search.survey, calls.services), sleeps }),
    };
  });
  const measured = await meter.measure(
    asked.flatMap(({ subjects }) => subjects),
    now,
  );
  return asked.map(({ finding, spec, subjects }) => {
    const parts = subjects.flatMap((subject): Traffic | [] => measured.get(subject) ?? []);
    const traffic = combined(spec.quietFor ?? DEFAULT_WINDOW, parts);
    // Silence rules out a possible caller, and after use there is no need for one.
    return {
      ...finding,
      traffic,
      ...(traffic.state !== "unknown" && { suspicion: NO_SUSPICION, isSettledBySecrets: false }),
    };
  });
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
