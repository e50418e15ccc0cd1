import type { ClusterResult, ClusterRow, FleetTable, Removal } from "./rows.ts";
import type { Permit } from "../../api/permit.ts";
import type { Marks, Sighted } from "./summary.ts";
import type { Wake } from "./messages.ts";
import { isAbandoned, unfinishedSince } from "./unfinished.ts";
import { LOSS_COUNTS_FOR_MS, eligibleMark } from "./guard.ts";
import { uniqueBy } from "../../util/collections.ts";

export interface Worker {
  table: FleetTable;
  now: () => number;
  /** Runs one pass. A cluster that cannot be reached is a result, and no error. */
  pass: (cluster: string, readPermits: () => Promise<Permit[]>) => Promise<Sighted>;
}

/** `Dropped`: the cluster has no row, or a pass has begun since the message was due. */
export type Served = "Served" | "Paused" | "Dropped";

/** Answers one message. It throws only if the table fails, and then nothing has been removed without a permit. */
export async function serve({ cluster, due }: Wake, { table, now, pass }: Worker): Promise<Served> {
  if ((await table.readControl()).mode === "paused") return "Paused";
  const row = await table.readCluster(cluster);
  if (!row) return "Dropped";
  const startedAt = now();
  // A pass whose worker died has answered no message, so one that comes back is tried again.
  const since = isAbandoned(row, startedAt) ? startedAt : Math.min(due, startedAt);
  const times = { startedAt, unfinishedSince: unfinishedSince(row) ?? startedAt };
  if ((row.startedAt ?? 0) >= since || !(await table.claim(cluster, since, times))) return "Dropped";

  const sighted = await pass(cluster, async () => {
    // A permit that is granted during the pass can wait for the message that comes with it.
    if (row.permits.length === 0) return [];
    const [{ mode }, current] = await Promise.all([table.readControl(), table.readCluster(cluster)]);
    return (mode === "run" && current?.permits) || [];
  });
  // A mark is pending from the tick in which it reaches the table, which may be later than the one in which the pass began.
  const tick = sighted.marks?.length ? (await table.readControl()).tick : 0;
  await table.saveResult(cluster, startedAt, nextResult(row, sighted, tick));
  return "Served";
}

/** A cluster's row after a pass. What the pass could not see stays as it was, so that it still counts. */
export function nextResult(
  { result: before, permits }: Pick<ClusterRow, "result" | "permits">,
  { summary, marks }: Sighted,
  tick: number,
): ClusterResult {
  const { at, health, features } = summary;
  const misses = health === "Unreachable" ? (before?.misses ?? 0) + 1 : 0;
  const losses = before?.losses.filter((loss) => at - loss.at < LOSS_COUNTS_FOR_MS) ?? [];
  if (!marks) {
    const known = features.length === 0 &&
      before && {
        version: before.version,
        features: before.features,
        saving: before.saving,
        seenAt: before.seenAt ?? (before.misses === 0 ? before.at : undefined),
      };
    return { ...summary, ...known, misses, removals: before?.removals ?? [], losses };
  }

  const earlier = new Map(before?.removals.map((removal) => [removal.feature, removal]));
  const removals = marks.map((one) => nextRemoval(earlier.get(one.feature), one, at, tick));
  // Told from the state and not from the report, so that a worker which dies after its deletes hides nothing.
  const isThere = (feature: string): boolean => {
    if (marks.some((one) => one.feature === feature)) return true;
    const [was, is] = [before?.features, features].map((list) => list?.find(({ name }) => name === feature));
    // Objects may be left that are terminating or kept, or that a needed feature still declares after it dropped its pods.
    const wasDropped = was?.demand === "Needed" && permits.some((permit) => permit.feature === feature);
    return is !== undefined && is.runs && is.demand !== "Unused" && !wasDropped;
  };
  const fresh = [...earlier.values()].flatMap(({ feature, lossSince }) =>
    lossSince === undefined || isThere(feature) ? [] : { feature, lossSince, at },
  );
  return { ...summary, misses, removals, losses: uniqueBy([...fresh, ...losses], ({ feature }) => feature) };
}

/** Newer marks queue behind the one that is pending, so that a steady flow of them starves none. */
function nextRemoval(
  earlier: Removal | undefined,
  { feature, oldest, newest, isLoss }: Marks,
  now: number,
  tick: number,
): Removal {
  // If none of the marks that were reported is left, demand came back in between and this is a new removal.
  const known = earlier?.ripening?.mark ?? earlier?.ripe;
  const before = known && known >= oldest ? earlier : undefined;
  const eligible = before && eligibleMark(before, tick);
  const waiting = before?.ripening?.mark === eligible ? undefined : before?.ripening;
  return {
    feature,
    lossSince: isLoss ? (before?.lossSince ?? now) : undefined,
    ripe: eligible,
    ripening: waiting ?? (eligible && eligible >= newest ? undefined : { mark: newest, tick }),
  };
}
