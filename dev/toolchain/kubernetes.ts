import { dirname } from "node:path";
import { condaEnvironment } from "./conda.js";
import { envtestDirectory } from "./envtest.ts";
import { firstThatWorks } from "./fallbacks.js";
import { findProgram, pathDirectories } from "./programs.js";

export interface KubernetesPrograms {
  etcd: string;
  apiServer: string;
  kubectl: string;
  controllerManager: string | undefined;
}

const CONDA_PACKAGES = ["kubernetes-server=1.34", "kubernetes-client=1.34", "etcd"];

const ADVICE =
  "Install micromamba, mamba or conda and run this again, or put etcd, kube-apiserver, kubectl and " +
  "kube-controller-manager on PATH or in the directory that KUBEBUILDER_ASSETS names.";

/** Finds the programs of a control plane, downloading them if the machine has none. */
export function findKubernetes(): Promise<KubernetesPrograms> {
  const assets = process.env.KUBEBUILDER_ASSETS;
  return firstThatWorks(
    "a Kubernetes control plane",
    {
      ...(assets && { KUBEBUILDER_ASSETS: () => programsIn([assets]) }),
      PATH: () => programsIn(pathDirectories()),
      "conda-forge": async () => programsIn([await condaEnvironment("kubernetes", CONDA_PACKAGES)]),
      envtest: async () => programsIn([await envtestDirectory()]),
    },
    ADVICE,
  );
}

function programsIn(directories: string[]): KubernetesPrograms {
  const apiServer = requireProgram("kube-apiserver", directories);
  // What stands beside the API server is of its version; a kubectl earlier on PATH may be of any.
  const nearestFirst = [dirname(apiServer), ...directories];
  return {
    apiServer,
    etcd: requireProgram("etcd", nearestFirst),
    kubectl: requireProgram("kubectl", nearestFirst),
    controllerManager: findProgram("kube-controller-manager", nearestFirst),
  };
}

function requireProgram(name: string, directories: string[]): string {
  const program = findProgram(name, directories);
  if (!program) throw new Error(`${name} is not there`);
  return program;
}
