import { deployment, feature, featureOf, kuskApi, MOCKED } from "../../dev/harness/builders.ts";
import { expect, it } from "vitest";
import { marksIn, summaryOf } from "../../shared/aws/fleet/summary.ts";
import { useCluster } from "../support/cluster.ts";
import { PAST_GRACE, scenesIn, SETTINGS } from "../safety/support/scenes.ts";
import { VERSION } from "../../shared/api/version.ts";
import { nextResult } from "../../shared/aws/fleet/serve.ts";

// What a worker tells the guard of a real pass.
const cluster = useCluster({ audit: false });

async function lossesAfterPass() {
  const { decision } = await cluster.runPass();
  return marksIn(decision).map((marks) => [marks.feature, marks.isLoss]);
}

it("a per-definition feature is a loss only when all its instances would go", async () => {
  const [one, other] = ["one", "other"].map((name) => kuskApi(cluster.ns, name, MOCKED));
  await cluster.install({ catalogs: ["mocking"] });
  await cluster.apply(one, other);
  expect(await lossesAfterPass()).toEqual([]);
  await cluster.remove(one);
  expect(await lossesAfterPass()).toEqual([["mocking", false]]);
  await cluster.remove(other);
  expect(await lossesAfterPass()).toEqual([["mocking", true]]);
});

it("a report says which cluster, which release and when", async () => {
  await cluster.install();
  const report = await cluster.json("status");
  expect(report).toMatchObject({ cluster: expect.any(String), version: VERSION });
  expect(new Date(report.at).toISOString()).toBe(report.at);
});

/** The features that the cluster's row counts as lost, after a pass that marks and a permitted one that removes. */
async function lostAfterRemoval(name) {
  let row = { permits: [] };
  for (const tick of [1, 2, 3]) {
    const { report, decision } = await cluster.runPass({
      permits: { read: async () => row.permits },
    });
    const now = cluster.functions.now();
    const result = nextResult(row, { summary: summaryOf(report, decision, now), marks: marksIn(decision) }, tick);
    row = { result, permits: [{ feature: name, mark: new Date(now).toISOString(), expires: Infinity }] };
    cluster.advance(PAST_GRACE);
  }
  return row.result.losses.map((loss) => loss.feature);
}

it("a removal counts as a loss although one of its objects is kept", async () => {
  const { running, withdraw, serviceOf } = scenesIn(cluster);
  await running([featureOf("a", [serviceOf("a"), serviceOf("kept")])]);
  await cluster.patch(serviceOf("kept"), { metadata: { labels: { "housekeeper.dev/keep": "true" } } });
  await withdraw("a");
  expect(await lostAfterRemoval("a")).toEqual(["a"]);
});

it("a needed feature that drops its only workload is a loss", async () => {
  const { running, serviceOf } = scenesIn(cluster);
  await running([featureOf("a", [serviceOf("a"), deployment(cluster.ns, "a")])]);
  await cluster.patch(feature("a"), { spec: { resources: [serviceOf("a")] } });
  expect(await lostAfterRemoval("a")).toEqual(["a"]);
});

it("new settings keep the guard, unless they switch it off themselves", async () => {
  const text = async () => (await cluster.get(SETTINGS)).data["settings.yaml"];
  await cluster.install({ settings: { removalsNeedPermit: true } });
  await cluster.install({ settings: "maxRemovals: 3 # ours\n" });
  expect(await text()).toBe("maxRemovals: 3 # ours\nremovalsNeedPermit: true\n");
  await cluster.install({ settings: { removalsNeedPermit: false } });
  expect(await text()).toBe("removalsNeedPermit: false\n");
});
