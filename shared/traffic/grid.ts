import { parseDuration } from "../util/duration.ts";

/** A window, in seconds. It is cut into periods, for each of which a query answers, and those into steps. */
export interface Grid {
  start: number;
  end: number;
  period: number;
  periods: number;
  /** Each replica must report at least once in each step. */
  step: number;
  /** A query by period is run this long before each period's end, and looks ahead by as much. */
  lead: number;
}

const MAX_STEP_SECONDS = 300;
const MAX_PERIODS = 28;

export function gridOf(window: string, now: number): Grid {
  const seconds = Math.ceil((parseDuration(window) ?? 0) / 1000);
  const step = Math.max(1, Math.min(MAX_STEP_SECONDS, Math.floor(seconds / 4)));
  const steps = Math.ceil(seconds / step);
  let periods = MAX_PERIODS;
  while (steps % periods !== 0) periods--;
  // Off the whole second, so that no step falls on the border of two periods and counts in both.
  const end = Math.floor(now / 1000) - 0.5;
  return { start: end - steps * step, end, period: (steps / periods) * step, periods, step, lead: 0 };
}

/**
 * The same periods, for a store that runs a range query only at multiples of its step, as Thanos Query Frontend does.
 * Looking ahead takes a negative offset, which Prometheus before 2.33 refuses, so this is the second try.
 */
export function aligned(grid: Grid): Grid {
  return { ...grid, lead: grid.end % grid.period };
}

/** When the store must run a query: once for each period, or once at the window's end. */
export function timesOf({ start, end, period, periods, lead }: Grid, byPeriod: boolean): number[] {
  return byPeriod ? Array.from({ length: periods }, (_, index) => start + (index + 1) * period - lead) : [end];
}

/** What follows a range in a query by period, so that the range ends `back` seconds before the period does. */
export function offsetOf({ lead }: Grid, back = 0): string {
  if (lead > 0) return ` offset ${(back - lead) * 1000}ms`;
  return back > 0 ? ` offset ${back}s` : "";
}
