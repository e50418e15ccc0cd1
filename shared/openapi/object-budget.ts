import { noUsage, type Usage } from "./usage.ts";

/** Limits on all the definitions of one object together. Without them, many keys would multiply each limit on one. */
export const OBJECT_LIMITS = {
  definitions: 1_000,
  operations: 100_000,
  expandedValues: 4_000_000,
  visits: 10_000_000,
} as const;

const COUNTED: Record<keyof Usage, string> = {
  operations: "operations",
  expandedValues: "values with their aliases expanded",
  visits: "values for one rule to visit",
};

/** Adds up what the definitions of one object cost. */
export class ObjectBudget {
  readonly #spent = noUsage();

  /** Returns why no more of the object is read, once a limit is passed. */
  spend(usage = noUsage()): string | undefined {
    for (const measure of Object.keys(COUNTED) as (keyof Usage)[]) {
      this.#spent[measure] += usage[measure];
      if (this.#spent[measure] > OBJECT_LIMITS[measure]) {
        return `its definitions together have more than ${OBJECT_LIMITS[measure]} ${COUNTED[measure]}; split it`;
      }
    }
    return undefined;
  }
}
