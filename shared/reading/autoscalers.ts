import type { KubeObject } from "../kubernetes/objects/object.ts";
import { AUTOSCALERS } from "../kubernetes/objects/resources.ts";
import { asObject, getIn } from "../util/json.ts";
import type { Feature } from "../features/feature.ts";
import type { Reader } from "./reader.ts";

/** The namespaces of the workloads that have `min` or `max`: only there does an autoscaler matter. */
function clampedNamespaces(features: readonly Feature[], objects: ReadonlyMap<string, KubeObject>): string[] {
  const clamped = features
    .flatMap(({ templates }) => templates)
    .filter(({ replicas }) => replicas?.min !== undefined || replicas?.max !== undefined);
  const occupied = new Set([...objects.values()].map(({ metadata }) => metadata.namespace));
  return [...new Set(clamped.flatMap(({ manifest }) => manifest.metadata.namespace ?? []))].filter((name) =>
    occupied.has(name),
  );
}

export async function observeAutoscalers(
  reader: Reader,
  features: readonly Feature[],
  objects: ReadonlyMap<string, KubeObject>,
): Promise<Map<string, string>> {
  const autoscalers = new Map<string, string>();
  const observe = async (namespace: string): Promise<void> => {
    const listing = await reader.list({ type: AUTOSCALERS, namespace }, (object) => ({
      name: object.metadata.name,
      target: asObject(getIn(object, ["spec", "scaleTargetRef"])),
    }));
    for (const [key, { kind, metadata }] of objects) {
      if (metadata.namespace !== namespace) continue;
      const found = listing.items.find(({ target }) => target.kind === kind && target.name === metadata.name);
      if (found) autoscalers.set(key, `the HorizontalPodAutoscaler ${found.name} scales it`);
      else if (listing.state === "failed")
        autoscalers.set(key, `an autoscaler cannot be ruled out: ${listing.message}`);
    }
  };
  await Promise.all(clampedNamespaces(features, objects).map(observe));
  return autoscalers;
}
