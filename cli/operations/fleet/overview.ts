import type { ClusterSummary, Control } from "../../../shared/aws/fleet/rows.ts";
import type { FeatureCount } from "../../../shared/aws/fleet/guard.ts";
import { addFootprints } from "../../../shared/features/footprint.ts";

export interface ClusterOverview extends Omit<ClusterSummary, "at" | "health"> {
  /** An ARN, or a kubeconfig's context. */
  cluster: string;
  /** `Pending` until its first pass. `Stale` if its last was long ago. */
  health: ClusterSummary["health"] | "Pending" | "Stale";
  /** The last pass that read it. For a context, the last that wrote, since any other leaves no trace. */
  lastPassAt?: string;
}

/** Clusters by features: what `fleet status` and `status --all-contexts` have in common. */
export interface FleetOverview {
  fleet?: string;
  mode?: Control["mode"];
  clusters: ClusterOverview[];
  /** The features that some cluster would lose, and whether the guard holds them. */
  removals: FeatureCount[];
  /** Trouble with the fleet itself, and each cluster that is not served. */
  problems: { subject: string; message: string }[];
}

export function overviewOf(
  cluster: string,
  summary: (ClusterSummary & { seenAt?: number }) | undefined,
  isStale = false,
): ClusterOverview {
  if (!summary)
    return { cluster, health: "Pending", problemCount: 0, problems: [], features: [], saving: addFootprints([]) };
  const {
    at,
    health,
    seenAt = health === "Unreachable" ? undefined : at,
    suspended,
    version,
    problemCount,
    problems,
    features,
    saving,
  } = summary;
  return {
    cluster,
    health: isStale ? "Stale" : health,
    version,
    suspended,
    lastPassAt: seenAt === undefined ? undefined : new Date(seenAt).toISOString(),
    problemCount,
    problems,
    features,
    saving,
  };
}

export function problemsOf(clusters: readonly ClusterOverview[]): FleetOverview["problems"] {
  return clusters.flatMap(({ cluster, health, problems }) =>
    (health === "Stale" ? ["it has had no pass lately"] : problems).map((message) => ({ subject: cluster, message })),
  );
}
