import { describeObject, describeRef, keyOf, refKey, type KubeObject } from "../../kubernetes/objects/object.ts";
import { relianceAmong, type Reliance } from "../../kubernetes/objects/reliance.ts";
import { isSubstantial } from "../../features/keep.ts";
import { held, isRemoval, type JudgedUnit, type Step } from "./driver.ts";
import { orderedAfter } from "../../util/collections.ts";
import { isAlias } from "../../api/record.ts";

/** Rule 10, "nothing goes from under what still runs": the order of the steps within one unit. */

/**
 * The objects that those which stay rely on, directly or not, each with the one that keeps it. A `declared` object
 * keeps only what it names: if its feature drops a NetworkPolicy, it is meant to run without.
 */
export function keptBy(
  staying: readonly KubeObject[],
  siblings: readonly KubeObject[],
  declared: ReadonlySet<KubeObject>,
): Map<KubeObject, KubeObject> {
  const reliance = staying.length > 0 ? relianceOf(siblings) : undefined;
  const keepers = new Map(staying.map((object) => [object, object]));
  for (const [object, keeper] of keepers) {
    const { named = [], implied = [] } = reliance?.get(object) ?? {};
    for (const under of declared.has(object) ? named : [...named, ...implied]) {
      if (!keepers.has(under)) keepers.set(under, keeper);
    }
  }
  for (const object of staying) keepers.delete(object);
  return keepers;
}

/** A Namespace or a volume never goes, so its finalizers must not keep a workload for ever. */
function relianceOf(objects: readonly KubeObject[]): Map<KubeObject, Reliance> {
  const reliance = relianceAmong(objects.filter((object) => !isAlias(object)));
  for (const object of objects) if (!isSubstantial(object)) reliance.delete(object);
  return reliance;
}

function allOf({ named = [], implied = [] }: Partial<Reliance> = {}): KubeObject[] {
  return [...named, ...implied];
}

/**
 * Puts one instance's creates and updates after those of the objects that they rely on. If such an object cannot be
 * put in place, they are skipped. `others` are the steps for the objects that the instance shares.
 */
export function orderInstalls(unit: JudgedUnit, steps: readonly Step[], others: readonly Step[]): Step[] {
  if (!steps.some(({ manifest }) => manifest)) return [...steps];
  const manifests = new Map([...(unit.shared ?? []), ...unit.desired].map(({ key, manifest }) => [key, manifest]));
  const reliance = relianceOf([...manifests.values()]);
  const byKey = new Map([...others, ...steps].map((step) => [refKey(step.change.object), step]));
  const prerequisitesOf = ({ change }: Step): Step[] => {
    const manifest = manifests.get(refKey(change.object));
    return allOf(manifest && reliance.get(manifest)).flatMap((object) => byKey.get(keyOf(object)) ?? []);
  };

  return orderedAfter(steps, prerequisitesOf).map((step) => {
    const prerequisites = step.manifest ? prerequisitesOf(step) : [];
    const missing = prerequisites.find(({ change }) => change.action === "skip" || change.outcome === "pending");
    const message = missing && `it relies on ${describeRef(missing.change.object)}, which is not in place`;
    const ordered: Step = message
      ? { unit, change: { ...step.change, action: "skip", outcome: "held", reason: "Blocked", message } }
      : { ...step, after: prerequisites.filter(({ manifest }) => manifest) };
    byKey.set(refKey(step.change.object), ordered);
    return ordered;
  });
}

/** For applications, whose order comes from who calls whom. If one fails to sleep, those after it stay awake. */
export function oneAfterAnother(steps: readonly Step[]): Step[] {
  let last: Step | undefined;
  return steps.map((step) => (isRemoval(step) ? (last = { ...step, after: last && [last] }) : step));
}

/** Holds the deletes of what is still relied on, and puts each other delete after those of the objects that rely on it. */
export function orderDeletes(
  steps: readonly Step[],
  siblings: readonly KubeObject[],
  declared: ReadonlySet<KubeObject>,
): Step[] {
  const due = new Set(steps.filter(isRemoval).map(({ live }) => live));
  if (due.size === 0) return [...steps];
  const keepers = keptBy(
    siblings.filter((object) => !due.has(object)),
    siblings,
    declared,
  );
  const checked = steps.map((step): Step => {
    const keeper = step.live && due.has(step.live) && keepers.get(step.live);
    if (!keeper) return { ...step };
    const state = keeper.metadata.deletionTimestamp ? "is still being deleted" : "stays";
    return held(step, "DependentsRemain", `${describeObject(keeper)} relies on it, and ${state}`);
  });

  const reliance = relianceOf(siblings);
  const deletes = checked.filter(isRemoval);
  for (const step of deletes) {
    step.after = deletes.filter(({ live }) => live && allOf(reliance.get(live)).some((under) => under === step.live));
  }
  return orderedAfter(checked, ({ after = [] }) => after);
}
