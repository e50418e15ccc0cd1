import { existsSync } from "node:fs";
import type { RequestOptions } from "node:https";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import type { Access, Connection } from "../shared/kubernetes/client/connection.ts";
import { uniqueBy } from "../shared/util/collections.ts";
import { InputError, messageOf } from "../shared/util/errors.ts";

export interface KubeconfigChoice {
  kubeconfig?: string;
  context?: string;
}

/** An exec plugin is asked again after this long, and answers from its cache if its token still holds. */
const ACCESS_REUSE_MS = 30_000;

export function kubeconfigConnection(choice: KubeconfigChoice): Connection {
  const config = load(choice);
  let cached: { access: Promise<Access>; at: number } | undefined;
  return {
    access() {
      if (!cached || Date.now() - cached.at > ACCESS_REUSE_MS) cached = { access: accessBy(config), at: Date.now() };
      return cached.access;
    },
    invalidate() {
      cached = undefined;
    },
  };
}

async function accessBy(config: KubeConfig): Promise<Access> {
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options);
  const cluster = config.getCurrentCluster();
  // The library's own agent opens a connection for each request, so it is kept only to cross a proxy.
  if (!cluster?.proxyUrl) delete options.agent;
  return { server: cluster?.server ?? "", options };
}

/** Merges files as kubectl does, where the first wins. The library lets the last pick the cluster. */
function load({ kubeconfig, context }: KubeconfigChoice): KubeConfig {
  const paths = kubeconfig ? [kubeconfig] : defaultPaths();
  const files = paths.filter((path) => existsSync(path)).map(loadFile);
  if (files.length === 0) {
    throw new InputError(`no kubeconfig at ${paths.join(" or ")}: set KUBECONFIG, or use --kubeconfig or --eks`);
  }

  const firsts = <T extends { name: string }>(of: (file: KubeConfig) => T[]): T[] =>
    uniqueBy(files.flatMap(of), ({ name }) => name);
  const config = new KubeConfig();
  const currentContext = context ?? files.find((file) => file.currentContext)?.currentContext ?? "";
  config.loadFromOptions({
    // The library refuses plain HTTP, as `kubectl proxy` serves it, unless this is set.
    clusters: firsts((file) => file.clusters).map((cluster) =>
      cluster.server.startsWith("http:") ? { ...cluster, skipTLSVerify: true } : cluster,
    ),
    users: firsts((file) => file.users),
    contexts: firsts((file) => file.contexts),
    currentContext,
  });
  if (!config.getCurrentCluster()) {
    const known = config.contexts.map(({ name }) => name).join(", ") || "none";
    const cause = currentContext ? `has no usable context "${currentContext}"` : "has no current context";
    throw new InputError(`the kubeconfig ${paths.join(delimiter)} ${cause}; its contexts: ${known}`);
  }
  return config;
}

function defaultPaths(): string[] {
  const listed = (process.env.KUBECONFIG ?? "").split(delimiter).filter(Boolean);
  return listed.length > 0 ? listed : [join(homedir(), ".kube", "config")];
}

function loadFile(path: string): KubeConfig {
  const config = new KubeConfig();
  try {
    config.loadFromFile(path);
  } catch (error) {
    // The lines after the first quote the file, which holds credentials.
    throw new InputError(`cannot read the kubeconfig ${path}: ${messageOf(error).split("\n")[0]}`);
  }
  return config;
}
