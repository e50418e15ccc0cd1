import { arnOf, type TemplateResource } from "./template.ts";
import type { StackOptions } from "./options.ts";
import { access } from "./access.ts";
import { subscription } from "./subscription.ts";
import { alarms } from "./alarms.ts";
import { dashboard } from "./dashboard.ts";
import type { FunctionSettings } from "../../shared/aws/lambda/function-settings.ts";

/** Holds the events of failed invocations, and an audit event may hold a Deployment's body. */
const FAILURE_QUEUE: TemplateResource = {
  Type: "AWS::SQS::Queue",
  Properties: { SqsManagedSseEnabled: true, MessageRetentionPeriod: 4 * 24 * 3600 },
};

export function describeStack(options: StackOptions): object {
  const { cluster, scheduleMinutes, subnet, securityGroup } = options;
  return {
    tags: Object.fromEntries(
      (options.tag ?? []).map((pair) => [pair.slice(0, pair.indexOf("=")), pair.slice(pair.indexOf("=") + 1)]),
    ),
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
