import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { findKubernetes, type KubernetesPrograms } from "../toolchain/kubernetes.ts";
import { startDaemon, type Daemon } from "./daemon.ts";
import { prepareFiles, type Identity } from "./files.ts";
import { apiServerFlags, auditFlags, controllerManagerFlags, etcdFlags, etcdUrl } from "./flags.ts";
import { writeKubeconfig } from "./kubeconfig.ts";
import { freePorts, isPortClash, LOOPBACK } from "./ports.ts";
import { answersOk, waitUntilReady } from "./readiness.ts";
import { createScratch } from "./scratch.ts";

export { type Identity, writeKubeconfig };

export interface ControlPlaneOptions {
  /** Write the audit log. True by default. */
  audit?: boolean;
  apiServerFlags?: string[];
}

export interface ControlPlane {
  server: string;
  /** PEM text. */
  ca: string;
  /** The URL of the etcd behind the API server. */
  etcd: string;
  /** Holds the logs and kubeconfigs, and is removed by `stop`. */
  directory: string;
  auditLog: string;
  kubectl: string;
  admin: Identity;
  /** Who the Lambda functions are on EKS. It has no rights until `install` grants them. */
  functions: Identity;
  /** Kills the API server, runs `meanwhile`, and starts it again on the same port and data. */
  restartApiServer: (meanwhile?: () => Promise<unknown>) => Promise<void>;
  /** Runs kube-controller-manager, and returns a way to stop it early. Undefined if there is no such program. */
  startControllers: () => Promise<(() => Promise<void>) | undefined>;
  stop: () => Promise<void>;
}

const ATTEMPTS = 4;

/** Starts a throwaway Kubernetes control plane on loopback. It has no nodes, and at first no controllers. */
export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  const programs = await findKubernetes();
  for (let attempt = 1; ; attempt++) {
    try {
      return await start(programs, options);
    } catch (error) {
      if (attempt === ATTEMPTS || !isPortClash(error)) throw error;
    }
  }
}

async function start(programs: KubernetesPrograms, options: ControlPlaneOptions): Promise<ControlPlane> {
  const { directory, remove } = await createScratch();
  const daemons: Daemon[] = [];
  const launch = (program: string, flags: string[], isReady: () => Promise<boolean>) => {
    const daemon = startDaemon(program, flags, directory);
    daemons.push(daemon);
    return waitUntilReady(daemon, daemons, isReady);
  };
  const end = async (program: string): Promise<void> => {
    const index = daemons.findIndex(({ name }) => name === basename(program));
    if (index >= 0) await daemons.splice(index, 1)[0]?.stop();
  };
  const stop = async () => {
    await Promise.all(daemons.map((daemon) => daemon.stop()));
    await remove();
  };

  try {
    const files = prepareFiles(directory);
    const { admin, functions } = files.identities;
    const ports = await freePorts();
    const server = `https://${LOOPBACK}:${ports.apiServer}`;
    const readCa = () => readFile(files.certificate, "utf8").catch(() => "");
    const serves = async (path: string) =>
      answersOk(server + path, { ca: await readCa(), headers: { authorization: `Bearer ${admin.token}` } });

    await launch(programs.etcd, await etcdFlags(programs.etcd, files, ports), () =>
      answersOk(`${etcdUrl(ports)}/health`),
    );

    const audit = options.audit === false ? [] : auditFlags(files);
    const launchApiServer = (): Promise<void> =>
      launch(
        programs.apiServer,
        [...apiServerFlags(files, ports), ...audit, ...(options.apiServerFlags ?? [])],
        async () => (await serves("/readyz")) && serves("/api/v1/namespaces/default"),
      );
    await launchApiServer();
    const ca = await readCa();
    for (const { kubeconfig, token } of Object.values(files.identities))
      writeKubeconfig(kubeconfig, { server, ca, token });

    return {
      server,
      ca,
      etcd: etcdUrl(ports),
      directory,
      auditLog: files.auditLog,
      kubectl: programs.kubectl,
      admin,
      functions,
      async restartApiServer(meanwhile) {
        await end(programs.apiServer);
        await meanwhile?.();
        await launchApiServer();
      },
      async startControllers() {
        const { controllerManager } = programs;
        if (!controllerManager) return undefined;
        const madeByAController = "/api/v1/namespaces/default/serviceaccounts/default";
        await launch(controllerManager, controllerManagerFlags(files), () => serves(madeByAController));
        return () => end(controllerManager);
      },
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
