import { setFlagsFromString } from "node:v8";

/**
 * Reading a cluster makes much garbage and keeps little. Where memory is plentiful, V8 answers by growing its heap to
 * many times what is in use. These two settings are read at each collection, so they can be changed after the start.
 */

/** It costs a scan up to a tenth of its time, and saves a third of its memory. */
export function keepYoungHeapSmall(): void {
  setFlagsFromString("--semi-space-growth-factor=1");
}

/** For a process that runs for weeks: the old heap is also collected once it has grown by two fifths. */
export function keepHeapSmall(): void {
  keepYoungHeapSmall();
  setFlagsFromString("--heap-growing-percent=40");
}
