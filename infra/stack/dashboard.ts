import { METRIC_NAMESPACE, metricDimensions, type MetricName } from "../../shared/aws/lambda/metrics.ts";
import { alarms, periodSeconds } from "./alarms.ts";
import { stackName, functionNames } from "./names.ts";
import type { StackOptions } from "./options.ts";
import { localArnText, REGION, type Resources } from "./template.ts";

const FULL_WIDTH = 24;

export function dashboard(options: StackOptions): Resources {
  const stack = stackName(options.cluster);
  const dimensions = Object.entries(metricDimensions(options.cluster)).flat();

  const ours = (...names: MetricName[]): string[][] => names.map((name) => [METRIC_NAMESPACE, name, ...dimensions]);
  const lambda = (metric: string): string[][] =>
    functionNames(options).map((name) => ["AWS/Lambda", metric, "FunctionName", `${stack}-${name}`]);
  const graph = (title: string, stat: "Sum" | "Maximum", metrics: string[][]): object => ({
    type: "metric",
    width: FULL_WIDTH / 3,
    height: 6,
    properties: { title, region: REGION, stat, period: periodSeconds(options), metrics },
  });
  const sources = functionNames(options)
    .map((name) => `SOURCE '/aws/lambda/${stack}-${name}'`)
    .join(" | ");
  const table = (title: string, query: string): object => ({
    type: "log",
    width: FULL_WIDTH,
    height: 6,
    properties: {
      title,
      region: REGION,
      view: "table",
      query: `${sources} | ${query} | sort @timestamp desc | limit 50`,
    },
  });

  const alarmArns = Object.values(alarms(options)).map(({ Properties }) =>
    localArnText("cloudwatch", `alarm:${String(Properties.AlarmName)}`),
  );

  const widgets = [
    {
      type: "alarm",
      width: FULL_WIDTH,
      height: 2,
      properties: { title: "Alarms", alarms: alarmArns },
    },
    graph("Passes", "Sum", ours("SuccessfulPasses", "FailedPasses")),
    graph("Changes", "Sum", ours("ObjectsWritten", "ObjectsRemoved")),
    graph("State", "Maximum", ours("FeaturesNeeded", "FeaturesNotReady", "RemovalsHeld", "Problems")),
    graph("Invocations", "Sum", lambda("Invocations")),
    graph("Longest invocation", "Maximum", lambda("Duration")),
    graph("Failed invocations", "Sum", lambda("Errors")),
    table("Changes", "filter message = 'Change' | fields @timestamp, action, outcome, feature, object, reason"),
    table("Problems", "filter level = 'ERROR' | fields @timestamp, reason, subject, detail"),
  ];

  return {
    Dashboard: {
      Type: "AWS::CloudWatch::Dashboard",
      Properties: {
        // Dashboards are global, and a cluster's name is unique only in its region.
        DashboardName: { "Fn::Sub": `${stack}-${REGION}` },
        DashboardBody: { "Fn::Sub": JSON.stringify({ widgets }) },
      },
    },
  };
}
