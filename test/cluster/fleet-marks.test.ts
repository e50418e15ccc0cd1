import { kuskApi, MOCKED } from "../support/builders.ts";
import { expect, it } from "vitest";
import { marksIn } from "../../shared/aws/fleet/summary.ts";
import { packageVersion } from "../../infra/catalog/index.ts";
import { useCluster } from "../support/cluster.ts";

// What a worker tells the guard of a real pass.
const cluster = useCluster({ controllers: false, audit: false });

async function lossesAfterPass() {
  let decision;
  await cluster.pass({ onDecision: (last) => (decision = last) });
  return marksIn(decision).map(({ feature, isLoss }) => [feature, isLoss]);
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
  expect(report).toMatchObject({ cluster: expect.any(String), version: packageVersion() });
  expect(new Date(report.at).toISOString()).toBe(report.at);
});
