import { ownRef, SETTINGS_NAME } from "../../api/names.ts";
import type { ChangeReason, Problem } from "../../api/report.ts";
import type { KubeObject } from "../../kubernetes/objects/object.ts";
import { groupBy } from "../../util/collections.ts";
import type { Instance } from "../render/instance.ts";
import { isNeverRemoved } from "./keep.ts";
import { isPlanned, type PlanOptions, type Step } from "./step.ts";

/**
 * The guards that compare instances: a dependency outlasts its dependents, and the mass-deletion limit.
 * `present` has each instance's objects, ours or not.
 */
export function limitSweep(
  steps: readonly Step[],
  present: ReadonlyMap<Instance, KubeObject[]>,
  maxRemovals: number,
  { dryRun, cleanup }: PlanOptions,
): { steps: Step[]; problems: Problem[] } {
  const deletes = steps.filter((step) => isPlanned(step, "delete"));
  const doomed = new Set(deletes.map(({ live }) => live));
  const due = new Set(deletes.map(({ instance }) => instance));
  const occupied = [...present].filter(([, objects]) => objects.some((object) => !isNeverRemoved(object)));
  const dependentsOf = (instance: Instance): Instance[] =>
    occupied
      .map(([other]) => other)
      .filter((other) => other !== instance && other.dependsOn.includes(instance.feature))
      // The instances of one feature depend on its shared objects, and not on each other.
      .filter((other) => !instance.featureNeeded && !(instance.name && other.feature === instance.feature));
  const dependents = new Map([...due].map((instance) => [instance, dependentsOf(instance)]));

  const removable = new Set<Instance>();
  const goesWhole = (instance: Instance): boolean =>
    removable.has(instance) &&
    (present.get(instance) ?? []).every((object) => doomed.has(object) || isNeverRemoved(object));
  for (let before = -1; before < removable.size;) {
    before = removable.size;
    for (const [instance, others] of dependents) if (others.every(goesWhole)) removable.add(instance);
  }

  const tooMany = !cleanup && removable.size > maxRemovals;
  const alarm = `${removable.size} instances are due for removal, and maxRemovals is ${maxRemovals}; \`housekeeper cleanup\` decides`;
  const evaluate = (step: Step): Step => {
    const others = dependents.get(step.instance) ?? [];
    if (tooMany && removable.has(step.instance)) return hold(step, "TooManyRemovals");
    if (others.length === 0 || (dryRun && removable.has(step.instance))) return step;
    const names = [...groupBy(others, ({ feature }) => feature).keys()].join(", ");
    return hold(step, "DependentsRemain", `it is a dependency of ${names}, of which objects remain`);
  };
  return {
    steps: steps.map((step) => (isPlanned(step, "delete") ? evaluate(step) : step)),
    problems: tooMany
      ? [{ subject: ownRef("ConfigMap", SETTINGS_NAME), reason: "TooManyRemovals", message: alarm }]
      : [],
  };
}

function hold(step: Step, reason: ChangeReason, message?: string): Step {
  return { ...step, change: { ...step.change, action: "keep", outcome: "held", reason, ...(message && { message }) } };
}
