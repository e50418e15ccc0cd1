import { defineConfig } from "vitest/config";
import everyday from "./vitest.config.ts";

/** For the tests that need a network namespace. The run outside has built the command already. Each test goes on from the one before, so the first failure ends it. */
export default defineConfig({
  test: { ...everyday.test, include: ["test/e2e/argo-cd/*.isolated.ts"], globalSetup: [], env: {}, bail: 1 },
});
