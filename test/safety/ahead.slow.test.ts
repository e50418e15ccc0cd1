// While a slow server lists the ServiceReports, a warm pass goes on with those that it knows.
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { callerIn } from "../../dev/harness/add-ons.ts";
import { status } from "../../dev/harness/proxy.ts";
import { SourceCache } from "../../shared/reading/source-cache.ts";
import { useCluster } from "../support/cluster.ts";
import { previewsIn } from "../support/previews.ts";
import { reportOf } from "./support/scenes.ts";

const cluster = useCluster({ kusk: false, audit: false });
const { counts, asleep } = previewsIn(cluster);
const listsReports = ({ method, path }) => method === "GET" && path.endsWith("v1alpha1/servicereports");

async function quietCluster() {
  const previews = await asleep(2);
  const sourceCache = new SourceCache(0);
  for (let round = 0; round < 3; round++) await cluster.pass({ sourceCache });
  cluster.proxy.requests.length = 0;
  return { previews, pass: () => cluster.pass({ sourceCache }) };
}

/** Holds the reports back until the search has come to its last kinds, which takes a pass that has gone on without them. */
function holdReports(answer?) {
  const searched = Promise.withResolvers();
  cluster.proxy.intercept = async (request) => {
    if (request.path.endsWith("/storageclasses")) searched.resolve();
    if (!listsReports(request)) return undefined;
    await searched.promise;
    return answer;
  };
}

it("an idle pass searches meanwhile, and lists them once", async () => {
  const { pass } = await quietCluster();
  holdReports();
  expect(await pass()).toMatchObject({ changes: [], problems: [], policies: [{ asleep: 2 }] });
  expect(cluster.proxy.requests.filter(listsReports)).toHaveLength(1);
});

it("a count that has changed meanwhile is the one that a wake gives back", async () => {
  const { previews, pass } = await quietCluster();
  const { memory } = await cluster.get(reportOf(previews[0]));
  memory.sleeping[0][1].replicas = 5;
  await cluster.patch(reportOf(previews[0]), { memory });
  await cluster.apply(callerIn(previews[0]));
  holdReports();
  await pass();
  expect(await counts(previews)).toEqual([5, 0]);
});

it("a report that has gone meanwhile is written again", async () => {
  const { previews, pass } = await quietCluster();
  await cluster.remove(reportOf(previews[1]));
  holdReports();
  await pass();
  expect(await cluster.exists(reportOf(previews[1]))).toBe(true);
});

it("a list that fails in the end is a problem, as it is for a cold pass", async () => {
  const { pass } = await quietCluster();
  holdReports(status(403, "Forbidden"));
  expect((await pass()).problems).toMatchObject([{ reason: "ReadFailed", subject: { kind: "ServiceReport" } }]);
});

it("nothing is assumed once the last observation has found a change", async () => {
  const { previews, pass } = await quietCluster();
  await cluster.patch(reportOf(previews[0]), { metadata: { labels: { touched: "yes" } } });
  await pass();
  cluster.proxy.requests.length = 0;
  let hasSearched;
  cluster.proxy.intercept = async (request) => {
    if (!listsReports(request)) return;
    await sleep(500);
    hasSearched = cluster.proxy.requests.some(({ path }) => path.endsWith("/storageclasses"));
  };
  await pass();
  expect(hasSearched).toBe(false);
});
