import { hash } from "node:crypto";
import type { Verdict } from "../engine/observe/snapshot.ts";
import { judgeDefinition, type Rules } from "./match.ts";

const DEFAULT_CAPACITY = 32 * 2 ** 20;
const ENTRY_OVERHEAD = 300;

/** Remembers verdicts by the text and the rules, which are all that a verdict depends on. */
export class VerdictCache {
  readonly #capacity: number;
  readonly #entries = new Map<string, { verdict: Verdict; weight: number }>();
  #weight = 0;

  /** The capacity is in rough bytes. Past it, the least recently used verdicts go. */
  constructor(capacity = DEFAULT_CAPACITY) {
    this.#capacity = capacity;
  }

  judge(text: string, rules: Rules): Verdict {
    // Hashing turns every lone surrogate into the same character, so such texts could share a key.
    if (!text.isWellFormed()) return judgeDefinition(text, rules);
    const key = rules.fingerprint + hash("sha256", text, "base64");
    let entry = this.#entries.get(key);
    if (!entry) {
      const verdict = judgeDefinition(text, rules, rules.shortCut);
      entry = { verdict, weight: ENTRY_OVERHEAD + 2 * JSON.stringify(verdict).length };
      this.#weight += entry.weight;
    }
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    this.#evict();
    return entry.verdict;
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
