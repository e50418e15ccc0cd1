import type { EKSClient } from "@aws-sdk/client-eks";
import { describeCluster, eksClient, NoSuchClusterError } from "./cluster.ts";
import type { Access, Connection } from "../../kubernetes/client/connection.ts";
import { AwsError, explainAwsError } from "../sdk.ts";
import { SignatureV4 } from "@smithy/signature-v4";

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

/** EKS honours a token for 15 minutes. The rest is for clocks that differ. */
const TOKEN_LIFE_MS = 10 * 60_000;
const CREDENTIALS_MARGIN_MS = 60_000;

interface EksToken {
  value: string;
  renewAt: number;
}

/** A bearer token for one cluster: a presigned GetCallerIdentity request. Signing needs no network. */
export async function signEksToken({ config }: EKSClient, clusterId: string): Promise<EksToken> {
  const [credentials, region] = await Promise.all([config.credentials(), config.region()]);
  // The SDK knows each partition's domain, and STS stands in the same one as EKS.
  const hostname = config.endpointProvider({ Region: region }).url.hostname.replace(/^eks\./, "sts.");
  const now = Date.now();

  const signer = new SignatureV4({ service: "sts", region, credentials, sha256: config.sha256 });
  const { query = {} } = await signer.presign(
    {
      method: "GET",
      protocol: "https:",
      hostname,
      path: "/",
      query: { Action: "GetCallerIdentity", Version: "2011-06-15" },
      headers: { host: hostname, "x-k8s-aws-id": clusterId },
    },
    { expiresIn: 60, signingDate: new Date(now + config.systemClockOffset) },
  );

  const parameters = Object.entries(query).map(([key, value]) => `${key}=${encodeURIComponent(String(value))}`);
  const url = `https://${hostname}/?${parameters.join("&")}`;
  const credentialsEnd = credentials.expiration?.getTime() ?? Infinity;
  return {
    value: `k8s-aws-v1.${Buffer.from(url).toString("base64url")}`,
    renewAt: Math.min(now + TOKEN_LIFE_MS, credentialsEnd - CREDENTIALS_MARGIN_MS),
  };
}
