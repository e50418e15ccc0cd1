import { join } from "node:path";
import { writeKubeconfig } from "../../../dev/control-plane/kubeconfig.ts";

/** A kubeconfig with only the rights of the chart's pod. It goes through the proxy, which notes each request. */
export async function podKubeconfig(cluster) {
  const path = join(cluster.plane.directory, "pod.kubeconfig");
  const token = await cluster.kubectl("create token housekeeper --namespace housekeeper-system");
  writeKubeconfig(path, { server: cluster.proxy.url, ca: cluster.plane.ca, token: token.trim() });
  return path;
}
