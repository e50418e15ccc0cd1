// A process that watches as `housekeeper watch` does, but with no rest between passes. It prints its size after each.
import { kubeconfigConnection } from "../../cli/access/kubeconfig.ts";
import { keepHeapSmall } from "../../cli/process/heap.ts";
import { serveEndpoints } from "../../cli/operations/watch/endpoints.ts";
import { runPass } from "../../shared/engine/index.ts";
import { watchCluster } from "../../shared/engine/watch/index.ts";
import { Client } from "../../shared/kubernetes/client/client.ts";
import { freePort } from "../control-plane/ports.ts";
import { SourceCache } from "../../shared/reading/source-cache.ts";

keepHeapSmall();
const [kubeconfig, passes] = process.argv.slice(2);
const client = new Client(kubeconfigConnection({ kubeconfig }));
const endpoints = await serveEndpoints(client, { host: "127.0.0.1", port: await freePort() });
const [sourceCache, stopping] = [new SourceCache(), new AbortController()];
let done = 0;

await watchCluster(client, {
  signal: stopping.signal,
  resyncMs: 0,
  onTrouble: console.error,
  async wake() {
    endpoints.note(await runPass(client, { holder: "a benchmark", whenBusy: "requeue", sourceCache }), 0);
    console.log(String(process.memoryUsage().rss / 1e6));
    if (++done === Number(passes)) stopping.abort();
    return true;
  },
});
endpoints.close();
