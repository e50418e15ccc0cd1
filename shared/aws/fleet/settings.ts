import type { Location } from "./names.ts";

/** What the fleet's stack tells its functions, through their environment. */
export interface FleetSettings {
  fleet: string;
  /** Every account, in every region. */
  locations: Location[];
  intervalMs: number;
  topic?: string;
}

export function fleetSettings(): FleetSettings {
  const {
    FLEET_NAME: fleet,
    PARTITION: partition = "aws",
    ACCOUNTS = "",
    REGIONS = "",
    SCHEDULE_MINUTES,
    TOPIC_ARN,
  } = process.env;
  if (!fleet) throw new Error("FLEET_NAME is not set: it must name the fleet");
  const [accounts = [], regions = []] = [ACCOUNTS, REGIONS].map((list) => [
    ...new Set(list.split(",").filter(Boolean)),
  ]);
  return {
    fleet,
    locations: accounts.flatMap((account) => regions.map((region) => ({ partition, account, region }))),
    intervalMs: Number(SCHEDULE_MINUTES ?? 5) * 60_000,
    topic: TOPIC_ARN,
  };
}

export type FleetMetric = "Clusters" | "StaleClusters" | "FailingClusters" | "HeldFeatures" | "DispatchProblems";

/** A dimension for each cluster would cost more than all the rest of the fleet. Log lines name the cluster. */
export function fleetDimensions(fleet: string): Record<string, string> {
  return { service: "housekeeper", fleet };
}
