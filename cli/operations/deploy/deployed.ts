import { CloudFormationClient, DescribeStacksCommand } from "@aws-sdk/client-cloudformation";
import { CloudWatchLogsClient, DescribeSubscriptionFiltersCommand } from "@aws-sdk/client-cloudwatch-logs";
import { DescribeAccessEntryCommand, type AccessEntry, type EKSClient } from "@aws-sdk/client-eks";
import { asObject, type JsonObject } from "../../../shared/util/json.ts";
import { locationOf } from "../../access/account.ts";
import type { AwsAccess } from "../../access/aws.ts";
import { auditLogGroup } from "../../../infra/stack/names.ts";
import { errorName, explainAwsError } from "../../../shared/aws/sdk.ts";
import { messageOf } from "../../../shared/util/errors.ts";

/** What stands in the AWS account for one cluster or fleet. Each reader gives undefined for what is confirmed absent. */

export interface DeployedStack {
  status: string;
  /** Empty until a deploy has succeeded. Not validated: a newer release may have written it. */
  options: JsonObject;
  roleArn?: string;
}

export async function deployedStack(name: string, { config }: AwsAccess): Promise<DeployedStack | undefined> {
  const cloudFormation = new CloudFormationClient(config);
  try {
    const { Stacks: [stack] = [] } = await cloudFormation.send(new DescribeStacksCommand({ StackName: name }));
    const output = (key: string): string | undefined =>
      stack?.Outputs?.find(({ OutputKey }) => OutputKey === key)?.OutputValue;
    return {
      status: stack?.StackStatus ?? "",
      options: asObject(JSON.parse(output("Options") ?? "{}")),
      roleArn: output("FunctionsRoleArn"),
    };
  } catch (error) {
    // CloudFormation has no error of its own for this.
    if (errorName(error) === "ValidationError" && messageOf(error).includes("does not exist")) return undefined;
    throw explainAwsError(error, "cloudformation:DescribeStacks");
  }
}

/** The account that the credentials belong to. A network may have no route to STS, so an ARN from it stands in. */
export async function accountOf(aws: AwsAccess, arnFromIt?: string): Promise<string> {
  const location = await locationOf(aws).catch(() => undefined);
  return location?.account ?? arnFromIt?.split(":")[4] ?? "(unknown)";
}

/** The patterns of the audit log group's subscriptions, by name. */
export async function auditSubscriptions(
  cluster: string,
  { config }: AwsAccess,
): Promise<Map<string, string> | undefined> {
  const logs = new CloudWatchLogsClient(config);
  const answer = await unlessAbsent(
    logs.send(new DescribeSubscriptionFiltersCommand({ logGroupName: auditLogGroup(cluster) })),
    "logs:DescribeSubscriptionFilters",
  );
  return (
    answer &&
    new Map(answer.subscriptionFilters?.map((filter) => [filter.filterName ?? "", filter.filterPattern ?? ""]))
  );
}

export async function accessEntry(
  eks: EKSClient,
  clusterName: string,
  principalArn: string,
): Promise<AccessEntry | undefined> {
  const request = eks.send(new DescribeAccessEntryCommand({ clusterName, principalArn }));
  return (await unlessAbsent(request, "eks:DescribeAccessEntry"))?.accessEntry;
}

export async function unlessAbsent<T>(request: Promise<T>, permission: string): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (errorName(error) === "ResourceNotFoundException") return undefined;
    throw explainAwsError(error, permission);
  }
}
