import type { Cost, Footprint } from "../../../shared/api/report.ts";
import { monthlyCost, pricesFrom } from "../../operations/scan/cost.ts";

export function dollars(amount: number): string {
  return `$${amount.toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 })}`;
}

/** What these hold together, for a month, at the prices that `scan` starts from. */
export function atListPrices(costs: readonly (Footprint & Partial<Cost>)[]): string {
  const prices = pricesFrom([]);
  return dollars(costs.reduce((sum, cost) => sum + monthlyCost({ storageBytes: 0, ...cost }, prices), 0));
}

export const NO_TOTAL = "There are no totals, since not everything could be read.";

/** Whether a read failed, so that any count or sum may be short. */
export function isPartlyUnread({ problems }: { problems: readonly { reason: string }[] }): boolean {
  return problems.some(({ reason }) => ["ClusterUnreachable", "ReadFailed", "InvalidRecord"].includes(reason));
}
