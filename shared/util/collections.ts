import pMap from "p-map";

export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

export function sortedBy<T>(items: Iterable<T>, key: (item: T) => string): T[] {
  return [...items]
    .map((item) => ({ item, key: key(item) }))
    .toSorted((a, b) => compareText(a.key, b.key))
    .map(({ item }) => item);
}

export function uniqueBy<T>(items: Iterable<T>, key: (item: T) => string): T[] {
  const seen = new Set<string>();
  return [...items].filter((item) => !seen.has(key(item)) && seen.add(key(item)));
}

/** The items in their own order, except that each comes after those that it must follow. */
export function orderedAfter<T>(items: readonly T[], mustFollow: (item: T) => Iterable<T>): T[] {
  const waiting = new Set(items);
  const ordered: T[] = [];
  const place = (item: T): void => {
    if (!waiting.delete(item)) return;
    for (const earlier of mustFollow(item)) place(earlier);
    ordered.push(item);
  };
  items.forEach(place);
  return ordered;
}

export function groupBy<T, K>(items: Iterable<T>, key: (item: T) => K): Map<K, T[]> {
  return indexBy(items, (item) => [key(item)]);
}

/** Like `groupBy`, for items that each have several keys. */
export function indexBy<T, K>(items: Iterable<T>, keysOf: (item: T) => Iterable<K>): Map<K, T[]> {
  const index = new Map<K, T[]>();
  for (const item of items) {
    for (const key of keysOf(item)) {
      const group = index.get(key);
      // Most groups have one item, and a push to an empty array would make room for 17.
      if (group) group.push(item);
      else index.set(key, [item]);
    }
  }
  return index;
}

/** Works each answer out once. */
export function memoised<K, V>(compute: (key: K) => V): (key: K) => V {
  const answers = new Map<K, V>();
  return (key) => getOrInsert(answers, key, compute);
}

export function getOrInsert<K, V>(
  map: Pick<Map<K, V>, "get" | "has"> & { set(key: K, value: V): unknown },
  key: K,
  make: (key: K) => V,
): V {
  if (!map.has(key)) map.set(key, make(key));
  return map.get(key) as V;
}

/** Enough to keep an API server's connections busy without crowding out its other clients. */
const CONCURRENCY = 12;

/** Maps with a bounded number of calls under way. After a rejection, no further call starts. */
export function mapInParallel<T, R>(items: Iterable<T>, run: (item: T) => Promise<R>): Promise<R[]> {
  return pMap(items, run, { concurrency: CONCURRENCY }) as Promise<R[]>;
}
