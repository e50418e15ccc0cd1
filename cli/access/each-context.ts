import pMap from "p-map";
import { Client } from "../../shared/kubernetes/client/client.ts";
import { whyUnreachable } from "../../shared/kubernetes/client/contact.ts";
import { messageOf } from "../../shared/util/errors.ts";
import { contextNames } from "./kubeconfig-files.ts";
import { kubeconfigConnection } from "./kubeconfig.ts";
import { aboutCluster } from "./about-cluster.ts";

/** Enough that a few dead clusters do not keep the others waiting. */
const CLUSTERS_AT_ONCE = 16;
/** Longer than a worker waits, since it includes the time that a credential plugin takes. */
const FIRST_CONTACT_MS = 15_000;

export type Visited<T> = { context: string } & ({ result: T } | { failure: string });

/** Visits each context of a kubeconfig. One that cannot be read does not stop the others. */
export function eachContext<T>(
  kubeconfig: string | undefined,
  { signal, onProgress }: { signal?: AbortSignal; onProgress?: (message: string) => void },
  visit: (client: Client, context: string) => Promise<T>,
): Promise<Visited<T>[]> {
  const contexts = contextNames({ kubeconfig });
  let finished = 0;
  const visitOne = async (context: string): Promise<Visited<T>> => {
    let client: Client | undefined;
    try {
      client = new Client(kubeconfigConnection({ kubeconfig, context }), { signal });
      const failure = await whyUnreachable(client, FIRST_CONTACT_MS);
      return failure === undefined
        ? { context, result: aboutCluster({ context }, await visit(client, context)) }
        : { context, failure };
    } catch (error) {
      signal?.throwIfAborted();
      return { context, failure: messageOf(error) };
    } finally {
      client?.close();
      onProgress?.(`Read ${++finished} of ${contexts.length} clusters`);
    }
  };
  return pMap(contexts, visitOne, { concurrency: CLUSTERS_AT_ONCE });
}
