import type { Context } from "aws-lambda";
import { type Dispatched, dispatch } from "./dispatch.ts";
import { DynamoTable } from "./table.ts";
import { type FleetMetric, fleetDimensions, fleetSettings } from "./settings.ts";
import { MemberAccounts } from "./members.ts";
import { SqsQueue } from "./queue.ts";
import { type Discovered, findMembers } from "./discovery.ts";
import { logger, publishMetrics } from "../lambda/telemetry.ts";
import { mapInParallel } from "../../util/collections.ts";

/** Time to store what discovery has found. */
const RESERVE_MS = 30_000;

export async function runFunctionDispatch(context: Partial<Context>): Promise<Dispatched> {
  const { fleet, locations, intervalMs } = fleetSettings();
  const accounts = new MemberAccounts(fleet);
  const remaining = context.getRemainingTimeInMillis?.();
  const signal =
    remaining === undefined
      ? undefined
      : AbortSignal.timeout(Math.floor(Math.max(remaining - RESERVE_MS, remaining / 2)));
  const discover = (): Promise<Discovered[]> =>
    mapInParallel(locations, (location) => {
      const eks = accounts.eks(location);
      return findMembers(eks, fleet, location, signal).finally(() => eks.destroy());
    });

  const result = await dispatch({
    table: new DynamoTable(fleet),
    queue: new SqsQueue(fleet),
    now: Date.now,
    intervalMs,
    discover,
  });
  const { problems, held, newlySkipped, ...counts } = result;
  for (const detail of problems) logger.error("Dispatch problem", { detail });
  for (const feature of held) logger.warn("Feature held", { feature });
  for (const arn of newlySkipped)
    logger.warn("Region skipped", { detail: `${arn}: the account has not enabled this region, or may not use it` });
  logger.info("Dispatch ended", counts);
  const metrics: Record<FleetMetric, number> = {
    Clusters: counts.clusters,
    StaleClusters: counts.stale,
    FailingClusters: counts.failing,
    HeldFeatures: held.length,
    DispatchProblems: problems.length,
  };
  publishMetrics(fleetDimensions(fleet), metrics);
  return result;
}
