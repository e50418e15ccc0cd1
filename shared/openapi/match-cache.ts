import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { evaluateDefinition, type MatchResult, type Rules } from "./match.ts";

const DEFAULT_MAX_BYTES = 32 * 2 ** 20;
const ENTRY_OVERHEAD_BYTES = 300;

/** Remembers results by a definition's text and the rules, which are all that a result depends on. */
export class MatchCache {
  readonly #results: LRUCache<string, MatchResult>;

  constructor(maxBytes = DEFAULT_MAX_BYTES) {
    this.#results = new LRUCache({
      maxSize: maxBytes,
      sizeCalculation: (result) => ENTRY_OVERHEAD_BYTES + 2 * JSON.stringify(result).length,
    });
  }

  evaluate(text: string, rules: Rules): MatchResult {
    // Hashing turns every lone surrogate into the same character, so such texts could share a key.
    if (!text.isWellFormed()) return evaluateDefinition(text, rules);
    const key = rules.fingerprint + hash("sha256", text, "base64");
    const known = this.#results.get(key);
    if (known) return known;
    const result = evaluateDefinition(text, rules, rules.shortCut);
    this.#results.set(key, result);
    return result;
  }

  get size(): number {
    return this.#results.size;
  }
}
