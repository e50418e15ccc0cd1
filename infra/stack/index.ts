import type { FunctionSettings } from "../../shared/aws/lambda/function-settings.ts";
import { asObject } from "../../shared/util/json.ts";
import { access } from "./access.ts";
import { alarms } from "./alarms.ts";
import { dashboard } from "./dashboard.ts";
import { stackName } from "./names.ts";
import { parseStackOptions, type StackOptions } from "./options.ts";
import { subscription } from "./subscription.ts";
import { arnOf, type TemplateResource } from "./template.ts";

/** Holds the events of failed invocations, and an audit event may hold a Deployment's body. */
const FAILURE_QUEUE: TemplateResource = {
  Type: "AWS::SQS::Queue",
  Properties: { SqsManagedSseEnabled: true, MessageRetentionPeriod: 4 * 24 * 3600 },
};

/**
 * serverless.yml calls this. `housekeeper deploy` passes every option as `--param options=JSON`;
 * for `invoke local`, `--param cluster=NAME` or CLUSTER_NAME is enough.
 */
export function stack({ options: { param } }: { options: { param?: string[] | null } }): object {
  const valueOf = (key: string): string | undefined =>
    param?.find((pair) => pair.startsWith(`${key}=`))?.slice(key.length + 1);
  const given = {
    cluster: valueOf("cluster") ?? process.env.CLUSTER_NAME,
    ...asObject(JSON.parse(valueOf("options") ?? "{}")),
  };
  if (!given.cluster) throw new Error("name the cluster with --param cluster=NAME");
  return describeStack(parseStackOptions(given));
}

function describeStack(options: StackOptions): object {
  const { cluster, scheduleMinutes, subnet, securityGroup } = options;
  return {
    name: stackName(cluster),
    environment: environmentOf(options),
    logRetentionDays: options.logRetentionDays,
    schedule: `rate(${scheduleMinutes} ${scheduleMinutes === 1 ? "minute" : "minutes"})`,
    vpc: subnet.length > 0 ? { subnetIds: subnet, securityGroupIds: securityGroup } : undefined,
    resources: {
      Description: `Housekeeper for the EKS cluster ${cluster}`,
      Resources: {
        ...access(options),
        ...subscription(options),
        FailureQueue: FAILURE_QUEUE,
        ...alarms(options),
        ...dashboard(options),
      },
      Outputs: {
        Options: { Description: "What the next deploy starts from", Value: JSON.stringify(options) },
        FunctionsRoleArn: { Value: arnOf("FunctionsRole") },
        FailureQueueUrl: { Value: { Ref: "FailureQueue" } },
      },
    },
  };
}

/** The counterpart of `functionSettings`. */
function environmentOf({ cluster, wakeOn, topic }: FunctionSettings): Record<string, string> {
  return {
    CLUSTER_NAME: cluster,
    ...(wakeOn.length > 0 && { WAKE_ON: wakeOn.join(",") }),
    ...(topic && { TOPIC_ARN: topic }),
  };
}
