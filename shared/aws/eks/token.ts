import type { EKSClient } from "@aws-sdk/client-eks";
import { SignatureV4 } from "@smithy/signature-v4";

/** EKS honours a token for 15 minutes. The rest is for clocks that differ. */
const TOKEN_LIFE_MS = 10 * 60_000;
const CREDENTIALS_MARGIN_MS = 60_000;

export interface EksToken {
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
