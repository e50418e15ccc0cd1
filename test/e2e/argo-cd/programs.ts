// The real Argo CD: its controller and its repo server, with a Valkey for their cache.
import { symlinkSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { delimiter, join } from "node:path";
import { startDaemon } from "../../../dev/control-plane/daemon.ts";
import { looseCrd } from "../../../dev/control-plane/loose-crds.ts";
import { resource } from "../../../dev/harness/add-ons.ts";
import { configMap, namespaceOf } from "../../../dev/harness/builders.ts";
import { folderWith } from "../../../dev/harness/cli.ts";
import { condaEnvironment } from "../../../dev/toolchain/conda.js";
import { withMetadata } from "../../../shared/kubernetes/objects/object.ts";
import { findHelm } from "../helm/helm.ts";

export const ARGO = "argoproj.io/v1alpha1";

/** Argo CD ships with Helm 3. */
export const findArgoCd = async () => [
  await condaEnvironment("argo-cd", ["argocd-cli=3.4", "valkey-server"]),
  await findHelm(3),
];

/** Resolves with the programs that it started. The ports are free, as nothing else is in this network namespace. */
export async function startArgoCd(cluster) {
  if (Object.keys(networkInterfaces()).join() !== "lo")
    throw new Error("Argo CD may run only where there is nothing but loopback");
  const [bin, helm] = await findArgoCd();
  const own = (object) => withMetadata(object, { labels: { "app.kubernetes.io/part-of": "argocd" } });
  await cluster.addCrds(
    looseCrd("argoproj.io", "Application", "applications", { version: "v1alpha1" }),
    looseCrd("argoproj.io", "AppProject", "appprojects", { version: "v1alpha1" }),
  );
  const anywhere = {
    sourceRepos: ["*"],
    destinations: [{ server: "*", namespace: "*" }],
    clusterResourceWhitelist: [{ group: "*", kind: "*" }],
  };
  await cluster.apply(
    namespaceOf("argocd"),
    own(configMap("argocd", "argocd-cm", {})),
    own(resource("v1", "Secret", "argocd", "argocd-secret", { stringData: { "server.secretkey": "a test" } })),
    resource(ARGO, "AppProject", "argocd", "default", { spec: anywhere }),
  );

  const folder = folderWith({});
  const env = {
    ...process.env,
    PATH: [helm, process.env.PATH].join(delimiter),
    KUBECONFIG: cluster.plane.admin.kubeconfig,
    TMPDIR: folder,
    ARGOCD_FAKE_IN_CLUSTER: "true",
    ARGOCD_GPG_ENABLED: "false",
    ARGOCD_TLS_DATA_PATH: folder,
    ARGOCD_SSH_DATA_PATH: folder,
    ARGOCD_PLUGINSOCKFILE_PATH: folder,
  };
  // One program is all of Argo CD's, by the name that it is called by.
  const start = (name, flags) => {
    symlinkSync(join(bin, "argocd"), join(folder, name));
    return startDaemon(join(folder, name), `--redis 127.0.0.1:6379 --loglevel warn ${flags}`.split(" "), folder, env);
  };
  return [
    startDaemon(join(bin, "valkey-server"), ["--bind", "127.0.0.1", "--save", "", "--dir", folder], folder),
    start("argocd-repo-server", "--address 127.0.0.1 --port 8081 --metrics-address 127.0.0.1"),
    start(
      "argocd-application-controller",
      "--repo-server 127.0.0.1:8081 --namespace argocd --self-heal-timeout-seconds 1",
    ),
  ];
}
