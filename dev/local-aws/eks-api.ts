import type { Cluster } from "@aws-sdk/client-eks";
import { ACCOUNT, REGION } from "./account.ts";
import { serveOnLoopback, type Answer, type LoopbackServer } from "./loopback.ts";

export interface EksApi extends LoopbackServer {
  /** What DescribeCluster answers, by the cluster's name. */
  clusters: Map<string, Cluster>;
  /** Answers, by path, that come before the clusters. */
  answers: Map<string, Answer>;
  /** The path of each request so far. */
  requests: string[];
}

export function eksError(status: number, type: string, message: string): Answer {
  return { status, headers: { "x-amzn-errortype": type }, body: { message } };
}

/** An active cluster with a public endpoint, access entries and audit logging. `ca` is PEM. */
export function activeCluster(name: string, { server, ca }: { server: string; ca: string }): Cluster {
  return {
    name,
    arn: `arn:aws:eks:${REGION}:${ACCOUNT}:cluster/${name}`,
    status: "ACTIVE",
    endpoint: server,
    certificateAuthority: { data: Buffer.from(ca).toString("base64") },
    accessConfig: { authenticationMode: "API" },
    logging: { clusterLogging: [{ types: ["audit"], enabled: true }] },
    resourcesVpcConfig: { endpointPublicAccess: true, endpointPrivateAccess: false, publicAccessCidrs: ["0.0.0.0/0"] },
  };
}

export async function startEksApi(): Promise<EksApi> {
  const clusters = new Map<string, Cluster>();
  const answers = new Map<string, Answer>();
  const requests: string[] = [];

  const server = await serveOnLoopback(({ url = "" }) => {
    const path = decodeURIComponent(url);
    requests.push(path);
    const cluster = clusters.get(path.replace("/clusters/", ""));
    const found = cluster ? { body: { cluster } } : eksError(404, "ResourceNotFoundException", `Nothing at ${path}`);
    return answers.get(path) ?? found;
  });
  return { ...server, clusters, answers, requests };
}
