// The control plane has no nodes. This writes the status that a Job's pod would bring about.

export function finishJob(cluster, job, hasSucceeded = true) {
  const now = new Date().toISOString().replace(/\.\d+/, "");
  const types = hasSucceeded ? ["SuccessCriteriaMet", "Complete"] : ["FailureTarget", "Failed"];
  const conditions = types.map((type) => ({ type, status: "True", reason: type, lastTransitionTime: now }));
  const outcome = hasSucceeded ? { succeeded: 1, completionTime: now } : { failed: 1 };
  return cluster.patch(job, { status: { startTime: now, conditions, ...outcome } }, "/status");
}
