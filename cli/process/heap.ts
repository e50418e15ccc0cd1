import { getHeapSpaceStatistics, setFlagsFromString } from "node:v8";

/**
 * Reading a cluster makes much garbage and keeps little. Where memory is plentiful, V8 answers by growing its heap to
 * many times what is in use. These two settings are read at each collection, so they can be changed after the start.
 */

/** It costs a scan up to a tenth of its time, and saves a third of its memory. */
function keepYoungHeapSmall(): void {
  setFlagsFromString("--semi-space-growth-factor=1");
}

/** The old heap is also collected once it has grown by this much. A process that runs for weeks can afford that often. */
export function keepHeapSmall(growthPercent = 25): void {
  keepYoungHeapSmall();
  setFlagsFromString(`--heap-growing-percent=${growthPercent}`);
}

/** Up to this size a larger young heap saves time. Past it, it only costs memory. */
const YOUNG_HEAP_BYTES = 16 * 2 ** 20;

/** For one pass: the young heap grows as usual at first. V8 reads its own limit only at the start. */
export function capYoungHeap(): void {
  const timer = setInterval(() => {
    const young = getHeapSpaceStatistics().find(({ space_name: name }) => name === "new_space");
    if (!young || young.space_size < YOUNG_HEAP_BYTES) return;
    keepYoungHeapSmall();
    clearInterval(timer);
  }, 20).unref();
}
