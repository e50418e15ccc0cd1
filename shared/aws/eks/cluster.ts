import { DescribeClusterCommand, EKSClient, type Cluster, type EKSClientConfig } from "@aws-sdk/client-eks";
import { AwsError, errorName, explainAwsError, SDK_SETTINGS } from "../sdk.ts";

export class NoSuchClusterError extends AwsError {}

/** Credentials and region come from the SDK's default chain, unless they are given. */
export function eksClient(config: EKSClientConfig = {}): EKSClient {
  return new EKSClient({ ...SDK_SETTINGS, ...config });
}

export async function describeCluster(eks: EKSClient, name: string): Promise<Cluster> {
  try {
    const { cluster } = await eks.send(new DescribeClusterCommand({ name }));
    return cluster ?? {};
  } catch (error) {
    if (errorName(error) !== "ResourceNotFoundException") throw explainAwsError(error, "eks:DescribeCluster");
    const region = await eks.config.region();
    throw new NoSuchClusterError(
      `there is no EKS cluster named ${name} in ${region}: check the name, the region and the AWS account`,
    );
  }
}
