// The control plane has no nodes. These write the status that pods would bring about.
import { setTimeout as sleep } from "node:timers/promises";

export function finishJob(cluster, job, hasSucceeded = true) {
  const now = new Date().toISOString().replace(/\.\d+/, "");
  const types = hasSucceeded ? ["SuccessCriteriaMet", "Complete"] : ["FailureTarget", "Failed"];
  const conditions = types.map((type) => ({ type, status: "True", reason: type, lastTransitionTime: now }));
  const outcome = hasSucceeded ? { succeeded: 1, completionTime: now } : { failed: 1 };
  return cluster.patch(job, { status: { startTime: now, conditions, ...outcome } }, "/status");
}

/** Makes every Deployment and StatefulSet ready at its count, until the function that it returns is called. */
export function keepWorkloadsReady(cluster) {
  const stop = new AbortController();
  const running = (async () => {
    while (!stop.signal.aborted) {
      for (const kind of ["Deployment", "StatefulSet"])
        for (const one of await cluster.list("apps/v1", kind))
          if (one.status.observedGeneration !== one.metadata.generation) await cluster.makeReady(one).catch(() => {});
      await sleep(200);
    }
  })();
  return () => (stop.abort(), running);
}
