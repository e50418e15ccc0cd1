import { noUsage, type Usage } from "./usage.ts";
import { countValues } from "./yaml.ts";

/** Limits on all the definitions of one object together. Without them, many keys would multiply each limit on one. */
export const OBJECT_LIMITS = {
  definitions: 1_000,
  /** If there are several. They are counted before they are parsed. */
  values: 120_000,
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
  #values = 0;
  readonly #mayHaveTooMany: boolean;

  constructor(texts: readonly string[]) {
    this.#mayHaveTooMany = texts.length > 1 && texts.reduce((sum, text) => sum + text.length, 0) > OBJECT_LIMITS.values;
  }

  /** Returns why this text is not parsed, if it would pass a limit. */
  admit(text: string): string | undefined {
    if (this.#mayHaveTooMany) this.#values += countValues(text, OBJECT_LIMITS.values);
    return this.#values > OBJECT_LIMITS.values ? tooMany(OBJECT_LIMITS.values, "values") : undefined;
  }

  /** Returns why no more of the object is read, once a limit is passed. */
  spend(usage = noUsage()): string | undefined {
    for (const measure of Object.keys(COUNTED) as (keyof Usage)[]) {
      this.#spent[measure] += usage[measure];
      if (this.#spent[measure] > OBJECT_LIMITS[measure]) return tooMany(OBJECT_LIMITS[measure], COUNTED[measure]);
    }
    return undefined;
  }
}

function tooMany(limit: number, what: string): string {
  return `its definitions together have more than ${limit} ${what}; split it`;
}
