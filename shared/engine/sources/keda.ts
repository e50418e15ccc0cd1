import { refKey } from "../../kubernetes/objects/object.ts";
import { SCALED_OBJECTS } from "../../kubernetes/objects/resources.ts";
import { asObject, getIn, textOf } from "../../util/json.ts";
import type { Reader } from "../../reading/reader.ts";
import type { Finding } from "../judge/graph.ts";
import type { Source } from "./source.ts";

/** By the key of each workload that KEDA scales: why it is left alone. If that cannot be read, KEDA's first write shows it. */
async function scaledByKeda(reader: Reader): Promise<Map<string, string>> {
  const { apiVersion, kind, plural } = SCALED_OBJECTS;
  const { resources, failures } = await reader.kinds();
  if (failures.length === 0 && !resources.some((one) => one.kind === kind)) return new Map();
  const query = { type: { apiVersion, kind }, plural, anyVersion: true };
  const { items } = await reader.list(query, ({ metadata: { namespace = "", name }, spec }) => {
    const { kind: target = "Deployment", name: scaled } = asObject(getIn(spec, ["scaleTargetRef"]));
    const key = refKey({ group: "apps", kind: textOf(target), namespace, name: textOf(scaled) });
    const why = `KEDA's ScaledObject ${name} scales it, so it is left to KEDA, whose minReplicaCount: 0 lets it rest`;
    return [key, why] as const;
  });
  return new Map(items);
}

/** Unlike a HorizontalPodAutoscaler, KEDA scales a workload up from zero. */
export const keda: Source = {
  async gather(units, { reader }) {
    const scaling = units.filter(({ workloads }) => workloads.size > 0);
    const scaled = scaling.length > 0 ? await scaledByKeda(reader) : new Map<string, string>();
    return scaling.flatMap(({ key, workloads }): Finding[] => {
      const message = [...workloads].map((workload) => scaled.get(workload)).find(Boolean);
      return message ? [{ unit: key, hold: { says: "used", reason: "ScaledByKeda", message } }] : [];
    });
  },
};
