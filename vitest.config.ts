import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** Long enough to start a control plane on a busy machine. */
const CLUSTER_TIMEOUT_MS = 120_000;

/** The files that `npm run test:separate` runs instead. */
export const SEPARATE = ["test/**/*.slow.test.ts"];

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    exclude: SEPARATE,
    globalSetup: ["test/support/global-setup.ts"],
    setupFiles: ["test/support/isolate.ts"],
    // Each worker may run a control plane of its own. One more than the cores fills the time that tests spend waiting.
    maxWorkers: Math.min(4, availableParallelism() + 1),
    // With the cores shared out already, a server's second thread would only spin.
    env: { GOMAXPROCS: "1" },
    testTimeout: CLUSTER_TIMEOUT_MS,
    hookTimeout: CLUSTER_TIMEOUT_MS,
  },
});
