import type { V1Lease } from "@kubernetes/client-node";
import type { Client } from "../../../shared/kubernetes/client/client.ts";
import { type ClusterOverview, type FleetOverview, overviewOf, problemsOf } from "./overview.ts";
import { LEASE_NAME, SYSTEM_NAMESPACE } from "../../../shared/api/names.ts";
import { runPass, type PassOptions } from "../../../shared/engine/index.ts";
import { summaryOf, unreachableSummary } from "../../../shared/aws/fleet/summary.ts";
import { LEASES } from "../../../shared/kubernetes/objects/resources.ts";
import { eachContext } from "../../access/each-context.ts";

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
