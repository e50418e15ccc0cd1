import http from "node:http";
import https from "node:https";
import { createInterface } from "node:readline";
import type { EKSClient } from "@aws-sdk/client-eks";
import { defaultProvider } from "@aws-sdk/credential-provider-node";
import { Agent, type AgentConnectOpts } from "agent-base";
import { AwsError, explainAwsError, SDK_SETTINGS } from "../../shared/aws/sdk.ts";
import { eksClient } from "../../shared/aws/eks/cluster.ts";
import { environmentProxy, proxyAgent, throughProxy } from "./proxy.ts";
import { plain } from "../output/terminal.ts";
import type { Connection } from "../../shared/kubernetes/client/connection.ts";
import { eksConnection } from "../../shared/aws/eks/connection.ts";

/** One AWS identity and region, resolved once. Every call of a command goes through it, so none can reach another account. */
export interface AwsAccess {
  region: string;
  profile?: string;
  /** For the constructor of any AWS client. */
  config: typeof SDK_SETTINGS & { region: string; profile?: string; credentials: ReturnType<typeof defaultProvider> };
  eks: EKSClient;
}

export async function awsAccess(givenRegion?: string): Promise<AwsAccess> {
  const { AWS_PROFILE, AWS_DEFAULT_PROFILE, AWS_ACCESS_KEY_ID, AWS_REGION, AWS_DEFAULT_REGION } = process.env;
  // The AWS CLI and Serverless honour the two variables with DEFAULT in their names, and this SDK does not.
  const profile = AWS_PROFILE || (AWS_ACCESS_KEY_ID ? undefined : AWS_DEFAULT_PROFILE) || undefined;
  const agent = new EnvironmentAgent();
  const requestHandler = { ...SDK_SETTINGS.requestHandler, httpAgent: agent, httpsAgent: agent };
  const chosen = givenRegion || AWS_REGION || AWS_DEFAULT_REGION || undefined;
  const region = await eksClient({ profile, region: chosen })
    .config.region()
    .catch((error: unknown) => {
      throw explainAwsError(error, "eks:DescribeCluster");
    });
  const credentials = defaultProvider({ profile, mfaCodeProvider: askForMfaCode, clientConfig: { requestHandler } });
  const config = { ...SDK_SETTINGS, requestHandler, region, profile, credentials };
  return { region, profile, config, eks: eksClient(config) };
}

/** Like Serverless, this also sends a plain HTTP endpoint through HTTPS_PROXY. */
export function awsProxy(url: URL): string | undefined {
  return environmentProxy(url, url.protocol === "https:" ? ["HTTPS_PROXY"] : ["HTTP_PROXY", "HTTPS_PROXY"]);
}

/** Chooses for each host, since NO_PROXY may exempt a VPC endpoint and not the rest of AWS. */
class EnvironmentAgent extends Agent {
  connect(request: http.ClientRequest, { secureEndpoint }: AgentConnectOpts): Promise<http.Agent> | http.Agent {
    const proxy = awsProxy(new URL(`${secureEndpoint ? "https" : "http"}://${String(request.getHeader("host"))}`));
    return proxy ? proxyAgent(proxy) : (secureEndpoint ? https : http).globalAgent;
  }
}

async function askForMfaCode(serial: string): Promise<string> {
  process.stderr.write(`\nMFA code for ${plain(serial)}: `);
  const lines = createInterface({ input: process.stdin });
  const { value } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (typeof value === "string" && value.trim()) return value.trim();
  throw new AwsError(`the AWS profile needs an MFA code for ${serial}: run this in a terminal, or pipe the code in`);
}

/** Reaches an EKS cluster as this identity. */
export function eksAccess(cluster: string, { eks }: AwsAccess): Connection {
  return throughProxy(eksConnection(cluster, eks));
}
