import type { ClusterResult, ClusterRow, Control, FleetState, FleetTable } from "./rows.ts";
import { countLosses, type FeatureCount, heldFeatures, permitsFor } from "./guard.ts";
import { type FleetQueue, type Wake, endOfWindow } from "./messages.ts";
import { clip } from "../../util/text.ts";
import { digest } from "../../util/json.ts";
import { mapInParallel } from "../../util/parallel.ts";

export interface Dispatcher {
  table: FleetTable;
  queue: FleetQueue;
  now: () => number;
  intervalMs: number;
  discover: () => Promise<Discovered>;
}

export interface Discovered {
  /** The ARNs of the clusters that have the fleet's tag. */
  members: string[];
  /** The ARNs, or the beginnings of ARNs, about which nothing could be learnt. */
  unknown: { prefix: string; cause: string }[];
}

export interface Dispatched {
  mode: Control["mode"];
  clusters: number;
  queued: number;
  stale: number;
  failing: number;
  held: string[];
  problems: string[];
}

const DISCOVER_EVERY_MS = 15 * 60_000;
const MAX_BACK_OFF_MS = 30 * 60_000;
/** Passes are spread over this share of the interval. */
const SPREAD = 0.5;
/** A call that follows a tick within this share of the interval is a repeat, and no new tick. */
const MIN_TICK_GAP = 0.7;
/** As numbers of intervals. */
const PERMIT_LIFE = 2;
const STALE_AFTER = 3;
const PROBLEMS_KEPT = 10;

/** One tick of the fleet: holds and permits first, then a message for each cluster, then discovery if it is due. */
export async function dispatch(dispatcher: Dispatcher): Promise<Dispatched> {
  const { table, queue, intervalMs } = dispatcher;
  const state = await table.readAll();
  const now = dispatcher.now();
  const { mode, tick, tickAt, discoveredAt } = state.control;
  const isTick =
    mode !== "paused" &&
    now - tickAt >= MIN_TICK_GAP * intervalMs &&
    (await table.updateControl({ tick: tick + 1, tickAt: now }, tickAt));
  const counts = countLosses(state, now);
  if (isTick) await guard(dispatcher, { ...state, control: { ...state.control, tick: tick + 1 } }, counts, now);

  const wakes = isTick ? state.clusters.flatMap((row) => wakesOf(row, now, intervalMs)) : [];
  const unsent = await queue.send(wakes, now);
  const isDiscoveryDue = mode !== "paused" && now - discoveredAt >= DISCOVER_EVERY_MS - intervalMs / 2;
  const found = isDiscoveryDue
    ? await discover(dispatcher, state)
    : { clusters: state.clusters.length, problems: state.control.discoveryProblems };
  return {
    mode,
    clusters: found.clusters,
    queued: wakes.length - unsent.length,
    stale:
      mode === "paused" ? 0 : state.clusters.filter(({ result }) => result && isStale(result, now, intervalMs)).length,
    failing: state.clusters.filter(({ result }) => result?.health === "Failing" || result?.health === "Unreachable")
      .length,
    held: heldFeatures(counts),
    problems: [...unsent, ...found.problems].slice(0, PROBLEMS_KEPT),
  };
}

async function guard(
  { table, intervalMs }: Dispatcher,
  state: FleetState,
  counts: readonly FeatureCount[],
  now: number,
): Promise<void> {
  for (const { feature, isHeld } of counts) {
    const { heldSince, approvedAt = 0 } = state.holds.get(feature) ?? {};
    if (isHeld && (heldSince ?? 0) <= approvedAt) await table.updateHold(feature, { heldSince: now });
    if (!isHeld && heldSince !== undefined) await table.updateHold(feature, { heldSince: undefined });
  }
  const held = new Set(heldFeatures(counts));
  await mapInParallel(state.clusters, async (row) => {
    const permits = permitsFor(row, state, held, now + PERMIT_LIFE * intervalMs);
    if (permits.length + row.permits.length > 0) await table.setPermits(row.cluster, permits);
  });
}

/** A cluster that cannot be reached is tried ever more rarely. An audit event or `fleet wake` still reaches it at once. */
function backOffMs({ misses }: ClusterResult, intervalMs: number): number {
  return misses < 2 ? 0 : Math.min(MAX_BACK_OFF_MS, 2 ** (misses - 1) * intervalMs);
}

export function isStale(result: ClusterResult, now: number, intervalMs: number): boolean {
  return now - result.at > STALE_AFTER * intervalMs + backOffMs(result, intervalMs);
}

/** Its tick, at its own moment of the interval, and one more if a grace period ends before the next tick. */
function wakesOf({ cluster, result }: ClusterRow, now: number, intervalMs: number): Wake[] {
  const due = now + Math.floor((Number.parseInt(digest(cluster, 8), 16) / 2 ** 32) * SPREAD * intervalMs);
  if (result && due < result.at + backOffMs(result, intervalMs) - intervalMs / 2) return [];
  const ends = (result?.features ?? [])
    .map(({ removeAt = "" }) => endOfWindow(Date.parse(removeAt)))
    .filter((end) => end > now && end <= now + intervalMs);
  return [due, ...(ends.length > 0 ? [Math.min(...ends)] : [])].map((time) => ({ cluster, due: time }));
}

/** Leaving the fleet deletes a row and nothing else. A cluster that could not be looked at keeps its row. */
async function discover(
  dispatcher: Dispatcher,
  { clusters }: FleetState,
): Promise<{ clusters: number; problems: string[] }> {
  const { table, queue, now } = dispatcher;
  const { members, unknown } = await dispatcher.discover();
  const [known, tagged] = [new Set(clusters.map(({ cluster }) => cluster)), new Set(members)];
  const joined = members.filter((cluster) => !known.has(cluster));
  const left = [...known].filter(
    (cluster) => !tagged.has(cluster) && !unknown.some(({ prefix }) => cluster.startsWith(prefix)),
  );
  await mapInParallel(joined, (cluster) => table.addCluster(cluster));
  await mapInParallel(left, (cluster) => table.removeCluster(cluster));
  const problems = unknown.slice(0, PROBLEMS_KEPT).map(({ prefix, cause }) => clip(`${prefix}: ${cause}`, 400));
  await table.updateControl({ discoveredAt: now(), discoveryProblems: problems });
  const unsent = await queue.send(
    joined.map((cluster) => ({ cluster, due: now() })),
    now(),
  );
  return { clusters: known.size + joined.length - left.length, problems: [...unsent, ...problems] };
}
