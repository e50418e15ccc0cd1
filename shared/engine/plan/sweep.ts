import { held, isPlanned, type Step } from "./step.ts";
import { cleanupCommand, type Mode } from "./mode.ts";
import type { Instance } from "../render/instance.ts";
import type { KubeObject } from "../../kubernetes/objects/object.ts";
import { MAX_READ_AGE_MS, type Snapshot } from "../observe/snapshot.ts";
import { CLUSTER_REF, type Problem } from "../../api/report.ts";
import { isNeverRemoved } from "../features/keep.ts";
import { groupBy } from "../../util/collections.ts";
import { ownRef, SETTINGS_NAME } from "../../api/names.ts";
import { formatDuration } from "../../util/duration.ts";
import { sourceKey } from "../features/instance-name.ts";
import type { PassRecord } from "../../api/record.ts";
import { parseFeatureId } from "../features/kinds.ts";
import { crowdsAmong } from "./crowds.ts";
import type { AskerHolds } from "./memory/asker-hold.ts";
import { lackingPermit } from "./permits.ts";

/**
 * The guards that compare instances: a dependency outlasts its dependents, the mass-deletion limit, and a fleet's
 * permit. Last comes the age of the read. `present` has each instance's objects, ours or not.
 */
export function limitSweep(
  steps: readonly Step[],
  present: ReadonlyMap<Instance, KubeObject[]>,
  { marks, askerHolds }: { marks: PassRecord["marks"]; askerHolds: AskerHolds },
  snapshot: Snapshot,
  mode: Mode,
): { steps: Step[]; problems: Problem[] } {
  const {
    settings: { maxRemovals },
    staleBecause,
  } = snapshot;
  const deletes = steps.filter((step) => isPlanned(step, "delete"));
  const doomed = new Set(deletes.map(({ live }) => live));
  const due = new Set(deletes.map(({ instance }) => instance));
  const occupied = [...present].filter(
    ([{ dependsOn }, objects]) => dependsOn.length > 0 && objects.some((object) => !isNeverRemoved(object)),
  );
  const dependentsOf = (instance: Instance): Instance[] =>
    occupied
      .map(([other]) => other)
      .filter((other) => other !== instance && other.dependsOn.includes(instance.feature))
      // The instances of one feature depend on its shared objects, and not on each other.
      .filter((other) => !instance.featureNeeded && !(instance.name && other.feature === instance.feature));
  const dependents = new Map([...due].map((instance) => [instance, dependentsOf(instance)]));

  /** The due instances that can go once their dependents have, if those in `staying` do not. */
  const removableBeside = (staying: ReadonlySet<Instance>): Set<Instance> => {
    const removable = new Set<Instance>();
    const goesWhole = (instance: Instance): boolean =>
      removable.has(instance) &&
      (present.get(instance) ?? []).every((object) => doomed.has(object) || isNeverRemoved(object));
    for (let before = -1; before < removable.size;) {
      before = removable.size;
      for (const [instance, others] of dependents) {
        if (!staying.has(instance) && others.every(goesWhole)) removable.add(instance);
      }
    }
    return removable;
  };

  const unattended = mode.isUnattended ? removableBeside(new Set()) : new Set<Instance>();
  const groups = groupsOf(
    [...unattended].filter(({ group }) => !group),
    [...present.keys()],
  );
  const waiting = steps.flatMap(({ instance, change }) => (change.removeAt ? instance : []));
  const stopped = [...present].flatMap(([instance, objects]) => (objects.length === 0 ? instance : []));
  const crowds = crowdsAmong(unattended, new Set([...unattended, ...waiting, ...stopped]), askerHolds, snapshot);
  const overLimit = groups.filter(({ count }) => count > maxRemovals);
  const tooMany = new Set([...overLimit, ...crowds].flatMap(({ instances }) => instances));
  const unpermitted = lackingPermit(deletes, marks, snapshot, mode);
  const removable = removableBeside(new Set([...tooMany, ...unpermitted]));
  const evaluate = (step: Step): Step => {
    const others = dependents.get(step.instance) ?? [];
    if (tooMany.has(step.instance)) return held(step, "TooManyRemovals");
    if (unpermitted.has(step.instance)) return held(step, "AwaitingPermit");
    if (others.length > 0 && !(mode.isPreview && removable.has(step.instance))) {
      const names = [...groupBy(others, ({ feature }) => feature).keys()].join(", ");
      return held(step, "DependentsRemain", `it is a dependency of ${names}, of which objects remain`);
    }
    return staleBecause ? held(step, "SlowRead", `demand may have returned: ${staleBecause}`) : step;
  };
  const checked = steps.map((step) => (isPlanned(step, "delete") ? evaluate(step) : step));

  const problems = overLimit.map(({ count, unit }): Problem => ({
    subject: ownRef("ConfigMap", SETTINGS_NAME),
    reason: "TooManyRemovals",
    message: `${count} ${unit} are due for removal, and maxRemovals is ${maxRemovals}; if that is right, \`housekeeper cleanup --yes\` lets them go`,
  }));
  for (const { group, count, limit } of crowds) {
    const message = `the add-ons of ${count} namespaces fell idle together, and the limit is ${limit}; if that is right, ${cleanupCommand(group)} lets them sleep`;
    problems.push({ subject: parseFeatureId(group).ref, reason: "TooManyRemovals", message, feature: group });
  }
  if (checked.some(({ change }) => change.reason === "SlowRead")) {
    const message = `nothing is removed: ${staleBecause}, and a read is trusted for ${formatDuration(MAX_READ_AGE_MS)}`;
    problems.push({ subject: CLUSTER_REF, reason: "ReadFailed", message });
  }
  return { steps: checked, problems };
}

/** Plain features are one group. Each per-definition feature is another, in which a source object counts once. */
function groupsOf(
  removable: readonly Instance[],
  all: readonly Instance[],
): { instances: Instance[]; count: number; unit: string }[] {
  const perDefinition = new Set(all.flatMap(({ name, feature }) => (name ? feature : [])));
  return [...groupBy(removable, ({ feature }) => (perDefinition.has(feature) ? feature : ""))].map(
    ([feature, instances]) => {
      if (!feature) return { instances, count: instances.length, unit: "instances" };
      const sources = new Set(
        instances.flatMap(({ name, source }) => (name ? (source ? sourceKey({ source }) : name) : [])),
      );
      return { instances, count: Math.max(sources.size, 1), unit: `sources' instances of ${feature}` };
    },
  );
}
