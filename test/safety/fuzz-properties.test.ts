// No one object costs everyone. The caps are far above what a linear search needs, and far below what any other does.
import { join } from "node:path";
import { expect, it } from "vitest";
import { run } from "../../dev/harness/cli.ts";
import { propertyRuns } from "../support/properties.ts";
import { GENERATORS } from "./fuzz/generators.ts";

const MAIN = join(import.meta.dirname, "fuzz", "main.ts");
const MAX_HEAP_MB = 150;

it.for(Object.keys(GENERATORS))("the search ends, within its memory, on any %s", async (generator, context) => {
  const runs = propertyRuns(200);
  const fuzzing = run(process.execPath, [`--max-old-space-size=${MAX_HEAP_MB}`, MAIN, generator, JSON.stringify(runs)]);
  context.onTestFinished(() => void fuzzing.child.kill("SIGKILL"));
  const { status, stdout, stderr } = await fuzzing;
  expect([status, Number(stdout)], stderr.slice(0, 2000)).toEqual([0, runs.numRuns]);
});
