import type { EKSClient } from "@aws-sdk/client-eks";
import { describeCluster, eksClient, NoSuchClusterError } from "./cluster.ts";
import type { Access, Connection } from "../../kubernetes/client/connection.ts";
import { signEksToken } from "./token.ts";
import { AwsError, explainAwsError } from "../sdk.ts";

interface Endpoint {
  server: string;
  ca: string;
  /** What a token is signed for. */
  clusterId: string;
}

/** Reaches an EKS cluster as the caller's IAM identity. The endpoint and its CA are renewed with each token. */
export function eksConnection(clusterName: string, eks = eksClient()): Connection {
  let endpoint: Endpoint | undefined;
  let access: Promise<Access> | undefined;
  // By the wall clock, because timers stand still while a function is frozen.
  let renewAt = 0;
  let renewing = false;

  async function renew(): Promise<Access> {
    renewing = true;
    renewAt = 0;
    try {
      endpoint = await findEndpoint(eks, clusterName, endpoint);
      const token = await signEksToken(eks, endpoint.clusterId);
      renewAt = token.renewAt;
      return {
        server: endpoint.server,
        options: { ca: endpoint.ca, headers: { Authorization: `Bearer ${token.value}` } },
      };
    } catch (error) {
      throw explainAwsError(error, "sts:GetCallerIdentity");
    } finally {
      renewing = false;
    }
  }

  return {
    access() {
      if (!access || (!renewing && Date.now() >= renewAt)) access = renew();
      return access;
    },
    invalidate() {
      renewAt = 0;
    },
  };
}

async function findEndpoint(eks: EKSClient, name: string, lastKnown?: Endpoint): Promise<Endpoint> {
  try {
    const cluster = await describeCluster(eks, name);
    const ca = cluster.certificateAuthority?.data;
    // The status decides nothing: a cluster that is UPDATING keeps serving.
    if (!cluster.endpoint || !ca)
      throw new AwsError(`the EKS cluster ${name} is ${cluster.status} and has no endpoint`);
    return {
      server: cluster.endpoint,
      ca: Buffer.from(ca, "base64").toString(),
      clusterId: (cluster.outpostConfig && cluster.id) || name,
    };
  } catch (error) {
    // EKS's own API may throttle or fail while the cluster is well.
    if (lastKnown && !(error instanceof NoSuchClusterError)) return lastKnown;
    throw error;
  }
}
