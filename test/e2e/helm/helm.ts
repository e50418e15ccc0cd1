// Real Helm on the test's cluster.
import { join } from "node:path";
import { folderWith, run } from "../../../dev/harness/cli.ts";
import { condaEnvironment } from "../../../dev/toolchain/conda.js";
import { runGiveBack } from "./pod.ts";

export const HELMS = [
  { name: "Helm 3", version: 3, flags: "" },
  { name: "Helm 4", version: 4, flags: "" },
  { name: "Helm 4 without server-side apply", version: 4, flags: " --server-side=false" },
];

export const findHelm = (version = 4) => condaEnvironment("helm", [`kubernetes-helm=${version}`]);

export async function helm(cluster, args, values?, version?) {
  const given = values ? ["--values", join(folderWith({ "values.json": values }), "values.json")] : [];
  const all = [...args.split(" "), ...given, "--kubeconfig", cluster.plane.admin.kubeconfig];
  const { status, stdout, stderr } = await run(join(await findHelm(version), "helm"), all);
  if (status !== 0) throw new Error(stderr);
  return stdout;
}

/** Resolves with the log of the Job that Helm waits for. */
export async function helmUninstall(cluster, namespace = "housekeeper-system", version?) {
  const uninstall = helm(cluster, `uninstall housekeeper --namespace ${namespace}`, undefined, version);
  return (await Promise.all([runGiveBack(cluster), uninstall]))[0];
}
