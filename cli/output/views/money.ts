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
