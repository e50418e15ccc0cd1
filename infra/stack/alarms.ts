import { METRIC_NAMESPACE, metricDimensions, type MetricName } from "../../shared/aws/lambda/metrics.ts";
import { stackName } from "./names.ts";
import type { StackOptions } from "./options.ts";
import type { Resources, TemplateResource } from "./template.ts";

const HELD_FOR_SECONDS = 3600;

/** Long enough to hold a tick, so that a period without one means something. */
export function periodSeconds({ scheduleMinutes }: StackOptions): number {
  return Math.max(scheduleMinutes, 5) * 60;
}

export function alarms(options: StackOptions): Resources {
  const { cluster, topic } = options;
  const period = periodSeconds(options);

  const alarm = (name: string, description: string, properties: object): TemplateResource => ({
    Type: "AWS::CloudWatch::Alarm",
    Properties: {
      AlarmName: `${stackName(cluster)}-${name}`,
      AlarmDescription: description,
      Period: period,
      Statistic: "Sum",
      ComparisonOperator: "GreaterThanOrEqualToThreshold",
      Threshold: 1,
      TreatMissingData: "notBreaching",
      ...(topic && { AlarmActions: [topic], OKActions: [topic] }),
      ...properties,
    },
  });
  const ours = (metric: MetricName): object => ({
    Namespace: METRIC_NAMESPACE,
    MetricName: metric,
    Dimensions: Object.entries(metricDimensions(cluster)).map(([Name, Value]) => ({ Name, Value })),
  });
  const run = (command: string): string => `Run \`housekeeper ${command} --eks ${cluster}\`.`;

  return {
    NoSuccessfulPassAlarm: alarm("no-successful-pass", `No pass has succeeded lately. ${run("doctor")}`, {
      ...ours("SuccessfulPasses"),
      ComparisonOperator: "LessThanThreshold",
      EvaluationPeriods: 4,
      TreatMissingData: "breaching",
    }),
    FailedPassesAlarm: alarm("failed-passes", `Passes cannot read or write the cluster. ${run("doctor")}`, {
      ...ours("FailedPasses"),
      EvaluationPeriods: 3,
      DatapointsToAlarm: 2,
    }),
    RemovalHeldAlarm: alarm("removal-held", `Demand is unknown, or too much is due at once. ${run("plan")}`, {
      ...ours("RemovalsHeld"),
      Statistic: "Maximum",
      EvaluationPeriods: Math.max(2, Math.ceil(HELD_FOR_SECONDS / period)),
    }),
    FailureQueueAlarm: alarm("failure-queue", "An invocation failed on every try. Read the queue, then purge it.", {
      Namespace: "AWS/SQS",
      MetricName: "ApproximateNumberOfMessagesVisible",
      Dimensions: [{ Name: "QueueName", Value: { "Fn::GetAtt": ["FailureQueue", "QueueName"] } }],
      Statistic: "Maximum",
      EvaluationPeriods: 1,
    }),
  };
}
