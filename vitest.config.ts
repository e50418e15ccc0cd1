import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** Long enough to start a control plane on a busy machine. */
const CLUSTER_TIMEOUT_MS = 120_000;

/** Tests that take minutes, or install and compile programs. `npm run test:separate` runs these. */
export const SEPARATE = ["test/**/*.slow.test.ts"];

/** The fault matrices take minutes each. Started last, they would leave the other worker idle. */
class LongestFirst extends BaseSequencer {
  override sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number => Number(!moduleId.includes("/faults-"));
    return Promise.resolve(files.toSorted((a, b) => rank(a) - rank(b)));
  }
}

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    exclude: SEPARATE,
    globalSetup: ["test/support/global-setup.ts"],
    setupFiles: ["test/support/isolate.ts"],
    // Each worker may run a control plane of its own.
    maxWorkers: Math.min(2, availableParallelism()),
    sequence: { sequencer: LongestFirst },
    testTimeout: CLUSTER_TIMEOUT_MS,
    hookTimeout: CLUSTER_TIMEOUT_MS,
  },
});
