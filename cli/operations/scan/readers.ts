import type { Reader } from "../../../shared/reading/reader.ts";

const PROGRESS_STEP = 2_000;

/** A reader that says how far it has come. */
export function withProgress(reader: Reader, onProgress: (message: string) => void): Reader {
  let count = 0;
  return {
    now: () => reader.now(),
    kinds: () => reader.kinds(),
    list: (query, pick) =>
      reader.list(query, (object) => {
        if (++count % PROGRESS_STEP === 0) onProgress(`Read ${count} objects`);
        return pick(object);
      }),
  };
}

/**
 * For a person whose rights end at one namespace. A refused list is made again there, and still counts as failed: what
 * it finds can show that an add-on is used, but not that it is idle.
 */
export function fallingBackTo(namespace: string, reader: Reader): Reader {
  return {
    now: () => reader.now(),
    kinds: () => reader.kinds(),
    async list(query, pick) {
      const listing = await reader.list(query, pick);
      const isNamespaced = "namespaced" in query.type && query.type.namespaced && query.namespace === undefined;
      if (listing.state !== "failed" || listing.cause !== "refused" || !isNamespaced) return listing;
      return { ...listing, items: (await reader.list({ ...query, namespace }, pick)).items };
    },
  };
}
