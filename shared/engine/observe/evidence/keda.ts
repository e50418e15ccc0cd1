import { workloadKey } from "../../../api/sleep.ts";
import { refKey } from "../../../kubernetes/objects/object.ts";
import { SCALED_OBJECTS } from "../../../kubernetes/objects/resources.ts";
import { asObject, getIn, textOf } from "../../../util/json.ts";
import type { Reader } from "../reader.ts";
import type { Evidence } from "../snapshot.ts";
import type { EvidenceKind } from "./kind.ts";

/** By the key of each workload that KEDA scales: why it is left alone. If that cannot be read, KEDA's first write shows it. */
export async function scaledByKeda(reader: Reader): Promise<Map<string, string>> {
  const { apiVersion, kind, plural } = SCALED_OBJECTS;
  const { items } = await reader.list(
    { type: { apiVersion, kind }, plural, anyVersion: true },
    ({ metadata, spec }) => {
      const { kind: target = "Deployment", name } = asObject(getIn(spec, ["scaleTargetRef"]));
      const key = refKey({
        group: "apps",
        kind: textOf(target),
        namespace: metadata.namespace ?? "",
        name: textOf(name),
      });
      return [
        key,
        `KEDA's ScaledObject ${metadata.name} scales it, so it is left to KEDA, whose minReplicaCount: 0 lets it rest`,
      ] as const;
    },
  );
  return new Map(items);
}

/** Unlike a HorizontalPodAutoscaler, KEDA scales a workload up from zero. */
export const keda: EvidenceKind = async (features, { reader }) => {
  const listing = features.filter(({ spec }) => spec.scaleToZero?.length);
  const scaled = listing.length > 0 ? await scaledByKeda(reader) : new Map<string, string>();
  return new Map(
    listing.flatMap(({ id, spec }): [string, Evidence][] => {
      const message = spec.scaleToZero?.map((workload) => scaled.get(workloadKey(workload))).find(Boolean);
      return message ? [[id, { says: "used", reason: "ScaledByKeda", message }]] : [];
    }),
  );
};
