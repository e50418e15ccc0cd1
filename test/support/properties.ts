import { inject } from "vitest";

const SAMPLE = 0.2;

/**
 * fast-check's parameters for a property that deserves `fullRuns` tries. `npm test` makes a fifth of them, and the
 * separate suite all. The seed is fixed, so that a run fails only because the code changed.
 */
export function propertyRuns(fullRuns) {
  const soak = Number(process.env.HOUSEKEEPER_PROPERTY_RUNS);
  return soak ? { numRuns: soak } : { numRuns: Math.ceil(fullRuns * (inject("exhaustive") ? 1 : SAMPLE)), seed: 1 };
}
