// Real Helm on the test's cluster.
import { join } from "node:path";
import { folderWith, run } from "../../../dev/harness/cli.ts";
import { condaEnvironment } from "../../../dev/toolchain/conda.js";

export async function helm(cluster, args, values?) {
  const bin = await condaEnvironment("helm", ["kubernetes-helm=4"]);
  const given = values ? ["--values", join(folderWith({ "values.json": values }), "values.json")] : [];
  const kubeconfig = ["--kubeconfig", cluster.plane.admin.kubeconfig];
  const { status, stdout, stderr } = await run(join(bin, "helm"), [...args.split(" "), ...given, ...kubeconfig]);
  if (status !== 0) throw new Error(stderr);
  return stdout;
}
