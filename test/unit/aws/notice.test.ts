import { describe, expect, it } from "vitest";
import { emptyReport } from "../../../shared/api/report.ts";
import { changeMetrics, healthMetrics } from "../../../shared/aws/lambda/metrics.ts";
import { removalNotice } from "../../../shared/aws/lambda/notice.ts";

const change = (action, fields = {}) => ({
  action,
  outcome: "done",
  reason: "Unused",
  feature: "dashboard",
  object: { group: "", kind: "Service", namespace: "kusk-system", name: "web" },
  ...fields,
});
const report = (fields) => ({ ...emptyReport(false), ...fields });

describe("the notice", () => {
  it("names what was marked, until when, and what was removed", () => {
    const changes = [change("mark", { removeAt: "2026-12-01T09:20:00Z" }), change("delete", { feature: "portal" })];
    const { subject, message } = removalNotice("prod", "eu-west-3", changes);
    expect(subject).toBe("Housekeeper marked 1 feature and removed 1 feature in prod");
    expect(message).toContain("from dashboard (Unused), to go after 2026-12-01T09:20:00Z:\n  Service kusk-system/web");
    expect(message).toContain("Removed from portal (Unused):\n  Service kusk-system/web");
  });

  it("gives a step that names the cluster and its region", () => {
    expect(removalNotice("prod", "eu-west-3", [change("mark")]).message).toContain("--eks prod --region eu-west-3`");
  });

  it.each([
    ["prod", ["delete"], "removed 1 feature in arn:aws:eks:ap-southeast-2:111122223333:cluster/prod"],
    ["prod", ["mark", "delete"], "marked 1 feature and removed 1 feature in prod"],
    [
      "payments-production-blue",
      ["mark", "sleep", "delete"],
      "marked, scaled down, removed in payments-production-blue",
    ],
    [`shop-${"x".repeat(90)}-blue`, ["sleep"], `scaled down in shop-${"x".repeat(29)}...${"x".repeat(29)}-blue`],
  ])("keeps the name %s and the events %j in its subject, and the ARN in its text", (name, actions, expected) => {
    const arn = `arn:aws:eks:ap-southeast-2:111122223333:cluster/${name}`;
    const { subject, message } = removalNotice(
      arn,
      "ap-southeast-2",
      actions.map((action) => change(action)),
    );
    expect(subject).toBe(`Housekeeper ${expected}`);
    expect(subject.length).toBeLessThan(100);
    expect(message).toContain(arn);
  });

  it("is not sent for installs, previews or failures", () => {
    const changes = [
      change("create"),
      change("delete", { outcome: "planned" }),
      change("delete", { outcome: "failed" }),
    ];
    expect(removalNotice("prod", "eu-west-3", changes)).toBeUndefined();
  });

  it("stays within SNS's limits, and keeps a name on its own line", () => {
    const feature = (index) => `${index}\nRemoved from \u001b[2J${"é".repeat(1000)}`;
    const changes = Array.from({ length: 5000 }, (_, index) => change("delete", { feature: feature(index) }));
    const { subject, message } = removalNotice("c".repeat(100), "eu-west-3", changes);
    expect(subject).toMatch(/^[ -~]{1,99}$/);
    expect(Buffer.byteLength(message)).toBeLessThan(256 * 1024);
    expect(message).not.toContain("\u001b");
    expect(message.match(/^Removed from/gm)).toHaveLength(200);
    expect(message).toContain("And 4800 more objects.");
  });
});

describe("the metrics", () => {
  it.each([
    ["a clean pass", {}, 1, 0],
    ["someone's broken definition", { problems: [{ reason: "UnreadableDefinition" }] }, 1, 0],
    ["a refused write", { problems: [{ reason: "WriteFailed" }] }, 0, 1],
    ["a pass that ran out of time", { deferred: "OutOfTime" }, 0, 0],
  ])("count %s", (_what, fields, SuccessfulPasses, FailedPasses) => {
    expect(healthMetrics(report(fields))).toMatchObject({ SuccessfulPasses, FailedPasses });
  });

  it("count as held only what waits for a person", () => {
    const reasons = [
      "Unknown",
      "TooManyRemovals",
      "GracePeriod",
      "Kept",
      "Suspended",
      "PossibleCallers",
      "RecentTraffic",
    ];
    const changes = reasons.map((reason) => change("keep", { reason, outcome: "held" }));
    expect(healthMetrics(report({ changes })).RemovalsHeld).toBe(2);
  });

  it("count only the changes that were made", () => {
    const changes = [change("create"), change("update"), change("delete"), change("delete", { outcome: "failed" })];
    expect(changeMetrics(report({ changes }))).toEqual({ ObjectsWritten: 2, ObjectsRemoved: 1 });
  });
});
