import type { Condition } from "../api/rule.ts";
import { ANY, parsePath, type PathStep } from "../util/field-path.ts";
import { isObject, own, type JsonObject } from "../util/json.ts";
import { UnreadableError } from "./unreadable.ts";
import { booleanOfWord } from "./yaml-schema.ts";
import { readingsOf } from "./references.ts";

export interface Matcher extends Condition {
  steps: PathStep[];
}

export function matcherOf(condition: Condition): Matcher {
  return { ...condition, steps: parsePath(condition.path) ?? [] };
}

/** References can fan out without end under a path of wildcards. */
export const MAX_VISITS = 5_000_000;

/** Walks one document. In a definition, local references resolve; elsewhere `$ref` is a key like any other. */
export class Walker {
  readonly #definitionRoot: JsonObject | undefined;
  readonly #counter: { visits: number };

  /** Walkers that share a `counter` share the limit on visits. */
  constructor(definitionRoot?: JsonObject, counter = { visits: 0 }) {
    this.#definitionRoot = definitionRoot;
    this.#counter = counter;
  }

  /** The keys and values that one step leads to. */
  children(node: unknown, step: PathStep, anyCase: boolean): [string, unknown][] {
    if (typeof node !== "object" || node === null) return [];
    const found = this.#readings(node).flatMap((reading): [string, unknown][] => {
      if (step === ANY) return typeof reading === "object" && reading ? Object.entries(reading) : [];
      if (!isObject(reading)) return [];
      if (anyCase) return Object.entries(reading).filter(([key]) => key.toLowerCase() === step.toLowerCase());
      return own(reading, step) === undefined ? [] : [[step, reading[step]]];
    });
    this.#counter.visits += found.length;
    if (this.#counter.visits > MAX_VISITS)
      throw new UnreadableError(`a rule would visit more than ${MAX_VISITS} values`);
    return found;
  }

  /** Whether the condition holds for any value that the steps lead to from `node`. */
  holds(node: unknown, steps: readonly PathStep[], condition: Condition, anyCase = false): boolean {
    const [step, ...rest] = steps;
    if (step !== undefined) {
      return this.children(node, step, anyCase).some(([, child]) => this.holds(child, rest, condition, anyCase));
    }
    const { equals, unless } = condition;
    if (equals === undefined && unless === undefined) return node !== null && node !== false;
    return this.#readings(node).some(
      (value) =>
        (equals === undefined ? value !== null && value !== false : this.#contains(value, equals, anyCase)) &&
        (unless === undefined || !this.#contains(value, unless, anyCase)),
    );
  }

  #contains(value: unknown, wanted: unknown, anyCase: boolean): boolean {
    if (Array.isArray(wanted)) {
      if (!Array.isArray(value) || value.length !== wanted.length) return false;
      return wanted.every((item, index) => this.#contains(value[index], item, anyCase));
    }
    if (isObject(wanted)) {
      return (
        isObject(value) &&
        Object.entries(wanted).every(([key, item]) =>
          this.children(value, key, anyCase).some(([, child]) => this.#contains(child, item, anyCase)),
        )
      );
    }
    // A definition's unquoted `on` has become true, and a rule may well spell it as the word.
    return (
      value === wanted || (typeof wanted === "string" && typeof value === "boolean" && booleanOfWord(wanted) === value)
    );
  }

  #readings(node: unknown): unknown[] {
    return this.#definitionRoot ? readingsOf(this.#definitionRoot, node) : [node];
  }
}
