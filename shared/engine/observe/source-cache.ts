import { type KubeObject, versionOf } from "../../kubernetes/objects/object.ts";
import { type Listing, type Query, type Reader, whole } from "./reader.ts";
import type { SourceMatch } from "./snapshot.ts";
import { mapInParallel } from "../../util/parallel.ts";

/** What the rules found in one version of one object. */
export interface Evaluated {
  version: string;
  matches: SourceMatch[];
  /** Set if there are matches: what it takes to remember the object as an asker. */
  digest?: string;
  /** Roughly the size of the object. */
  characters: number;
}

export interface Evaluation {
  /** Differs whenever the same object could give another result. */
  fingerprint: string;
  evaluate: (object: KubeObject) => Evaluated;
  /** An earlier result as it stands for this observation. Undefined if the object must be read again. */
  reuse: (earlier: Evaluated) => Evaluated | undefined;
}

interface KnownList {
  fingerprint: string;
  /** A CRD's defaults and conversions change what is read of an object, and leave the object's version as it is. */
  crdVersion?: string;
  results: Map<string, Evaluated>;
}

/** A smaller list is one short request, so checking it first would save nothing. */
const MIN_CHARACTERS = 256 * 1024;
/** Each changed object is a request of its own. */
const MAX_CHANGED = 32;

/**
 * Remembers, in memory alone, what each listed object came to. The next observation lists only metadata, and reads
 * just the objects whose UID or resourceVersion is new. It never changes an answer.
 */
export class SourceCache {
  readonly #minCharacters: number;
  readonly #lists = new Map<string, KnownList>();

  constructor(minCharacters = MIN_CHARACTERS) {
    this.#minCharacters = minCharacters;
  }

  async list(reader: Reader, query: Query, evaluation: Evaluation): Promise<Listing<Evaluated>> {
    const { fingerprint, evaluate } = evaluation;
    const key = listKey(query);
    const known = this.#lists.get(key);
    const checked =
      known?.fingerprint === fingerprint ? await readChanges(reader, query, known, evaluation) : undefined;
    const listing = checked ?? (await reader.list(query, evaluate));

    this.#lists.delete(key);
    const characters = listing.items.reduce((total, item) => total + item.characters, 0);
    if (listing.state === "complete" && characters >= this.#minCharacters) {
      const results = new Map(listing.items.map((item) => [item.version, item]));
      this.#lists.set(key, { fingerprint, crdVersion: listing.crd && versionOf(listing.crd), results });
    }
    return listing;
  }

  /** Forgets the lists that no rule or source leads to any more. */
  keepOnly(queries: readonly Query[]): void {
    const keys = new Set(queries.map(listKey));
    for (const key of this.#lists.keys()) if (!keys.has(key)) this.#lists.delete(key);
  }
}

function listKey({ type, labels }: Query): string {
  return JSON.stringify([type.apiVersion, type.kind, labels]);
}

/** Undefined if the list must be read whole after all. */
async function readChanges(
  reader: Reader,
  query: Query,
  { results, crdVersion }: KnownList,
  { evaluate, reuse }: Evaluation,
): Promise<Listing<Evaluated> | undefined> {
  const listing = await reader.list({ ...query, metadataOnly: true, large: false }, (object) => ({
    version: versionOf(object),
    address: { namespace: object.metadata.namespace, name: object.metadata.name },
  }));
  if (listing.state !== "complete" || (listing.crd && versionOf(listing.crd)) !== crdVersion) return undefined;
  const changed = listing.items.filter(({ version }) => !results.has(version));
  if (changed.length > MAX_CHANGED) return undefined;

  const reads = await mapInParallel(changed, ({ address }) =>
    reader.list({ type: listing.resource, ...address, listOnly: true }, whole),
  );
  // An object that has changed again is not found under the version that was listed.
  const fresh = new Map(reads.flatMap(({ items }) => items).map((object) => [versionOf(object), object]));
  const items: Evaluated[] = [];
  for (const { version } of listing.items) {
    const [earlier, object] = [results.get(version), fresh.get(version)];
    const item = earlier ? reuse(earlier) : object && evaluate(object);
    if (!item) return undefined;
    items.push(item);
  }
  return { ...listing, items };
}

/** The length of an object's texts, near enough to tell a small list from a large one. */
export function charactersIn(value: unknown, depth = 3): number {
  if (typeof value === "string") return value.length;
  if (typeof value !== "object" || value === null || depth === 0) return 100;
  return Object.values(value).reduce((total: number, child) => total + charactersIn(child, depth - 1), 0);
}
