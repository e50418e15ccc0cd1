import type { Instance } from "../../render/instance.ts";
import type { Recollection, Recollections } from "./recall.ts";
import type { Feature } from "../../features/feature.ts";

/**
 * What counts only through a held feature is held with it. So is a dependency that was renamed while its dependent
 * still has the old name, since nothing else remembers why a dependency was needed.
 */
export function withDependencies(
  recollections: Map<Instance, Recollection>,
  features: ReadonlyMap<string, Feature>,
): Recollections {
  const all = [...recollections.keys()];
  for (const [instance, recollection] of recollections) {
    const formerNames = (recollection.memory.inheritedFrom ?? []).filter((id) => !features.has(id));
    if (instance.demand !== "Unused" || recollection.hold || formerNames.length === 0) continue;
    const isInUse = (one: Instance): boolean => one.demand !== "Unused" || recollections.get(one)?.hold !== undefined;
    const dependent = all.find((one) => isInUse(one) && one.dependsOn.some((id) => formerNames.includes(id)));
    if (!dependent || instance.unusedReason === "Disabled") continue;
    const hold = `${dependent.feature} still depends on its former name, ${formerNames.join(" or ")}; correct that dependsOn`;
    recollections.set(instance, { ...recollection, hold });
  }

  const held = new Set([...recollections].flatMap(([{ feature }, { hold }]) => (hold ? feature : [])));
  for (const cause of held) {
    for (const [instance, recollection] of recollections) {
      const follows = instance.through.includes(cause) || (instance.feature === cause && !instance.name);
      if (!follows || instance.demand !== "Unused" || recollection.hold) continue;
      const hold = `it is needed through ${cause}, which is held; \`housekeeper why ${cause}\` says why`;
      recollections.set(instance, { ...recollection, hold, isFollowing: true });
      held.add(instance.feature);
    }
  }
  return recollections;
}
