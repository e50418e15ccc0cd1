import pMap from "p-map";
import { Client } from "../../../shared/kubernetes/client/client.ts";
import { type ClusterOverview, type FleetOverview, overviewOf, problemsOf } from "./overview.ts";
import type { ClusterSummary } from "../../../shared/aws/fleet/rows.ts";
import type { Decision } from "../../../shared/engine/plan/decide.ts";
import { type KubeconfigChoice, contextNames } from "../../access/kubeconfig-files.ts";
import { type PassOptions, runPass } from "../../../shared/engine/pass.ts";
import { kubeconfigConnection } from "../../access/kubeconfig.ts";
import { messageOf } from "../../../shared/util/errors.ts";
import { summaryOf, unreachableSummary } from "../../../shared/aws/fleet/summary.ts";
import { whyUnreachable } from "../../../shared/kubernetes/client/contact.ts";

/** Enough that a few dead clusters do not keep the others waiting. */
const CLUSTERS_AT_ONCE = 16;
/** Longer than a worker waits, since it includes the time that a credential plugin takes. */
const FIRST_CONTACT_MS = 15_000;

/** A preview of each of the kubeconfig's contexts. One that cannot be read is a row that says so. */
export async function surveyContexts(kubeconfig: string | undefined, options: PassOptions): Promise<FleetOverview> {
  const contexts = contextNames({ kubeconfig });
  let finished = 0;
  const survey = async (context: string): Promise<ClusterOverview> => {
    const summary = await summariseContext({ kubeconfig, context }, options).catch((error: unknown) => {
      options.signal?.throwIfAborted();
      return unreachableSummary(messageOf(error), Date.now());
    });
    options.onProgress?.(`Read ${++finished} of ${contexts.length} clusters`);
    return overviewOf(context, summary);
  };
  const clusters = await pMap(contexts, survey, { concurrency: CLUSTERS_AT_ONCE });
  return { clusters, removals: [], problems: problemsOf(clusters) };
}

async function summariseContext(choice: KubeconfigChoice, options: PassOptions): Promise<ClusterSummary> {
  const connection = kubeconfigConnection(choice);
  const client = new Client(connection, { signal: options.signal });
  try {
    const cause = await whyUnreachable(client, FIRST_CONTACT_MS);
    if (cause !== undefined) return unreachableSummary(cause, Date.now());
    let decision: Decision | undefined;
    const report = await runPass(client, {
      ...options,
      onProgress: undefined,
      dryRun: true,
      onDecision: (last) => (decision = last),
    });
    return summaryOf(report, decision, Date.now());
  } finally {
    client.close();
  }
}
