import { groupBy } from "../util/collections.ts";
import type { Answer, Series } from "./reply.ts";

/** Whether a store holds several clusters. If so, another cluster's namesake could speak for this one's add-on. */

/** What such stores usually tell clusters apart by. Loki's and Mimir's monitors use `cluster` for themselves, too. */
export const CLUSTER_LABELS = ["cluster", "cluster_name", "cluster_id", "k8s_cluster", "k8s_cluster_name"];
/** The jobs that a Kubernetes cluster has once, whatever runs in it. */
const CLUSTER_JOBS = ".*(apiserver|kubelet|cadvisor|kubernetes-nodes|kube-state-metrics|kube-dns|coredns).*";

const LABELS = CLUSTER_LABELS.join(", ");
export const CLUSTERS_QUERY = `count by (${LABELS}) (up) or count by (${LABELS}, job) (up{job=~"${CLUSTER_JOBS}"})`;
export const SHARED_STORE =
  "Prometheus may hold several clusters; name this one with --prometheus-label, such as cluster=prod, or cluster= if its series have no such label";

/** `clusters` answers `CLUSTERS_QUERY`, and `reports` are an add-on's own series, by job. */
export function mayBeAnotherCluster(clusters: Answer, reports: readonly Series[]): boolean {
  const targets = [...clusters.series.values()].flat();
  if (areOfSeveral(targets.filter(({ labels }) => labels.job)) || areOfSeveral(reports)) return true;
  // A label that only other programs' series have is their own affair.
  return namesIn(reports).size > 0 && namesIn(targets).size > 1;
}

/** The store's own cluster may have no name. Then one job is there both with a name and without. */
function areOfSeveral(series: readonly Series[]): boolean {
  const jobs = [...groupBy(series, ({ labels }) => labels.job ?? "").values()];
  return namesIn(series).size > 1 || jobs.some((job) => new Set(job.map(nameOf)).size > 1);
}

function namesIn(series: readonly Series[]): Set<string> {
  return new Set(series.map(nameOf).filter(Boolean));
}

function nameOf({ labels }: Series): string {
  return CLUSTER_LABELS.flatMap((label) => labels[label] ?? []).join("/");
}
