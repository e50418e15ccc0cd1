import { readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { expect, it } from "vitest";
import { folderWith, run } from "../../../dev/harness/cli.ts";
import { findPrometheus } from "../../../dev/toolchain/prometheus.ts";
import { CHART } from "./pod.ts";

const RULES = join(CHART, "monitoring/alerts.yaml");
const LAST_PASS = "housekeeper_last_successful_pass_timestamp_seconds";
const FAILED_WAKES = 'housekeeper_changes_total{action="wake",outcome="failed"}';

it.for([
  ["HousekeeperNoSuccessfulPass", { [`${LAST_PASS}{pod="a"}`]: "0x30" }, "30m", true],
  ["HousekeeperNoSuccessfulPass", {}, "30m", true],
  [
    "HousekeeperNoSuccessfulPass",
    { [`${LAST_PASS}{pod="a"}`]: "0x30", [`${LAST_PASS}{pod="b"}`]: "0+60x30" },
    "30m",
    false,
  ],
  ["HousekeeperHoldHasLasted", { 'housekeeper_holds{reason="TooManyRemovals"}': "3x400" }, "370m", true],
  ["HousekeeperHoldHasLasted", { 'housekeeper_holds{reason="TooManyRemovals"}': "3x100 0x10 3x300" }, "370m", false],
  ["HousekeeperHoldHasLasted", { 'housekeeper_holds{reason="RecentTraffic"}': "3x400" }, "370m", false],
  ["HousekeeperWakeFailed", { [FAILED_WAKES]: "0x10 1x30" }, "15m", true],
  ["HousekeeperWakeFailed", { [FAILED_WAKES]: "0x10 1x30" }, "40m", false],
  ["HousekeeperFeatureNotReady", { 'housekeeper_feature_ready{feature="opa"}': "1x5 0x30" }, "25m", true],
  ["HousekeeperFeatureNotReady", { 'housekeeper_feature_ready{feature="opa"}': "0x10 1x30" }, "25m", false],
])("%s, given %j, at %s fires: %s", async ([alert, series, time, fires]) => {
  expect(load(readFileSync(RULES, "utf8")).groups[0].rules.map((rule) => rule.alert)).toContain(alert);
  const check = {
    expr: `count(ALERTS{alertname="${alert}",alertstate="firing"})`,
    eval_time: time,
    exp_samples: fires ? [{ labels: "{}", value: 1 }] : [],
  };
  const input = Object.entries(series).map(([name, values]) => ({ series: name, values }));
  const test = { rule_files: [RULES], tests: [{ interval: "1m", input_series: input, promql_expr_test: [check] }] };
  const result = await run((await findPrometheus()).promtool, [
    "test",
    "rules",
    join(folderWith({ "test.json": test }), "test.json"),
  ]);
  expect(result.status, result.stdout + result.stderr).toBe(0);
});
