// The names in releases 0.1.0 to 0.3.0 that a manual showed, or that a stack stores. Add to these lists, and never take away.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { WatchMetrics } from "../../../cli/operations/watch/metrics.ts";
import { PACKAGE_ROOT } from "../../../infra/build/package-root.js";
import { stackName } from "../../../infra/stack/names.ts";
import { FLEET_TAG, fleetStackName, memberRoleName } from "../../../shared/aws/fleet/names.ts";
import { fleetDimensions } from "../../../shared/aws/fleet/settings.ts";
import { parseAnyOptions, parseStackOptions } from "../../../infra/stack/options.ts";
import * as vocabulary from "../../../shared/api/report.ts";
import {
  changeMetrics,
  healthMetrics,
  METRIC_NAMESPACE,
  metricDimensions,
} from "../../../shared/aws/lambda/metrics.ts";
import { logger, logReport } from "../../../shared/aws/lambda/telemetry.ts";

const words = (text) => text.split(/\s+/);

describe("the report", () => {
  it.each(
    Object.entries({
      DEMANDS: "Needed Unused Unknown",
      ACTIONS: "create update delete mark unmark keep skip adopt release restore sleep wake",
      OUTCOMES: "planned done failed pending held deferred",
      CHANGE_REASONS: `Needed Changed Drifted ChangedHands ReplicasClamped Unused Disabled Dropped Deleted Orphaned
        GracePeriod Unknown Suspended NotOurs Kept Protected DependentsRemain ReplacementMissing TooManyRemovals
        Blocked Terminating Requested ConfigurationChanged SlowRead PutBack AwaitingPermit
        PossibleCallers RecentTraffic TrafficUnknown ScaledByKeda`,
      PROBLEM_REASONS: `UnreadableDefinition UnreadableFile ReadFailed ClusterUnreachable NotInstalled InvalidSettings
        InvalidRecord InvalidFeature DependencyCycle MissingDependency ClaimedTwice CannotCreate WrongNamespace
        UnmatchedOverride AutoscalerClash TooManyInstances TooManyRemovals WriteFailed LeaseUnavailable Refused NotReady
        ScaledToZero WorkloadMissing InvalidPolicy`,
      WARNING_REASONS: `NoSuchFeature NeverAskedFor Blocked ExcludedSource RbacNotInstalled FlagsMissing SkippedFile
        EventNotRecorded StillNamed ConfigurationChanged NoLongerNeeded NoNamespace PutBack WorkloadMissing Hook
        MayBeInUse ClaimedTwice ScaledToZero PoliciesUnread RecordFull`,
    }),
  )("has every released value of %s", (name, released) => {
    expect({ ...vocabulary }[name]).toEqual(expect.arrayContaining(words(released)));
  });
});

describe("the functions", () => {
  it("log a pass with the messages and fields that the manuals list", () => {
    const lines = [];
    for (const level of ["info", "warn", "error"]) {
      const spy = vi.spyOn(logger, level).mockImplementation((...line) => void lines.push([level, ...line]));
      onTestFinished(() => spy.mockRestore());
    }
    const object = { group: "", kind: "Service", namespace: "shop", name: "a" };
    const notice = { subject: object, reason: "Blocked", message: "why", feature: "a" };
    const change = { action: "mark", outcome: "done", reason: "Unused", feature: "a", removeAt: "soon" };
    logReport({
      ...vocabulary.emptyReport(false, [notice]),
      changes: [{ ...change, object, message: "why" }],
      warnings: [notice],
      deferred: "OutOfTime",
    });
    const fields = { reason: "Blocked", subject: "Service shop/a", feature: "a", detail: "why" };
    expect(lines).toMatchObject([
      ["info", "Change", { ...change, object: "Service shop/a", detail: "why" }],
      ["error", "Problem", fields],
      ["warn", "Warning", fields],
      ["info", "Pass ended", { dryRun: false, deferred: "OutOfTime", changes: 1, problems: 1, warnings: 1 }],
    ]);
  });

  it("emit the released metrics", () => {
    const report = vocabulary.emptyReport(false);
    const released = "SuccessfulPasses FailedPasses Problems RemovalsHeld FeaturesNeeded ObjectsWritten ObjectsRemoved";
    expect([METRIC_NAMESPACE, metricDimensions("prod")]).toEqual([
      "Housekeeper",
      { service: "housekeeper", cluster: "prod" },
    ]);
    expect(Object.keys({ ...changeMetrics(report), ...healthMetrics(report) })).toEqual(
      expect.arrayContaining(words(released)),
    );
  });
});

describe("the watcher", () => {
  it("has the released metrics, with their labels", () => {
    const metrics = new WatchMetrics().registry.getMetricsAsArray();
    expect(Object.fromEntries(metrics.map(({ name, labelNames }) => [name, labelNames]))).toMatchObject({
      housekeeper_passes_total: ["result"],
      housekeeper_pass_duration_seconds: [],
      housekeeper_last_successful_pass_timestamp_seconds: [],
      housekeeper_changes_total: ["action", "outcome"],
      housekeeper_workload_asleep: ["namespace", "kind", "name"],
      housekeeper_holds: ["reason"],
      housekeeper_estimated_monthly_saving_dollars: [],
      housekeeper_build_info: ["version"],
    });
  });
});

describe("a deployed stack", () => {
  it("keeps its name, and its stored Options open whole", () => {
    const options = {
      cluster: "prod",
      scheduleMinutes: 10,
      scheduleOnly: true,
      wakeOn: ["helmreleases"],
      subnet: ["subnet-0a"],
      securityGroup: ["sg-0b"],
      topic: "arn:aws:sns:eu-west-1:111122223333:alerts",
      logRetentionDays: 7,
    };
    expect(parseStackOptions(options)).toMatchObject(options);
    expect(["prod", "a_b"].map(stackName)).toEqual(["housekeeper-prod", "housekeeper-a-b-3ebec71b"]);
  });

  it("opens the Options that release 0.2.0 added", () => {
    const common = { tag: ["team=platform"], permissionsBoundary: "arn:aws:iam::111122223333:policy/boundary" };
    const one = { ...common, cluster: "prod", watch: true };
    const fleet = { ...common, fleet: "main", account: ["444455556666"], clusterRegion: ["eu-west-1"] };
    expect([one, fleet].map(parseAnyOptions)).toMatchObject([one, fleet]);
  });

  it("opens the Options that release 0.3.0 added", () => {
    const common = {
      prometheus: "https://metrics.example.test",
      prometheusTenant: "platform",
      prometheusTokenSecret: "arn:aws:secretsmanager:eu-west-1:111122223333:secret:metrics",
    };
    const one = { ...common, cluster: "prod", prometheusLabel: ["cluster=prod"] };
    const fleet = { ...common, fleet: "main", prometheusLabel: ["cluster={cluster}"] };
    expect([one, fleet].map(parseAnyOptions)).toMatchObject([one, fleet]);
  });

  it("keeps a fleet's names", () => {
    expect([FLEET_TAG, fleetStackName("main"), memberRoleName("main"), fleetDimensions("main")]).toEqual([
      "housekeeper.dev/fleet",
      "housekeeperfleet-main",
      "housekeeperfleet-main-member",
      { service: "housekeeper", fleet: "main" },
    ]);
  });
});

describe("the package", () => {
  const { bin, files } = JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8"));

  it("has the released commands", () => {
    expect(bin).toEqual({ housekeeper: "dist/cli/housekeeper.js", "kubectl-housekeeper": "dist/cli/housekeeper.js" });
  });

  it("ships every path that a manual showed", () => {
    const released = words(`dist/cli/housekeeper.js serverless.yml events/audit.json events/cleanup.json
      events/tick.json events/worker.json schemas/featureservice.json schemas/flagservice.json schemas/settings.json
      schemas/sleeppolicy.json infra/catalog/images.yaml infra/chart/Chart.yaml infra/chart/values.yaml`);
    const isShipped = (path) => existsSync(join(PACKAGE_ROOT, path)) && files.some((entry) => path.startsWith(entry));
    expect(released.filter((path) => !isShipped(path))).toEqual([]);
  });
});
