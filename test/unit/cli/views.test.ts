// What the views say, where a count or a time could mislead.
import { describe, expect, it } from "vitest";
import { qualifiedFeatureName } from "../../../cli/operations/scan/advice.ts";
import { asHtml } from "../../../cli/output/formats/html.ts";
import { asText } from "../../../cli/output/formats/text.ts";
import { coloursFor } from "../../../cli/output/terminal.ts";
import { fleetView } from "../../../cli/output/views/fleet.ts";
import { scanView } from "../../../cli/output/views/scan.ts";
import { statusView } from "../../../cli/output/views/status.ts";
import { definitionMap, featureOf } from "../../../dev/harness/builders.ts";
import { MemoryCluster } from "../../support/memory-cluster.ts";
import { fleetOverview, NOW, scanResult, statusReport } from "../../support/results.ts";
import { settingsOf } from "../../support/snapshots.ts";

const textOf = (view) => asText(view.blocks, { colours: coloursFor({}, {}), width: 120 });

describe("scan", () => {
  const { candidates, ...rest } = scanResult();
  const copies = Array.from({ length: 1000 }, (_, index) =>
    candidates.map((one) => ({ ...one, service: { ...one.service, namespace: `pr-${index}` } })),
  );
  const previews = { ...rest, candidates: copies.flat() };

  it("of 1,000 previews fits one screen, unless all are asked for", () => {
    const text = textOf(scanView(previews));
    expect(text.split("\n").length).toBeLessThan(24);
    expect(text).toMatch(
      /^Sleep would save.*pr-0\/old and 999 like it.*1000 idle, 1000 used.*housekeeper new pr-0-old /s,
    );
    expect(textOf(scanView(previews, { all: true }))).toContain("pr-999/old");
  });

  it("gives no total after a failed read", () => {
    const problems = [
      { subject: { group: "", kind: "ConfigMap", name: "" }, reason: "ReadFailed", message: "refused" },
    ];
    expect(textOf(scanView({ ...previews, problems }))).toMatch(/^There are no totals/);
  });

  it("names no two add-ons' features alike", () => {
    const long = "a".repeat(63);
    const services = [
      ["a", "cache"],
      ["b", "cache"],
      ["a-b", "c"],
      ["a", "b-c"],
      [long, "x"],
      [long, "y"],
    ];
    const names = services.map(([namespace, name]) => qualifiedFeatureName({ namespace, name }));
    expect([new Set(names).size, Math.max(...names.map(({ length }) => length))]).toEqual([6, 63]);
  });
});

describe("status", () => {
  it("counts askers, and not one asker's operations", async () => {
    const paths = (count) =>
      Object.fromEntries(Array.from({ length: count }, (_, index) => [`/${index}`, { get: { "x-a": true } }]));
    const askers = [26, 1, 1, 1, 1].map((count, index) =>
      definitionMap("shop", `api-${index}`, JSON.stringify({ openapi: "3.0.3", paths: paths(count) })),
    );
    const cluster = new MemoryCluster([settingsOf({}), featureOf("a", []), ...askers]);
    await cluster.pass();
    const view = statusView(cluster.report, NOW);
    expect(textOf(view)).toContain("ConfigMap shop/api-0 +4");
    expect(view.blocks.find(({ kind }) => kind === "picture").asked).toMatchObject([
      { askers: { length: 5 }, unlisted: 0 },
    ]);
  });

  it("lists a hold once for all that it holds", () => {
    const report = statusReport();
    const thenHeld = { reason: "TooManyRemovals", message: "45 fell idle together" };
    const changes = Array.from({ length: 45 }, (_, index) => ({
      ...report.changes[0],
      feature: `cache-${index}`,
      thenHeld,
    }));
    expect(asHtml(statusView({ ...report, changes }, NOW)).match(/fell idle together/g)).toHaveLength(1);
  });
});

describe("a fleet", () => {
  const overview = fleetOverview(4);
  const approved = [{ ...overview.removals[0], isHeld: false, losing: [], approved: overview.removals[0].losing }];

  it("counts a held cluster as in need of a person, and not as healthy", () => {
    expect(textOf(fleetView(overview, NOW))).toContain("0 of 4 clusters healthy, and 4 in need of a person");
  });

  it("shows an approved removal with its time, and no time while removals are paused", () => {
    expect(textOf(fleetView({ ...overview, removals: approved }, NOW))).toMatch(
      /deleted in 10m.*4 clusters, 4 approved +3 +the first in 10m/s,
    );
    expect(textOf(fleetView({ ...overview, removals: approved, mode: "no-removals" }, NOW))).not.toContain("in 10m");
  });
});
