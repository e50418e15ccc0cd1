import type { InstanceMemory } from "../../api/memory.ts";
import { countOf } from "../../api/sleep.ts";
import { groupBy } from "../../util/collections.ts";
import type { Snapshot } from "../observe/snapshot.ts";
import type { Instance } from "../render/instance.ts";
import type { AskerHolds } from "./memory/asker-hold.ts";
import type { Mode } from "./mode.ts";
import { isPutBack } from "./sleep/put-back.ts";
import { storedSleep } from "./sleep/sleeps.ts";

/**
 * Rule 7 for a group whose members come and go all day. Counting what is due would jam after any pause, and would miss
 * a bad change that rolls out slowly. So it counts a crowd: the namespaces whose add-ons fell idle at about the same time.
 */

const WINDOW_MS = 10 * 60_000;
/** In a larger group the limit grows with the group, which makes the default a twentieth of it. */
const MEMBERS_AT_PLAIN_LIMIT = 400;

export function crowdLimit(maxRemovals: number, members: number): number {
  return Math.floor(maxRemovals * Math.max(1, members / MEMBERS_AT_PLAIN_LIMIT));
}

/** Since when nothing has spoken for an instance. It stays while it sleeps, so that it counts against latecomers. */
export function idleSince(
  instance: Instance,
  before: InstanceMemory,
  snapshot: Snapshot,
  mode: Mode,
): string | undefined {
  const { group, demand, id, workloads } = instance;
  if (!group || demand === "Needed") return undefined;
  const running = [...workloads.keys()].flatMap((key) => {
    const live = snapshot.workloads.get(key);
    return live && countOf(live) > 0 ? { isBack: isPutBack(storedSleep(snapshot, key), live) } : [];
  });
  if (running.length === 0 || demand === "Unknown") return before.idleSince;
  // A person has decided about this crowd.
  if (mode.isDecided(id)) return undefined;

  const said = new Set(snapshot.evidence.get(id)?.map(({ says }) => says));
  if (said.has("unknown")) return before.idleSince;
  const isSuspected = snapshot.callers.get(id)?.suspicion.count && !said.has("quiet");
  if (isSuspected || said.has("used") || running.some(({ isBack }) => isBack)) return undefined;
  return before.idleSince ?? new Date(snapshot.now).toISOString();
}

export interface Crowd {
  group: string;
  /** Those that are due, and are held. */
  instances: Instance[];
  count: number;
  limit: number;
}

/** `idle` are the instances that are due, are in their grace period, or sleep. */
export function crowdsAmong(
  due: ReadonlySet<Instance>,
  idle: ReadonlySet<Instance>,
  askerHolds: AskerHolds,
  { settings, now }: Snapshot,
): Crowd[] {
  return [...groupBy(askerHolds.keys(), ({ group }) => group)].flatMap(([group, members]) => {
    if (!group) return [];
    const limit = crowdLimit(settings.maxRemovals, new Set(members.map(namespaceOf)).size);
    const timed = members
      .flatMap((instance) => {
        const since = askerHolds.get(instance)?.memory.idleSince;
        return idle.has(instance) && (since || due.has(instance))
          ? { instance, at: since ? Date.parse(since) : now }
          : [];
      })
      .toSorted((a, b) => a.at - b.at);
    // No longer than the grace period, so that the whole of a crowd has been seen when the first of it is due.
    const windowMs = Math.min(WINDOW_MS, members[0]?.gracePeriodMs ?? 0);
    const crowded = new Set<Instance>();
    const inWindow = new Map<string, number>();
    const count = (index: number, change: number): void => {
      const namespace = namespaceOf(timed[index]?.instance);
      const total = (inWindow.get(namespace) ?? 0) + change;
      if (total > 0) inWindow.set(namespace, total);
      else inWindow.delete(namespace);
    };
    let [end, counted] = [0, 0];
    timed.forEach(({ at }, first) => {
      while ((timed[end]?.at ?? Infinity) - at <= windowMs) count(end++, 1);
      if (inWindow.size > limit) {
        for (const { instance } of timed.slice(Math.max(first, counted), end)) crowded.add(instance);
        counted = end;
      }
      count(first, -1);
    });
    const instances = [...crowded].filter((instance) => due.has(instance));
    return instances.length > 0 ? { group, instances, count: new Set([...crowded].map(namespaceOf)).size, limit } : [];
  });
}

function namespaceOf(instance: Instance | undefined): string {
  const [workload] = instance?.workloads.values() ?? [];
  return workload?.namespace ?? "";
}
