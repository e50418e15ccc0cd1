import type { ClusterResult, ClusterRow, Control, FleetState, FleetTable } from "./rows.ts";
import { countLosses, type FeatureCount, heldFeatures, permitsFor } from "./guard.ts";
import { type FleetQueue, type Wake, endOfWindow } from "./messages.ts";
import type { Discovered } from "./discovery.ts";
import { clip } from "../../util/text.ts";
import { digest } from "../../util/json.ts";
import { mapInParallel } from "../../util/collections.ts";
import { hasWorkerDied } from "./unfinished.ts";
import { membershipChange } from "./membership.ts";
import { messageOf } from "../../util/errors.ts";
import { twice } from "./retries.ts";

export interface Dispatcher {
  table: FleetTable;
  queue: FleetQueue;
  now: () => number;
  intervalMs: number;
  discover: () => Promise<Discovered[]>;
}

export interface Dispatched {
  mode: Control["mode"];
  clusters: number;
  queued: number;
  stale: number;
  failing: number;
  held: string[];
  problems: string[];
  /** The regions that this tick was the first to find closed to an account. */
  newlySkipped: string[];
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
/** No write of a hold or a permit begins after this, so that a slow table cannot keep the passes from being queued. */
const GUARD_MS = 30_000;

/**
 * One tick of the fleet: holds and permits first, then a message for each cluster, then discovery if it is due. It
 * throws only if the table cannot be read. Any other call that fails is a problem, and the rest goes on.
 */
export async function dispatch(dispatcher: Dispatcher): Promise<Dispatched> {
  const { table, intervalMs } = dispatcher;
  const state = await twice(() => table.readAll());
  const now = dispatcher.now();
  const { mode, tickAt, discoveredAt, discoveryProblems } = state.control;
  const problems: string[] = [];
  const isDue = mode !== "paused" && now - tickAt >= MIN_TICK_GAP * intervalMs;
  const tick = isDue ? await beginTick(table, state.control, now, problems) : undefined;
  const counts = countLosses(state, now);
  if (tick !== undefined)
    problems.push(...(await guard(dispatcher, { ...state, control: { ...state.control, tick } }, counts, now)));

  const wakes = tick === undefined ? [] : state.clusters.flatMap((row) => wakesOf(row, now, intervalMs));
  const unsent = await send(dispatcher, wakes);
  const isDiscoveryDue = mode !== "paused" && now - discoveredAt >= DISCOVER_EVERY_MS - intervalMs / 2;
  const found = isDiscoveryDue
    ? await discover(dispatcher, state)
    : { clusters: state.clusters.length, problems: discoveryProblems, newlySkipped: [] };
  return {
    mode,
    clusters: found.clusters,
    queued: wakes.length - unsent.length,
    stale:
      mode === "paused" ? 0 : state.clusters.filter(({ result }) => result && isStale(result, now, intervalMs)).length,
    failing: state.clusters.filter((row) => isFailing(row, now)).length,
    held: heldFeatures(counts),
    problems: [...problems, ...unsent, ...found.problems].slice(0, PROBLEMS_KEPT),
    newlySkipped: found.newlySkipped,
  };
}

/** The tick's number, or undefined if another call has begun it. One that cannot be counted brings no permit nearer. */
async function beginTick(
  table: FleetTable,
  { tick, tickAt }: Control,
  now: number,
  problems: string[],
): Promise<number | undefined> {
  try {
    return (await table.updateControl({ tick: tick + 1, tickAt: now }, tickAt)) ? tick + 1 : undefined;
  } catch (error) {
    problems.push(`the tick's number: ${messageOf(error)}`);
    return tick;
  }
}

/** Returns why a write failed, or nothing. */
function failureOf(subject: string, write: Promise<unknown>): Promise<string[]> {
  return write.then(
    () => [],
    (error: unknown) => [`${subject}: ${messageOf(error)}`],
  );
}

/** Returns one problem for each message that was not sent. */
function send({ queue, now }: Dispatcher, wakes: readonly Wake[]): Promise<string[]> {
  return queue
    .send(wakes, now())
    .catch((error: unknown) => wakes.map(({ cluster }) => `${cluster}: ${messageOf(error)}`));
}

/**
 * Returns the writes that failed. A hold that is not stored still withholds this tick's permits. A permit that is not
 * withdrawn was granted within the limit, and expires.
 */
async function guard(
  { table, intervalMs, now: clock }: Dispatcher,
  state: FleetState,
  counts: readonly FeatureCount[],
  now: number,
): Promise<string[]> {
  const inTime = (subject: string, write: () => Promise<void>): Promise<string[]> =>
    failureOf(subject, clock() - now < GUARD_MS ? write() : Promise.reject(new Error("the table is too slow")));
  const holds = await mapInParallel(counts, async ({ feature, isHeld }) => {
    const { heldSince, approvedAt = 0 } = state.holds.get(feature) ?? {};
    const hasChanged = isHeld ? (heldSince ?? 0) <= approvedAt : heldSince !== undefined;
    const change = { heldSince: isHeld ? now : undefined };
    return hasChanged ? inTime(`the hold on ${feature}`, () => table.updateHold(feature, change)) : [];
  });
  const held = new Set(heldFeatures(counts));
  const grants = await mapInParallel(state.clusters, async (row) => {
    const permits = permitsFor(row, state, held, now + PERMIT_LIFE * intervalMs);
    if (permits.length + row.permits.length === 0) return [];
    return inTime(`the permits of ${row.cluster}`, () => table.setPermits(row.cluster, permits));
  });
  return [...holds, ...grants].flat();
}

function isFailing(row: ClusterRow, now: number): boolean {
  return row.result?.health === "Failing" || row.result?.health === "Unreachable" || hasWorkerDied(row, now);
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

/** Leaving the fleet deletes a row and nothing else. */
async function discover(
  dispatcher: Dispatcher,
  { clusters, control }: FleetState,
): Promise<Pick<Dispatched, "clusters" | "problems" | "newlySkipped">> {
  const { table, now } = dispatcher;
  const known = clusters.map(({ cluster }) => cluster);
  const change = membershipChange(await dispatcher.discover(), known, control.skippedRegions);
  const { joined, left, skippedRegions } = change;
  const notAdded = await mapInParallel(joined, (cluster) => failureOf(cluster, table.addCluster(cluster)));
  const notRemoved = await mapInParallel(left, (cluster) => failureOf(cluster, table.removeCluster(cluster)));
  const unwritten = [...notAdded, ...notRemoved].flat();
  const problems = [...unwritten, ...change.problems].slice(0, PROBLEMS_KEPT).map((problem) => clip(problem, 400));
  // If a row could not be written, the next tick looks again.
  const discoveredAt = unwritten.length > 0 ? control.discoveredAt : now();
  const unsaved = await failureOf(
    "the result of discovery",
    table.updateControl({ discoveredAt, discoveryProblems: problems, skippedRegions }),
  );
  const added = joined.filter((_, index) => notAdded[index]?.length === 0);
  const unsent = await send(
    dispatcher,
    added.map((cluster) => ({ cluster, due: now() })),
  );
  return {
    clusters: known.length + added.length - left.length + notRemoved.flat().length,
    problems: [...unsaved, ...unsent, ...problems],
    newlySkipped: skippedRegions.filter((arn) => !control.skippedRegions.includes(arn)),
  };
}
