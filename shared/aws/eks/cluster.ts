import { DescribeClusterCommand, EKSClient, type Cluster } from "@aws-sdk/client-eks";
import { AwsError, errorName, explainAwsError, SDK_SETTINGS } from "../sdk.ts";

export class NoSuchClusterError extends AwsError {}

/** Credentials come from the SDK's default chain, and so does the region unless one is given. */
export function eksClient(region?: string): EKSClient {
  return new EKSClient({ ...SDK_SETTINGS, region });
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
