import { ownRef, SETTINGS_NAME } from "../../api/names.ts";
import type { Problem } from "../../api/report.ts";
import { cleanupCommand } from "../../api/unit-id.ts";
import type { JudgedUnit } from "../drivers/judged-unit.ts";
import { provisoOf } from "../judge/graph.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import type { Crowd } from "./crowds.ts";
import { sourceKey } from "../../features/instance-name.ts";
import { ownerRefOf } from "../../features/kinds.ts";
import { groupBy } from "../../util/collections.ts";

/** Rule 7: too many removals at once are more likely a mistake than a wish. */

export interface MassRemoval {
  units: readonly JudgedUnit[];
  problem: Problem;
}

/** Among features. The add-ons of a policy are counted as crowds. */
export function massRemovalsAmong(due: readonly JudgedUnit[], { settings: { maxRemovals } }: Snapshot): MassRemoval[] {
  // Plain features are one group. Each per-definition feature is another, in which a source object counts once.
  const perDefinition = new Set(
    due.flatMap(({ id, spec, feature }) => ((id.instance ?? spec.perDefinition) ? feature : [])),
  );
  const groups = groupBy(
    due.filter((unit) => !unit.policy && !provisoOf(unit)),
    ({ feature }) => (perDefinition.has(feature) ? feature : ""),
  );
  return [...groups].flatMap(([feature, units]): MassRemoval[] => {
    const sources = new Set(
      units.flatMap(({ id: { instance }, source }) => (instance ? (source ? sourceKey({ source }) : instance) : [])),
    );
    const count = feature ? Math.max(sources.size, 1) : units.length;
    const what = feature ? `sources' instances of ${feature}` : "instances";
    const message = `${count} ${what} are due for removal, and maxRemovals is ${maxRemovals}; if that is right, \`housekeeper cleanup --yes\` lets them go`;
    const subject = ownRef("ConfigMap", SETTINGS_NAME);
    return count > maxRemovals ? [{ units, problem: { subject, reason: "TooManyRemovals", message } }] : [];
  });
}

export function massRemovalOf({ policy, units, count, limit }: Crowd): MassRemoval {
  const message = `the add-ons of ${count} namespaces fell idle together, and the limit is ${limit}; if that is right, ${cleanupCommand(policy)} lets them sleep`;
  return { units, problem: { subject: ownerRefOf(policy), reason: "TooManyRemovals", message, feature: policy } };
}
