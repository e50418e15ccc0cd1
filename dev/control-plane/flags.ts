import { execFile } from "node:child_process";
import { dirname } from "node:path";
import { promisify } from "node:util";
import type { Files } from "./files.ts";
import { LOOPBACK, type Ports } from "./ports.ts";

const CONTROLLERS = [
  "clusterrole-aggregation",
  "deployment",
  "endpoint",
  "endpointslice",
  "garbagecollector",
  "namespace",
  "replicaset",
  "serviceaccount",
];

export const etcdUrl = (ports: Ports) => `http://${LOOPBACK}:${ports.etcd}`;

export async function etcdFlags(etcd: string, files: Files, ports: Ports): Promise<string[]> {
  const peers = `http://${LOOPBACK}:${ports.etcdPeers}`;
  return [
    `--data-dir=${files.etcdData}`,
    `--listen-client-urls=${etcdUrl(ports)}`,
    `--advertise-client-urls=${etcdUrl(ports)}`,
    `--listen-peer-urls=${peers}`,
    `--initial-advertise-peer-urls=${peers}`,
    `--initial-cluster=default=${peers}`,
    // A lone member still waits out an election before it serves.
    "--heartbeat-interval=20",
    "--election-timeout=100",
    ...(await ifKnown(etcd, "--unsafe-no-fsync")),
  ];
}

async function ifKnown(program: string, flag: string): Promise<string[]> {
  const help = await promisify(execFile)(program, ["--help"]).catch(() => undefined);
  return help && (help.stdout + help.stderr).includes(flag) ? [flag] : [];
}

export function apiServerFlags(files: Files, ports: Ports): string[] {
  return [
    `--etcd-servers=${etcdUrl(ports)}`,
    `--bind-address=${LOOPBACK}`,
    `--advertise-address=${LOOPBACK}`,
    `--secure-port=${ports.apiServer}`,
    // The default reconciler refuses to advertise a loopback address.
    "--endpoint-reconciler-type=none",
    `--cert-dir=${dirname(files.certificate)}`,
    `--token-auth-file=${files.tokens}`,
    "--authorization-mode=RBAC",
    "--service-account-issuer=https://kubernetes.default.svc",
    `--service-account-key-file=${files.serviceAccountKey}`,
    `--service-account-signing-key-file=${files.serviceAccountKey}`,
    "--service-cluster-ip-range=10.96.0.0/16",
    // Without this, a webhook or APIService that names a Service makes the server dial that Service's cluster IP.
    "--enable-aggregator-routing",
  ];
}

export function auditFlags(files: Files): string[] {
  return [
    `--audit-policy-file=${files.auditPolicy}`,
    `--audit-log-path=${files.auditLog}`,
    // In megabytes. Readers keep an offset into the log, so it must never rotate.
    "--audit-log-maxsize=100000",
  ];
}

export function controllerManagerFlags(files: Files): string[] {
  return [
    `--kubeconfig=${files.identities.controllers.kubeconfig}`,
    `--controllers=${CONTROLLERS.join(",")}`,
    "--leader-elect=false",
    "--secure-port=0",
    "--kube-api-qps=500",
    "--kube-api-burst=1000",
  ];
}
