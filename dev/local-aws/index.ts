import { devNull } from "node:os";
import { CLUSTER_NAME, CREDENTIALS, REGION } from "./account.ts";
import { activeCluster, startEksApi, type EksApi } from "./eks-api.ts";
import { asTheFunctions, startTokenWebhook } from "./token-webhook.ts";

export { auditEvent } from "./audit-event.ts";

export interface LocalAws {
  /** Give these to the control plane, which then accepts EKS tokens. */
  apiServerFlags: string[];
  /** Makes DescribeCluster answer with this API server. `ca` is PEM. */
  serveCluster(apiServer: { server: string; ca: string }): void;
  /** The environment of a function, or of `housekeeper --eks`. */
  env: Record<string, string>;
  eks: EksApi;
  stop(): Promise<void>;
}

/** The part of AWS that stands between a function and an API server, on loopback. */
export async function startLocalAws(): Promise<LocalAws> {
  const [eks, webhook] = await Promise.all([startEksApi(), startTokenWebhook(asTheFunctions)]);
  return {
    apiServerFlags: webhook.apiServerFlags,
    serveCluster(apiServer) {
      eks.clusters.set(CLUSTER_NAME, activeCluster(CLUSTER_NAME, apiServer));
    },
    env: { CLUSTER_NAME, ...awsEnvironment(eks.url) },
    eks,
    async stop() {
      await Promise.all([eks.stop(), webhook.stop()]);
    },
  };
}

/** Sends every AWS call to `endpoint`, and shuts out the profiles and keys of whoever runs it. */
export function awsEnvironment(endpoint: string): Record<string, string> {
  return {
    AWS_REGION: REGION,
    AWS_ACCESS_KEY_ID: CREDENTIALS.accessKeyId,
    AWS_SECRET_ACCESS_KEY: CREDENTIALS.secretAccessKey,
    AWS_SESSION_TOKEN: CREDENTIALS.sessionToken,
    AWS_ENDPOINT_URL: endpoint,
    AWS_ENDPOINT_URL_EKS: endpoint,
    AWS_IGNORE_CONFIGURED_ENDPOINT_URLS: "false",
    AWS_PROFILE: "",
    AWS_CONFIG_FILE: devNull,
    AWS_SHARED_CREDENTIALS_FILE: devNull,
    AWS_EC2_METADATA_DISABLED: "true",
  };
}
