/** What reading a definition has cost. Aliases and `$ref`s let a short text cost a great deal, so size is no guide. */
export interface Usage {
  operations: number;
  /** Counted only in a text that has aliases. */
  expandedValues: number;
  /** The most values that one rule visited. */
  visits: number;
}

export function noUsage(): Usage {
  return { operations: 0, expandedValues: 0, visits: 0 };
}
