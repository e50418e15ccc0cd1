/** What the search spends on one object at most. Below these, its time and memory are linear in the object. */
export const SEARCH_LIMITS = {
  /** What gzip and base64 yield, in all. It is eight times what a ConfigMap holds. */
  decodedBytes: 8 * 2 ** 20,
  /** What variables add to the texts that use them, in all. */
  expandedCharacters: 2 ** 20,
  /** The places where a word is the name of a Service, each of which has to be weighed. */
  names: 250_000,
  nesting: 200,
  /** The texts that may be a collector's configuration, which are parsed as YAML. */
  collectorFiles: 16,
  collectorCharacters: 2 ** 18,
  /** The values that it takes from Secrets, vaults and files, each time that one is named. */
  hiddenValues: 1000,
  /** Of a variable, a key or a Secret. */
  nameLength: 1000,
} as const;

const TOO_MANY_NAMES = `it names Services more than ${SEARCH_LIMITS.names} times`;

type Spent = Exclude<keyof typeof SEARCH_LIMITS, "nesting" | "nameLength">;

/** One object's share of the limits. Past one of them the search goes on with the rest, and the object is in doubt. */
export class Allowance {
  /** The first cause for which a part of the object was not searched. */
  cutOff: string | undefined;
  readonly #spent: Partial<Record<Spent, number>> = {};

  left(measure: Spent): number {
    return SEARCH_LIMITS[measure] - (this.#spent[measure] ?? 0);
  }

  /** Whether that much was left. */
  spend(measure: Spent, amount: number): boolean {
    this.#spent[measure] = (this.#spent[measure] ?? 0) + amount;
    return this.left(measure) >= 0;
  }

  giveUp(cause: string): void {
    this.cutOff ??= cause;
  }

  readonly weighsName = (): boolean => {
    if (this.spend("names", 1)) return true;
    this.giveUp(TOO_MANY_NAMES);
    return false;
  };

  /** Whether there is room for one more. */
  notesHiddenValue(): boolean {
    if (this.spend("hiddenValues", 1)) return true;
    this.giveUp(`it has more than ${SEARCH_LIMITS.hiddenValues} hidden values`);
    return false;
  }

  reaches(depth: number): boolean {
    if (depth > SEARCH_LIMITS.nesting) this.giveUp(`it is nested more than ${SEARCH_LIMITS.nesting} levels deep`);
    return depth <= SEARCH_LIMITS.nesting;
  }
}
