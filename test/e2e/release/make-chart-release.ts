// Installs a release's own chart with Helm, in a cluster that has never seen `install`, and puts previews to sleep.
import { namespaceOf } from "../../../dev/harness/builders.ts";
import { helm } from "../helm/helm.ts";
import { podKubeconfig } from "./pod-identity.ts";
import { addCallers, addPreviews, hideCallers, POLICY, PREVIEWS, SLEEP_NOW, VOLATILE } from "./previews.ts";

const VALUES = {
  image: { repository: "mirror.example.test/housekeeper" },
  policies: { [POLICY.metadata.name]: POLICY.spec },
  settings: { maxRemovals: 7 },
};

/** Returns the values that Helm was given. */
export async function makeChartRelease(release, cluster) {
  await helm(cluster, `install housekeeper ${release.chart} --namespace default`, VALUES);
  await cluster.rbacInForce();
  const env = { KUBECONFIG: await podKubeconfig(cluster) };
  const asPod = async (line) => {
    const { status, stdout, stderr } = await release.housekeeper(line.split(" "), { env });
    if (status !== 0) throw new Error(`${line}: ${stdout}${stderr}`);
  };

  await cluster.apply(namespaceOf("shop"));
  await addPreviews(cluster, VOLATILE);
  await addCallers(cluster, PREVIEWS);
  await asPod("reconcile");
  await asPod(SLEEP_NOW);
  await hideCallers(cluster, PREVIEWS);
  await asPod("reconcile");
  return VALUES;
}
