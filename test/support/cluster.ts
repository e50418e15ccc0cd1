import { afterAll, beforeAll, beforeEach, expect } from "vitest";
import { TestCluster } from "../../dev/harness/test-cluster.ts";

export const eventually = (read) => expect.poll(() => read(), { timeout: 60_000, interval: 50 });

/** `kusk: false` leaves Kusk's CRDs out. Other options go to the control plane. */
export function useCluster(options = {}) {
  const cluster = new TestCluster();
  beforeAll(() => cluster.start(options));
  beforeEach(() => cluster.reset());
  afterAll(() => cluster.stop());
  return cluster;
}

/**
 * Runs the controllers for this test alone. They write to a Deployment at moments of their own, and a pass that meets
 * such a write makes its own in a later round. So a test that runs them must not expect changes in a given order.
 */
export async function runControllers(context, cluster) {
  const stop = await cluster.plane.startControllers();
  context.skip(!stop, "this control plane has no kube-controller-manager");
  context.onTestFinished(stop);
}
