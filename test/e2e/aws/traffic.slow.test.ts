// The packaged functions ask a real Prometheus, at the address that `deploy` gave them. It holds several clusters.
// Its token is in Secrets Manager, and is rotated while they run.
import { describe, expect, it, onTestFinished } from "vitest";
import { redis, served, sleepPolicy } from "../../../dev/harness/add-ons.ts";
import { startLambda } from "../../../dev/harness/aws/lambda.ts";
import { namespaceOf } from "../../../dev/harness/builders.ts";
import { folderWith } from "../../../dev/harness/cli.ts";
import { HUB } from "../../../dev/harness/fleet/accounts.ts";
import { LocalFleet } from "../../../dev/harness/fleet/local-fleet.ts";
import { CLUSTER_NAME } from "../../../dev/local-aws/account.ts";
import { redisHistory } from "../../../dev/local-prometheus/history.ts";
import { sampleEvent, useEks } from "../../support/aws/eks.ts";
import { asIfRemote, guardedStore, TOKEN_ARN } from "../../support/guarded-store.ts";
import { HOUR, usePrometheus } from "../../support/traffic.ts";

const NS = "preview";
const ADD_ONS = ["first", "second", "unscraped"].map((name) => redis(NS, name));
const POLICY = sleepPolicy("previews", "preview", { gracePeriod: "0s", traffic: { quietFor: "6h" } });
/** By cluster, the add-on that was used. Its namesake in another cluster is quiet. */
const USED = { [CLUSTER_NAME]: "first", east: "first", west: "second" };

const prometheus = usePrometheus(() => {
  const now = Math.floor(Date.now() / 1000);
  return Object.entries(USED).flatMap(([cluster, used]) =>
    ["first", "second"].flatMap((name) =>
      redisHistory({
        labels: { cluster, namespace: NS, pod: `${name}-0` },
        from: now - 8 * HOUR,
        to: now + HOUR,
        uses: name === used ? [now - HOUR] : [],
      }),
    ),
  );
});

const flags = ({ url }) => [
  ...`--prometheus ${asIfRemote(url)} --prometheus-allow-http`.split(" "),
  ...`--prometheus-label cluster={cluster} --prometheus-token-secret ${TOKEN_ARN}`.split(" "),
];
const tokensSentTo = ({ sent }) => [...new Set(sent)];
const addPreview = async (cluster) => {
  await cluster.apply(namespaceOf(NS, { env: "preview" }));
  await cluster.apply(...ADD_ONS.flatMap((addOn) => served(addOn)));
};
const countsIn = (cluster) => Promise.all(ADD_ONS.map(async (addOn) => (await cluster.get(addOn)).spec.replicas));

describe("one cluster's tick", () => {
  const eks = useEks();

  it("puts to sleep only what was quiet, and says why the others stay", async () => {
    const store = await guardedStore(prometheus, { rotateAfter: 3 });
    const stack = await eks.installed.packageStack("--cluster", CLUSTER_NAME, ...flags(store));
    const tick = await startLambda(stack, "tick", { ...eks.aws.env, ...store.env });
    onTestFinished(tick.stop);
    await addPreview(eks);
    await eks.install({ features: [POLICY] });
    await tick.invoke(await sampleEvent("tick"));
    expect(await countsIn(eks)).toEqual([1, 0, 1]);
    expect((await eks.get(POLICY)).status.holds).toMatchObject([
      { reason: "RecentTraffic", examples: [`${NS}/first`] },
      { reason: "TrafficUnknown", examples: [`${NS}/unscraped`] },
    ]);
    expect(tokensSentTo(store)).toEqual(["first-t0ken", "second-t0ken"]);
    expect(tick.output()).not.toContain("t0ken");
  });
});

it("a fleet's worker judges each cluster by its own traffic", async () => {
  const fleet = new LocalFleet();
  onTestFinished(() => fleet.stop());
  const store = await guardedStore(prometheus, { rotateAfter: 3 });
  await fleet.start(...flags(store));
  fleet.worker = await fleet.startFunction("worker", store.env);
  const clusters = [await fleet.addCluster(HUB, "east"), await fleet.addCluster(HUB, "west")];
  await Promise.all(clusters.map(addPreview));
  const files = folderWith({ "previews.yaml": POLICY });
  expect(await fleet.cli(`fleet enrol -f ${files} east west`)).toMatchObject({ status: 0 });
  await Promise.all(clusters.map((cluster) => cluster.rbacInForce()));
  await fleet.tick(3);
  expect(await Promise.all(clusters.map(countsIn))).toEqual([
    [1, 0, 1],
    [0, 1, 1],
  ]);
  expect(tokensSentTo(store)).toEqual(["first-t0ken", "second-t0ken"]);
});
