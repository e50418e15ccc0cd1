import { hash } from "node:crypto";
import type { MatchResult } from "../engine/observe/snapshot.ts";
import { evaluateDefinition, type Rules } from "./match.ts";

const DEFAULT_CAPACITY = 32 * 2 ** 20;
const ENTRY_OVERHEAD = 300;

/** Remembers verdicts by the text and the rules, which are all that a verdict depends on. */
export class MatchCache {
  readonly #capacity: number;
  readonly #entries = new Map<string, { result: MatchResult; weight: number }>();
  #weight = 0;

  /** The capacity is in rough bytes. Past it, the least recently used verdicts go. */
  constructor(capacity = DEFAULT_CAPACITY) {
    this.#capacity = capacity;
  }

  evaluate(text: string, rules: Rules): MatchResult {
    // Hashing turns every lone surrogate into the same character, so such texts could share a key.
    if (!text.isWellFormed()) return evaluateDefinition(text, rules);
    const key = rules.fingerprint + hash("sha256", text, "base64");
    let entry = this.#entries.get(key);
    if (!entry) {
      const result = evaluateDefinition(text, rules, rules.shortCut);
      entry = { result, weight: ENTRY_OVERHEAD + 2 * JSON.stringify(result).length };
      this.#weight += entry.weight;
    }
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    this.#evict();
    return entry.result;
  }

  get size(): number {
    return this.#entries.size;
  }

  #evict(): void {
    if (this.#weight <= this.#capacity) return;
    for (const [key, { weight }] of this.#entries) {
      this.#entries.delete(key);
      this.#weight -= weight;
      if (this.#weight <= this.#capacity) return;
    }
  }
}
