import { type FleetMetric, fleetDimensions } from "../../../shared/aws/fleet/settings.ts";
import type { FleetOptions } from "../options.ts";
import { type Resources, generatedId, REGION } from "../template.ts";
import { alarmMaker, ownMetric, periodSeconds, queueMetric } from "../alarms.ts";
import { fleetStackName } from "../../../shared/aws/fleet/names.ts";
import { fleetCommand } from "../../../shared/aws/fleet/command.ts";
import { advice, bare } from "../../../shared/util/message.ts";

export function fleetAlarms(options: FleetOptions): Resources {
  const { fleet } = options;
  const alarm = alarmMaker(fleetStackName(fleet), options);
  const ours = (metric: FleetMetric, EvaluationPeriods: number): object => ({
    ...ownMetric(metric, fleetDimensions(fleet)),
    Statistic: "Maximum",
    EvaluationPeriods,
  });
  const look = bare(advice`Run ${fleetCommand(fleet, "status", "--region", REGION)}.`);
  return {
    NoDispatchAlarm: alarm("no-dispatch", "No tick has ended lately. Read the log of dispatch.", {
      ...ours("Clusters", 3),
      Statistic: "SampleCount",
      ComparisonOperator: "LessThanThreshold",
      TreatMissingData: "breaching",
    }),
    DispatchProblemsAlarm: alarm(
      "dispatch-problems",
      `Clusters cannot be listed or queued, or the table cannot be written. ${look}`,
      ours("DispatchProblems", 3),
    ),
    FeatureHeldAlarm: alarm(
      "feature-held",
      `Too many clusters would lose one feature. ${look}`,
      ours("HeldFeatures", 1),
    ),
    FailingClustersAlarm: alarm(
      "failing-clusters",
      `Clusters cannot be reached, read or written. ${look}`,
      ours("FailingClusters", 3),
    ),
    StaleClustersAlarm: alarm("stale-clusters", `Clusters have had no pass lately. ${look}`, ours("StaleClusters", 2)),
    QueueAgeAlarm: alarm("queue-age", "The workers are behind. Look for slow clusters in their log.", {
      ...queueMetric("ApproximateAgeOfOldestMessage", "Queue"),
      Threshold: 3 * periodSeconds(options),
    }),
    // Lambda counts these itself, since a worker that runs out of time or memory can emit nothing.
    WorkerErrorsAlarm: alarm("worker-errors", `A worker failed, or ran out of time or memory. ${look}`, {
      Namespace: "AWS/Lambda",
      MetricName: "Errors",
      Dimensions: [{ Name: "FunctionName", Value: { Ref: generatedId("worker", "LambdaFunction") } }],
      EvaluationPeriods: 1,
    }),
    DeadLettersAlarm: alarm(
      "dead-letters",
      "A message failed on every try. Read the log of worker, then purge the queue.",
      queueMetric("ApproximateNumberOfMessagesVisible", "FailureQueue"),
    ),
  };
}
