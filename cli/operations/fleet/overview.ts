import type { ClusterSummary, Control } from "../../../shared/aws/fleet/rows.ts";
import type { FeatureCount } from "../../../shared/aws/fleet/guard.ts";
import { addFootprints } from "../../../shared/features/footprint.ts";
import type { V1Lease } from "@kubernetes/client-node";
import type { Client } from "../../../shared/kubernetes/client/client.ts";
import { LEASE_NAME, SYSTEM_NAMESPACE } from "../../../shared/api/names.ts";
import { runPass, type PassOptions } from "../../../shared/engine/index.ts";
import { summaryOf, unreachableSummary } from "../../../shared/aws/fleet/summary.ts";
import { LEASES } from "../../../shared/kubernetes/objects/resources.ts";
import { eachContext } from "../../access/each-context.ts";
import type { Message } from "../../../shared/util/message.ts";
import { messageIn } from "../../access/stored-message.ts";

export interface ClusterOverview extends Omit<ClusterSummary, "at" | "health" | "problems" | "problemParts"> {
  /** An ARN, or a kubeconfig's context. */
  cluster: string;
  /** `Pending` until its first pass. `Stale` if its last was long ago. */
  health: ClusterSummary["health"] | "Pending" | "Stale";
  /** The last pass that read it. For a context, the last that wrote, since any other leaves no trace. */
  lastPassAt?: string;
  problems: Message[];
}

/** Clusters by features: what `fleet status` and `status --all-contexts` have in common. */
export interface FleetOverview {
  fleet?: string;
  mode?: Control["mode"];
  clusters: ClusterOverview[];
  /** The features that some cluster would lose, and whether the guard holds them. An approved loss stays until it happens. */
  removals: (FeatureCount & { approved?: string[] })[];
  /** Trouble with the fleet itself, and each cluster that is not served. */
  problems: { subject: string; message: Message }[];
}

export function overviewOf(
  cluster: string,
  summary: (ClusterSummary & { seenAt?: number }) | undefined,
  isStale = false,
): ClusterOverview {
  if (!summary)
    return { cluster, health: "Pending", problemCount: 0, problems: [], features: [], saving: addFootprints([]) };
  const { at, health, seenAt = health === "Unreachable" ? undefined : at } = summary;
  const { version, suspended, problemCount, problemParts = [], features, saving } = summary;
  const problems = summary.problems.map((message, index) => messageIn({ message, parts: problemParts[index] }));
  const lastPassAt = seenAt === undefined ? undefined : new Date(seenAt).toISOString();
  const seen = { version, suspended, lastPassAt, problemCount, problems, features, saving };
  return { cluster, health: isStale ? "Stale" : health, ...seen };
}

export function problemsOf(clusters: readonly ClusterOverview[]): FleetOverview["problems"] {
  return clusters.flatMap(({ cluster, health, problems }) =>
    (health === "Stale" ? ["it has had no pass lately"] : problems).map((message) => ({ subject: cluster, message })),
  );
}

/** A preview of each of the kubeconfig's contexts. One that cannot be read is a row that says so. */
export async function surveyContexts(kubeconfig: string | undefined, options: PassOptions): Promise<FleetOverview> {
  const visited = await eachContext(kubeconfig, options, (client, context) => survey(client, context, options));
  const clusters = visited.map((one) =>
    "result" in one ? one.result : overviewOf(one.context, unreachableSummary(one.failure, Date.now())),
  );
  return { clusters, removals: [], problems: problemsOf(clusters) };
}

async function survey(client: Client, context: string, options: PassOptions): Promise<ClusterOverview> {
  const [{ report, decision }, lease] = await Promise.all([
    runPass(client, { ...options, onProgress: undefined, dryRun: true }),
    client.get<V1Lease>(LEASES, { namespace: SYSTEM_NAMESPACE, name: LEASE_NAME }).catch(() => undefined),
  ]);
  const renewedAt = Date.parse(lease?.spec?.renewTime ?? "");
  const lastPassAt = renewedAt ? new Date(renewedAt).toISOString() : undefined;
  return { ...overviewOf(context, summaryOf(report, decision, Date.now())), lastPassAt };
}
