import { Transport } from "../../../shared/kubernetes/client/transport.ts";
import { Client } from "../../../shared/kubernetes/client/client.ts";
import { kubeconfigConnection } from "../../../cli/access/kubeconfig.ts";

/** The functions' real client, with `around(request, send)` wrapped round each request and all its retries. */
export function watchedClient(cluster, around) {
  class Watched extends Transport {
    now() {
      return cluster.functions.now();
    }

    send(request) {
      return around(request, (sent) => super.send(sent));
    }
  }
  return new Client(new Watched(kubeconfigConnection({ kubeconfig: cluster.proxiedKubeconfig })));
}
