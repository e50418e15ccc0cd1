import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { evaluateDefinition, type DefinitionOptions, type MatchResult } from "./match.ts";
import type { Rules } from "./rules.ts";

const DEFAULT_MAX_BYTES = 32 * 2 ** 20;
const ENTRY_OVERHEAD_BYTES = 300;

/** Remembers results by a definition's text, its namespace and the rules, which are all that a result depends on. */
export class MatchCache {
  readonly #results: LRUCache<string, MatchResult>;

  constructor(maxBytes = DEFAULT_MAX_BYTES) {
    this.#results = new LRUCache({
      maxSize: maxBytes,
      sizeCalculation: (result) => ENTRY_OVERHEAD_BYTES + 2 * JSON.stringify(result).length,
    });
  }

  evaluate(text: string, rules: Rules, { namespace = "", isFile }: DefinitionOptions = {}): MatchResult {
    // Hashing turns every lone surrogate into the same character, so such texts could share a key.
    if (!text.isWellFormed() || isFile) return evaluateDefinition(text, rules, { namespace, isFile });
    const place = namespace === "" || rules.namespaces.has(namespace) ? namespace : "/";
    const key = `${rules.fingerprint}${hash("sha256", text, "base64")}${place}`;
    const known = this.#results.get(key);
    if (known) return known;
    const result = evaluateDefinition(text, rules, { namespace, select: rules.shortCut });
    this.#results.set(key, result);
    return result;
  }

  get size(): number {
    return this.#results.size;
  }
}
