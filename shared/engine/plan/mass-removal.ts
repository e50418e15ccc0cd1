import { ownRef, SETTINGS_NAME } from "../../api/names.ts";
import type { Problem } from "../../api/report.ts";
import { cleanupCommand, namespaceOfUnit } from "../../api/unit-id.ts";
import type { JudgedUnit } from "../drivers/driver.ts";
import { provisoOf } from "../judge/graph.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { sourceKey } from "../../features/instance-name.ts";
import { ownerRefOf } from "../../features/kinds.ts";
import { groupBy } from "../../util/collections.ts";
import { crowdLimit } from "../../features/policy.ts";
import { hasInstances } from "../../api/feature-service.ts";
import { isAlias } from "../../api/record.ts";
import { gracePeriodOf } from "../units/waiting.ts";
import { nextStep } from "../../util/shell.ts";
import { advice } from "../../util/message.ts";

/** Rule 7: too many removals at once are more likely a mistake than a wish. */

export interface MassRemoval {
  units: readonly JudgedUnit[];
  problem: Problem;
}

/** Among features. The add-ons of a policy are counted as crowds. */
export function massRemovalsAmong(due: readonly JudgedUnit[], { settings: { maxRemovals } }: Snapshot): MassRemoval[] {
  // Plain features are one group. Each feature with instances is another, in which a source object counts once.
  const instanced = new Set(
    due.flatMap(({ id, spec, feature }) => ((id.instance ?? hasInstances(spec)) ? feature : [])),
  );
  const groups = groupBy(
    due.filter((unit) => !unit.policy && !unit.followsRest && !provisoOf(unit) && !unit.objects.every(isAlias)),
    ({ feature }) => (instanced.has(feature) ? feature : ""),
  );
  return [...groups].flatMap(([feature, units]): MassRemoval[] => {
    const sources = new Set(
      units.flatMap(({ id: { instance }, source }) => (instance ? (source ? sourceKey({ source }) : instance) : [])),
    );
    const count = feature ? Math.max(sources.size, 1) : units.length;
    const what = feature ? `sources' instances of ${feature}` : "instances";
    const message = advice`${count} ${what} are due for removal, and maxRemovals is ${maxRemovals}; if that is right, ${nextStep("housekeeper", "cleanup", "--yes")} lets them go`;
    const subject = ownRef("ConfigMap", SETTINGS_NAME);
    return count > maxRemovals ? [{ units, problem: { subject, reason: "TooManyRemovals", message } }] : [];
  });
}

export function massRemovalOf({ policy, units, count, limit }: Crowd): MassRemoval {
  const what = units.some(({ id }) => id.application) ? "workloads" : "add-ons";
  const message = advice`the ${what} of ${count} namespaces fell idle together, and the limit is ${limit}; if that is right, ${cleanupCommand(policy)} lets them sleep`;
  return { units, problem: { subject: ownerRefOf(policy), reason: "TooManyRemovals", message, feature: policy } };
}

/**
 * Rule 7 for a policy, whose add-ons come and go all day. Counting what is due would jam after any pause, and would miss
 * a bad change that rolls out slowly. So it counts a crowd: the namespaces whose add-ons fell idle at about the same time.
 */

const WINDOW_MS = 10 * 60_000;
interface Crowd {
  policy: string;
  /** Those that are due, and are held. */
  units: JudgedUnit[];
  count: number;
  limit: number;
}

/** `idle` are the units that are due, are in their grace period, or sleep. */
export function crowdsAmong(
  units: readonly JudgedUnit[],
  due: ReadonlySet<JudgedUnit>,
  idle: ReadonlySet<JudgedUnit>,
  snapshot: Snapshot,
): Crowd[] {
  const { settings, now } = snapshot;
  return [...groupBy(units, ({ policy }) => policy)].flatMap(([policy, members]) => {
    if (!policy || !members.some((unit) => due.has(unit))) return [];
    const limit = crowdLimit(settings.maxRemovals, new Set(members.map(namespaceOf)).size);
    const timed = members
      .flatMap((unit) => {
        const since = unit.memory.idleSince;
        return idle.has(unit) && !unit.followsRest && (since || (due.has(unit) && !provisoOf(unit)))
          ? { unit, at: since ? Date.parse(since) : now }
          : [];
      })
      .toSorted((a, b) => a.at - b.at);
    // No longer than the grace period, so that the whole of a crowd has been seen when the first of it is due.
    const windowMs = Math.min(WINDOW_MS, members[0] ? gracePeriodOf(members[0], snapshot) : 0);
    const crowded = new Set<JudgedUnit>();
    const inWindow = new Map<string, number>();
    const count = (index: number, change: number): void => {
      const namespace = namespaceOf(timed[index]?.unit);
      const total = (inWindow.get(namespace) ?? 0) + change;
      if (total > 0) inWindow.set(namespace, total);
      else inWindow.delete(namespace);
    };
    let [end, counted] = [0, 0];
    timed.forEach(({ at }, first) => {
      while ((timed[end]?.at ?? Infinity) - at <= windowMs) count(end++, 1);
      if (inWindow.size > limit) {
        for (const { unit } of timed.slice(Math.max(first, counted), end)) crowded.add(unit);
        counted = end;
      }
      count(first, -1);
    });
    const held = [...crowded].filter((unit) => due.has(unit));
    return held.length > 0 ? { policy, units: held, count: new Set([...crowded].map(namespaceOf)).size, limit } : [];
  });
}

function namespaceOf(unit: JudgedUnit | undefined): string {
  return (unit && namespaceOfUnit(unit.id)) ?? "";
}
