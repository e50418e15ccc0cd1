import type { Condition } from "../api/rule.ts";
import { ANY, parsePath, type PathStep } from "../util/field-path.ts";
import { AddressBook, pointsAt as meansService } from "../addresses/address-book.ts";
import { isSearched, referenceIn, searchedPartOf } from "../addresses/fields.ts";
import { hostsOf } from "../addresses/routes.ts";
import { parseServiceName, type AddressedService, type ServiceName } from "../addresses/service-name.ts";
import { isObject, own, type JsonObject } from "../util/json.ts";
import type { KubeObject } from "../kubernetes/objects/object.ts";
import { UnreadableError } from "./document/unreadable.ts";
import { booleanOfWord, isTagged } from "./document/yaml-schema.ts";
import { readingsOf } from "./document/references.ts";
import { getOrInsert } from "../util/collections.ts";

export interface Matcher extends Omit<Condition, "where" | "pointsAt"> {
  steps: PathStep[];
  service?: AddressedService;
  where: Matcher[];
}

/** `manifests` are those of the rule's feature. Its routes give the Service more addresses. */
export function matcherOf(
  { where = [], pointsAt, ...condition }: Condition,
  manifests: readonly KubeObject[] = [],
): Matcher {
  const service = pointsAt === undefined ? undefined : parseServiceName(pointsAt);
  return {
    ...condition,
    steps: parsePath(condition.path ?? "") ?? [],
    service: service && { ...service, hosts: hostsOf(service, manifests) },
    where: where.map((more) => matcherOf(more, manifests)),
  };
}

/** A Service whose address must stand somewhere for the condition to hold. */
export function pointedAtBy({ service, where }: Matcher): AddressedService | undefined {
  return service ?? where.find((more) => more.service)?.service;
}

/** A match. With `pointsAt`, it has the path to the field that holds the address. */
export interface Hit {
  address?: PropertyKey[];
}

/** References can fan out without end under a path of wildcards. */
export const MAX_VISITS = 5_000_000;

export interface WalkOptions {
  /** Set for a definition, in which local references resolve. Elsewhere `$ref` is a key like any other. */
  definitionRoot?: JsonObject;
  /** Set for an object. */
  objectRoot?: KubeObject;
  /** The namespace of the object that holds the document, or "". */
  namespace?: string;
  /** Walkers that share it share the limit on visits. */
  counter?: { visits: number };
}

const books = new WeakMap<ServiceName, AddressBook>();

/** A path, from its end backwards. A copy of it for each value would grow with the depth. */
type Trail = { before: Trail; step: PropertyKey } | undefined;

function pathOf(trail: Trail): PropertyKey[] {
  return trail ? [...pathOf(trail.before), trail.step] : [];
}

/** Walks one document. */
export class Walker {
  readonly #options: WalkOptions;
  readonly #counter: { visits: number };
  /** A path of wildcards may pass one reference millions of times. */
  readonly #resolved = new Map<JsonObject, unknown[]>();
  /** By Service and text. Aliases can repeat one long text many thousands of times. */
  readonly #searched = new Map<ServiceName, Map<string, boolean>>();

  constructor(options: WalkOptions = {}) {
    this.#options = options;
    this.#counter = options.counter ?? { visits: 0 };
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
    this.#count(found.length);
    return found;
  }

  #count(visits: number): void {
    if ((this.#counter.visits += visits) > MAX_VISITS)
      throw new UnreadableError(`a rule would visit more than ${MAX_VISITS} values`);
  }

  /** The first value that the steps lead to from `node` and for which the condition holds. */
  find(node: unknown, steps: readonly PathStep[], matcher: Matcher, anyCase = false, key = ""): Hit | undefined {
    const [step, ...rest] = steps;
    if (step === undefined) return this.#test(node, matcher, anyCase, key);
    for (const [name, child] of this.children(node, step, anyCase)) {
      const hit = this.find(child, rest, matcher, anyCase, name);
      if (hit) return under([Array.isArray(node) ? Number(name) : name], hit);
    }
    return undefined;
  }

  #test(node: unknown, matcher: Matcher, anyCase: boolean, key: string): Hit | undefined {
    const { equals, oneOf, unless, service, where } = matcher;
    const isBare = equals === undefined && !oneOf && unless === undefined;
    const fits = (value: unknown): boolean =>
      (equals !== undefined || oneOf !== undefined || (value !== null && value !== false)) &&
      (equals === undefined || this.#contains(value, equals, anyCase)) &&
      (oneOf?.some((one) => this.#contains(value, one, anyCase)) ?? true) &&
      (unless === undefined || !this.#contains(value, unless, anyCase));
    // A `$ref` is a value whatever it points at. A tag may stand for none.
    if (!(isBare && !isTagged(node) ? [node] : this.#readings(node)).some(fits)) return undefined;

    let address: Hit["address"];
    for (const more of where) {
      const hit = this.find(node, more.steps, more, anyCase, key);
      if (!hit) return undefined;
      address ??= hit.address;
    }
    if (!service) return { address };
    address = isSearched(key, node) ? this.#addressIn(node, service, key) : undefined;
    return address && { address };
  }

  /** What cannot be followed leaves the answer open only if the address stands nowhere else. */
  #addressIn(start: unknown, service: ServiceName, startKey: string): PropertyKey[] | undefined {
    const { objectRoot, namespace = "" } = this.#options;
    const queue: [node: unknown, path: Trail, key: string][] = [
      [objectRoot && start === objectRoot ? searchedPartOf(objectRoot) : start, undefined, startKey],
    ];
    const isReference = (node: unknown, key: string): boolean => {
      const found = isObject(node) && !Object.is(node, objectRoot?.metadata) ? referenceIn(node, key) : undefined;
      // Where the holder has no namespace, as a file has none, a reference without one may mean any.
      return found?.name === service.name && (found.namespace || namespace || service.namespace) === service.namespace;
    };
    const seen = new Set<unknown>();
    let doubt: unknown;
    let isFound = false;
    for (const [node, path, outerKey] of queue) {
      if (seen.has(node)) continue;
      seen.add(node);
      try {
        for (const reading of this.#readings(node)) {
          if (typeof reading === "string" ? this.#mentions(reading, service) : isReference(reading, outerKey))
            return pathOf(path);
          if (typeof reading !== "object" || reading === null) continue;
          const isList = Array.isArray(reading);
          // A large definition has so many values that only those which may lead to the address get a place in the queue.
          for (const step of isList ? reading.keys() : Object.keys(reading)) {
            this.#count(1);
            const child: unknown = Reflect.get(reading, step);
            if (isFound || (!isList && !isSearched(String(step), child))) continue;
            isFound = typeof child === "string" && this.#mentions(child, service);
            if (isFound || (typeof child === "object" && child !== null))
              queue.push([child, { before: path, step }, isList ? outerKey : String(step).slice(-100)]);
          }
        }
      } catch (error) {
        if (this.#counter.visits > MAX_VISITS) throw error;
        doubt ??= error;
      }
    }
    if (doubt) throw doubt;
    return undefined;
  }

  /** A bare name counts from any namespace, because it resolves where the gateway runs. */
  #mentions(text: string, service: ServiceName): boolean {
    const searched = getOrInsert(this.#searched, service, () => new Map<string, boolean>());
    const isFound =
      searched.get(text) ??
      getOrInsert(books, service, () => new AddressBook([service]))
        .addressesIn(text)
        .some((address) => meansService(address, service));
    if (text.length > 100) searched.set(text, isFound);
    return isFound;
  }

  #contains(given: unknown, wanted: unknown, anyCase: boolean): boolean {
    const value = isObject(wanted) ? given : this.#readings(given)[0];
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
    const { definitionRoot } = this.#options;
    if (!definitionRoot || !isObject(node) || node.$ref === undefined) return [node];
    const readings = this.#resolved.get(node) ?? readingsOf(definitionRoot, node);
    // Two readings include a copy of the target, and keeping one for each reference could fill the memory.
    if (readings.length === 1) this.#resolved.set(node, readings);
    return readings;
  }
}

/** A hit as seen from further up. */
export function under(path: readonly PropertyKey[], hit: Hit): Hit {
  return hit.address ? { address: [...path, ...hit.address] } : hit;
}
