import { METRIC_NAMESPACE, metricDimensions, type MetricName } from "../../shared/aws/lambda/metrics.ts";
import { nextStep } from "../../shared/util/shell.ts";
import { stackName } from "./names.ts";
import type { StackOptions, CommonOptions } from "./options.ts";
import { localArnText, type Resources, substituted, type TemplateResource } from "./template.ts";
import { advice, bare } from "../../shared/util/message.ts";

const HELD_FOR_SECONDS = 3600;
/** Longer than a rollout may take. */
const UNREADY_FOR_SECONDS = 900;

/** Long enough to hold a tick, so that a period without one means something. */
export function periodSeconds({ scheduleMinutes }: CommonOptions): number {
  return Math.max(scheduleMinutes, 5) * 60;
}

/** Makes the alarms of one stack. Unless `properties` say otherwise, one fires when its metric's sum reaches 1. */
export function alarmMaker(
  stack: string,
  options: CommonOptions,
): (name: string, description: string, properties: object) => TemplateResource {
  const { topic } = options;
  return (name, description, properties) => ({
    Type: "AWS::CloudWatch::Alarm",
    Properties: {
      AlarmName: `${stack}-${name}`,
      AlarmDescription: substituted(description),
      Period: periodSeconds(options),
      Statistic: "Sum",
      ComparisonOperator: "GreaterThanOrEqualToThreshold",
      Threshold: 1,
      TreatMissingData: "notBreaching",
      ...(topic && { AlarmActions: [topic], OKActions: [topic] }),
      ...properties,
    },
  });
}

export function ownMetric(name: string, dimensions: Record<string, string>): object {
  const Dimensions = Object.entries(dimensions).map(([Name, Value]) => ({ Name, Value }));
  return { Namespace: METRIC_NAMESPACE, MetricName: name, Dimensions };
}

export function queueMetric(name: string, queueId: string): object {
  const Dimensions = [{ Name: "QueueName", Value: { "Fn::GetAtt": [queueId, "QueueName"] } }];
  return { Namespace: "AWS/SQS", MetricName: name, Dimensions, Statistic: "Maximum", EvaluationPeriods: 1 };
}

export function alarms(options: StackOptions): Resources {
  const { cluster } = options;
  const period = periodSeconds(options);
  const alarm = alarmMaker(stackName(cluster), options);
  const ours = (metric: MetricName): object => ownMetric(metric, metricDimensions(cluster));
  // Whoever is paged may have another region or account as their default.
  const arn = localArnText("eks", `cluster/${cluster}`);
  const run = (command: string): string => bare(advice`Run ${nextStep("housekeeper", command, "--eks", arn)}.`);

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
    FeatureNotReadyAlarm: alarm("feature-not-ready", `A feature is needed, and is not ready. ${run("status")}`, {
      ...ours("FeaturesNotReady"),
      Statistic: "Minimum",
      EvaluationPeriods: Math.max(2, Math.ceil(UNREADY_FOR_SECONDS / period)),
    }),
    FailureQueueAlarm: alarm(
      "failure-queue",
      "An invocation failed on every try. Read the queue, then purge it.",
      queueMetric("ApproximateNumberOfMessagesVisible", "FailureQueue"),
    ),
  };
}
