/** Enough to keep an API server's connections busy without crowding out its other clients. */
const DEFAULT_WIDTH = 8;

/** Maps in order, with a bounded number of calls under way. */
export async function mapInParallel<T, R>(
  items: readonly T[],
  run: (item: T) => Promise<R>,
  width = DEFAULT_WIDTH,
): Promise<R[]> {
  const results: R[] = [];
  const queue = items.entries();
  const work = async (): Promise<void> => {
    for (const [index, item] of queue) results[index] = await run(item);
  };
  await Promise.all(Array.from({ length: Math.min(width, items.length) }, work));
  return results;
}
