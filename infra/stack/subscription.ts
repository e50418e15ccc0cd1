import { filterPattern } from "./filter-pattern.ts";
import { auditLogGroup, stackName } from "./names.ts";
import type { StackOptions } from "./options.ts";
import { arnOf, generatedId, localArn, type Resources } from "./template.ts";

/**
 * Not a `cloudwatchLog` event of Serverless, which rewrites patterns, refuses a third filter on a log group
 * and deletes filters behind CloudFormation's back.
 */
export function subscription({ cluster, wakeOn, scheduleOnly }: StackOptions): Resources {
  if (scheduleOnly) return {};
  const audit = arnOf(generatedId("audit", "LambdaFunction"));
  return {
    AuditPermission: {
      Type: "AWS::Lambda::Permission",
      Properties: {
        FunctionName: audit,
        Action: "lambda:InvokeFunction",
        Principal: "logs.amazonaws.com",
        SourceAccount: { Ref: "AWS::AccountId" },
        SourceArn: localArn("logs", `log-group:${auditLogGroup(cluster)}:*`),
      },
    },
    AuditSubscription: {
      Type: "AWS::Logs::SubscriptionFilter",
      DependsOn: "AuditPermission",
      Properties: {
        FilterName: stackName(cluster),
        LogGroupName: auditLogGroup(cluster),
        FilterPattern: filterPattern(wakeOn),
        DestinationArn: audit,
      },
    },
  };
}
