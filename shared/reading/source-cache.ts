import { versionOf, type KubeObject } from "../kubernetes/objects/object.ts";
import { type Listing, type Query, type Reader, whole } from "./reader.ts";
import { mapInParallel } from "../util/collections.ts";

/** What came of one version of one object. */
export interface Evaluated {
  version: string;
  /** Roughly the size of the object. */
  characters: number;
}

export interface Evaluation<T> {
  /** Who lists. Each purpose has results of its own type. */
  purpose: "rules" | "callers" | "reports" | "policies";
  /** Differs whenever the same object could give another result. */
  fingerprint: string;
  evaluate: (object: KubeObject) => T;
  /** An earlier result as it stands for this observation. Undefined if the object must be read again. */
  reuse?: (earlier: T) => T | undefined;
  /** Set if a list that was made since this time will do as it is. */
  trustedSince?: number;
}

interface Version {
  version: string;
  address: Pick<Query, "namespace" | "name">;
}

interface KnownList<T> {
  purpose: Evaluation<T>["purpose"];
  query: Query;
  fingerprint: string;
  /** A CRD's defaults and conversions change what is read of an object, and leave the object's version as it is. */
  crdVersion?: string;
  characters: number;
  listing: Listing<T>;
  listedAt: number;
}

/** A smaller list is one short request, so checking it first would save nothing. */
const MIN_CHARACTERS = 256 * 1024;
/** Examining any object takes as long as reading this much more of it. */
const OBJECT_CHARACTERS = 200;
/** Each changed object is a request of its own. */
const MAX_CHANGED = 32;
/** After a slow read, listing everything again would only be slow again. */
const MAX_CHANGED_WHEN_CATCHING_UP = 200;
/** A list that nobody has asked for in this time belongs to a rule or a kind that is gone. */
const KEPT_MS = 3_600_000;

/**
 * Remembers, in memory alone, what each listed object came to. The next observation lists only metadata, and reads
 * just the objects whose UID or resourceVersion is new. It never changes an answer.
 */
export class SourceCache {
  readonly #minCharacters: number;
  readonly #maxChanged: number;
  #lists = new Map<string, KnownList<Evaluated>>();
  #derived: { inputs: string; result: unknown } | undefined;
  #storedVersion: string | undefined;
  #wasStoredUnchanged = false;
  /** A reader serves one observation, so no list in here is older than that. */
  readonly #begun = new WeakMap<Reader, Map<string, Promise<Listing<Version>>>>();

  constructor(minCharacters = MIN_CHARACTERS, maxChanged = MAX_CHANGED) {
    this.#minCharacters = minCharacters;
    this.#maxChanged = maxChanged;
  }

  /** The same memory, for a read that must be quick: every list is checked by its metadata, however small. */
  catchingUp(): SourceCache {
    const cache = new SourceCache(0, MAX_CHANGED_WHEN_CATCHING_UP);
    cache.#lists = this.#lists;
    return cache;
  }

  /** Starts to check the large lists that will certainly be asked for, so that the server and the client work side by side. */
  checkAhead(reader: Reader, isCertain: (purpose: Evaluation<Evaluated>["purpose"], query: Query) => boolean): void {
    const due = [...this.#lists.values()].filter(
      ({ purpose, query, characters }) => characters >= this.#minCharacters && isCertain(purpose, query),
    );
    const queries = new Map(due.map(({ query }) => [keyOfQuery(query), query]));
    this.#begun.set(reader, new Map([...queries].map(([key, query]) => [key, listVersions(reader, query)])));
    // Whoever asks for those lists asks for the server's kinds too.
    if (due.length > 0) void reader.kinds();
  }

  /** Demand must be no older than what is stored about it. So those lists count only if nothing was stored meanwhile. */
  confirmAhead(reader: Reader, storedVersion: string | undefined): void {
    this.#wasStoredUnchanged = storedVersion !== undefined && storedVersion === this.#storedVersion;
    if (!this.#wasStoredUnchanged) this.#begun.delete(reader);
    this.#storedVersion = storedVersion;
  }

  /** Whether there are many reports, and nothing was stored between the last two observations. */
  get hasSettledReports(): boolean {
    const isMany = ({ purpose, characters }: KnownList<Evaluated>): boolean =>
      purpose === "reports" && characters >= this.#minCharacters;
    return this.#wasStoredUnchanged && [...this.#lists.values()].some(isMany);
  }

  async list<T extends Evaluated>(reader: Reader, query: Query, evaluation: Evaluation<T>): Promise<Listing<T>> {
    const { purpose, fingerprint, evaluate } = evaluation;
    const key = purpose + keyOfQuery(query);
    const known = this.#lists.get(key) as KnownList<T> | undefined;
    if (known?.fingerprint === fingerprint && known.listedAt >= (evaluation.trustedSince ?? Infinity))
      return known.listing;
    const isWorthChecking = known?.fingerprint === fingerprint && known.characters >= this.#minCharacters;
    const checked = isWorthChecking ? await this.#readChanges(reader, query, known, evaluation) : undefined;
    const listing = checked ?? (await reader.list(query, evaluate));
    this.#lists.delete(key);
    if (listing.state !== "complete") return listing;
    this.#lists.set(key, {
      purpose,
      query,
      fingerprint,
      crdVersion: crdVersionOf(listing),
      characters: listing.items.reduce((total, item) => total + item.characters + OBJECT_CHARACTERS, 0),
      listing,
      listedAt: reader.now(),
    });
    return listing;
  }

  /** What `make` gave last time, if its inputs are the same. Only one such result is kept. */
  derive<T>(inputs: string, make: () => T): T {
    if (this.#derived?.inputs !== inputs) this.#derived = { inputs, result: make() };
    return this.#derived.result as T;
  }

  forgetUnused(now: number): void {
    for (const [key, { listedAt }] of this.#lists) if (now - listedAt > KEPT_MS) this.#lists.delete(key);
  }

  /** Undefined if no earlier result can be used after all. */
  async #readChanges<T extends Evaluated>(
    reader: Reader,
    query: Query,
    known: KnownList<T>,
    { evaluate, reuse = (earlier) => earlier }: Evaluation<T>,
  ): Promise<Listing<T> | undefined> {
    const { listing: before, crdVersion } = known;
    const listing = await (this.#begun.get(reader)?.get(keyOfQuery(query)) ?? listVersions(reader, query));
    if (listing.state !== "complete" || crdVersionOf(listing) !== crdVersion) return undefined;
    const results = new Map(before.items.map((item) => [item.version, item]));
    const changed = listing.items.filter(({ version }) => !results.has(version));
    if (changed.length > this.#maxChanged) {
      const relisted = await reader.list(query, (object) => {
        const earlier = results.get(versionOf(object));
        return (earlier && reuse(earlier)) ?? evaluate(object);
      });
      return relisted.state === "complete" && crdVersionOf(relisted) !== crdVersion ? undefined : relisted;
    }

    // An object may have changed again, or gone. What is read now is the fresher answer.
    const fresh = new Map(
      await mapInParallel(changed, async ({ version, address }) => {
        const byName = { type: listing.resource, labels: query.labels, ...address, listOnly: true };
        return [version, await reader.list(byName, whole)] as const;
      }),
    );
    if ([...fresh.values()].some(({ state }) => state !== "complete")) return undefined;
    const items: T[] = [];
    for (const { version } of listing.items) {
      const earlier = results.get(version);
      const reused = earlier && reuse(earlier);
      if (reused) items.push(reused);
      else if (earlier) return undefined;
      else items.push(...(fresh.get(version)?.items ?? []).map((object) => evaluate(object)));
    }
    return { ...listing, items };
  }
}

function keyOfQuery({ type, namespace, labels, checkCrd }: Query): string {
  return JSON.stringify([type.apiVersion, type.kind, namespace, labels, checkCrd]);
}

function crdVersionOf({ crd }: { crd?: KubeObject }): string | undefined {
  return crd && versionOf(crd);
}

function listVersions(reader: Reader, query: Query): Promise<Listing<Version>> {
  return reader.list({ ...query, metadataOnly: "versions", large: false }, (object) => ({
    version: versionOf(object),
    address: { namespace: object.metadata.namespace, name: object.metadata.name },
  }));
}

/** The length of an object's texts, near enough to tell a small list from a large one. */
export function charactersIn(value: unknown, depth = 3): number {
  if (typeof value === "string") return value.length;
  if (typeof value !== "object" || value === null || depth === 0) return 100;
  return Object.values(value).reduce((total: number, child) => total + charactersIn(child, depth - 1), 0);
}
