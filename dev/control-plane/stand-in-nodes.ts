// The control plane has no nodes. Where it runs no controllers either, these write the status that pods would bring about.
import { setTimeout as sleep } from "node:timers/promises";
import { countOf } from "../../shared/api/sleep.ts";
import { pathOf, type Client } from "../../shared/kubernetes/client/client.ts";
import { listAll } from "../../shared/kubernetes/client/list.ts";
import { DEPLOYMENTS, STATEFUL_SETS } from "../../shared/kubernetes/objects/resources.ts";
import { getIn } from "../../shared/util/json.ts";

const COUNTS = ["replicas", "updatedReplicas", "readyReplicas", "availableReplicas"];
/** The client's own name is Housekeeper's, and a watcher starts no pass for what Housekeeper wrote. */
const AS_A_CONTROLLER = { fieldManager: "kube-controller-manager" };

/** Makes every Deployment and StatefulSet ready at its count. */
export async function makeWorkloadsReady(client: Client): Promise<void> {
  for (const resource of [DEPLOYMENTS, STATEFUL_SETS])
    for (const one of await listAll(client, resource, {})) {
      const observedGeneration = one.metadata.generation;
      if (getIn(one, ["status", "observedGeneration"]) === observedGeneration) continue;
      const status = { ...Object.fromEntries(COUNTS.map((field) => [field, countOf(one)])), observedGeneration };
      const path = `${pathOf(resource, one.metadata)}/status`;
      await client.request({
        method: "PATCH",
        path,
        query: AS_A_CONTROLLER,
        body: { status },
        contentType: "application/merge-patch+json",
      });
    }
}

/** Does that again and again, until the function that it returns is called. */
export function keepWorkloadsReady(client: Client): () => Promise<void> {
  const stop = new AbortController();
  const run = async (): Promise<void> => {
    // A workload may be deleted between the list and the patch.
    while (!stop.signal.aborted) await Promise.allSettled([makeWorkloadsReady(client), sleep(300)]);
  };
  const running = run();
  return () => (stop.abort(), running);
}
