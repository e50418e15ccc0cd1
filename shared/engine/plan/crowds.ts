import { groupBy } from "../../util/collections.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import type { JudgedUnit } from "../drivers/judged-unit.ts";
import { provisoOf } from "../judge/graph.ts";
import { crowdLimit } from "../../features/policy.ts";

/**
 * Rule 7 for a policy, whose add-ons come and go all day. Counting what is due would jam after any pause, and would miss
 * a bad change that rolls out slowly. So it counts a crowd: the namespaces whose add-ons fell idle at about the same time.
 */

const WINDOW_MS = 10 * 60_000;
export interface Crowd {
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
  { settings, now }: Snapshot,
): Crowd[] {
  return [...groupBy(units, ({ policy }) => policy)].flatMap(([policy, members]) => {
    if (!policy || !members.some((unit) => due.has(unit))) return [];
    const limit = crowdLimit(settings.maxRemovals, new Set(members.map(namespaceOf)).size);
    const timed = members
      .flatMap((unit) => {
        const since = unit.memory.idleSince;
        return idle.has(unit) && (since || (due.has(unit) && !provisoOf(unit)))
          ? { unit, at: since ? Date.parse(since) : now }
          : [];
      })
      .toSorted((a, b) => a.at - b.at);
    // No longer than the grace period, so that the whole of a crowd has been seen when the first of it is due.
    const windowMs = Math.min(WINDOW_MS, members[0]?.gracePeriodMs ?? 0);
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
  return unit?.id.addOn?.namespace ?? "";
}
