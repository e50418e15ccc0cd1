import type { Listing, Query, Reader } from "./reader.ts";
import { type KubeObject, versionOf } from "../../kubernetes/objects/object.ts";
import { mapInParallel } from "../../util/parallel.ts";
import { sameJson } from "../../util/json.ts";

/** A reader that notes which versions it has read, so that it can check later, and cheaply, that they still stand. */
export class RecordingReader implements Reader {
  readonly #base: Reader;
  readonly #reads: { query: Query; versions: string[] }[] = [];

  constructor(base: Reader) {
    this.#base = base;
  }

  now(): number {
    return this.#base.now();
  }

  async list<T>(query: Query, pick: (object: KubeObject) => T | undefined): Promise<Listing<T>> {
    // Wrapped in the list's own items, because a list that expires starts over and drops those so far.
    const listing = await this.#base.list(query, (object) => ({ version: versionOf(object), item: pick(object) }));
    // A failed read keeps things, so it needs no confirming.
    if (listing.state !== "failed") this.#reads.push({ query, versions: listing.items.map(({ version }) => version) });
    return { ...listing, items: listing.items.flatMap(({ item }) => (item === undefined ? [] : [item])) };
  }

  /** Whether metadata-only lists from `reader` show just the versions that were read. */
  async isCurrent(reader: Reader): Promise<boolean> {
    const same = await mapInParallel(this.#reads, async ({ query, versions }) => {
      const listing = await reader.list({ ...query, metadataOnly: true, large: false }, versionOf);
      return listing.state !== "failed" && sameJson(listing.items, versions);
    });
    return same.every(Boolean);
  }
}
