// `helm upgrade` from the chart of release 0.3.0, which put previews to sleep. Each test goes on from the one before.
import { beforeAll, expect, it } from "vitest";
import { VERSION } from "../../../shared/api/version.ts";
import { configMap, MINUTE } from "../../../dev/harness/builders.ts";
import { eventually } from "../../support/cluster.ts";
import { helm } from "../helm/helm.ts";
import { CHART, POD, startPod } from "../helm/pod.ts";
import { podKubeconfig } from "./pod-identity.ts";
import { client, POLICY, PREVIEWS, VOLATILE } from "./previews.ts";
import { readFixture } from "./released-build.ts";
import { useRestoredCluster } from "./restored-cluster.ts";
import { previewChecks } from "./stored-previews.ts";

const VALUES = JSON.parse(readFixture("0.3.0", "chart-values.json"));
const SETTINGS = configMap("housekeeper-system", "housekeeper");
const { idle, durable, moved, dropped } = PREVIEWS;
const SLEEPERS = [idle, durable, VOLATILE];

const { cluster, objects } = useRestoredCluster("0.3.0", "chart-cluster.jsonl");
const stored = ({ kind, metadata }) => objects.find((one) => one.kind === kind && one.metadata.name === metadata.name);
let asPod;
beforeAll(async () => {
  asPod = cluster.clientFor(await podKubeconfig(cluster));
  cluster.advance(Date.parse(stored(POLICY).metadata.creationTimestamp) + 5 * MINUTE - Date.now());
});

const pass = () => cluster.pass({}, asPod);
const { counts, expectLeftAsleep, expectWokenByCaller, expectHeldByFormerCallers } = previewChecks(cluster, pass);

async function upgrade(flags, values?) {
  await helm(cluster, `upgrade housekeeper ${CHART} ${flags}`, values);
  await cluster.rbacInForce();
}

async function expectAllKept() {
  const { metadata, spec } = stored(POLICY);
  expect(await cluster.essences([POLICY])).toEqual([{ uid: metadata.uid, spec }]);
  expect(spec).toEqual(VALUES.policies.previews);
  expect((await cluster.get(SETTINGS)).data).toEqual(stored(SETTINGS).data);
  expect(await pass()).toMatchObject({
    problems: [],
    warnings: [],
    policies: [{ name: "SleepPolicy/previews", addOns: 5, asleep: 3 }],
  });
}

it("keeps the policy, the settings and the sleepers through an upgrade with the same values", async () => {
  await expectLeftAsleep(SLEEPERS, async () => {
    await upgrade("--namespace default", VALUES);
    await expectAllKept();
  });
  const history = JSON.parse(await helm(cluster, "history housekeeper --namespace default -o json"));
  expect(history).toMatchObject([
    { chart: "housekeeper-0.3.0", status: "superseded" },
    { chart: `housekeeper-${VERSION}`, status: "deployed" },
  ]);
  expect((await cluster.get(POD)).spec.template.spec.containers[0].image).toBe(`${VALUES.image.repository}:${VERSION}`);
});

// The first release applied the policy as a hook, and the upgrade has adopted it.
it("keeps them through the next upgrade too", () =>
  expectLeftAsleep(SLEEPERS, async () => {
    await upgrade("--namespace default --reuse-values");
    await expectAllKept();
  }));

it("still holds add-ons for former callers, one of which takes a Secret only now", async () => {
  await cluster.apply(client.secretive(dropped));
  cluster.advance(3 * 60 * MINUTE);
  await expectHeldByFormerCallers(await pass(), [moved, dropped]);
});

it("puts one to sleep once its former caller has gone", async () => {
  await cluster.remove(client.secretive(moved));
  await pass();
  cluster.advance(3 * 60 * MINUTE);
  await pass();
  expect(await counts(moved, dropped)).toEqual([0, 5]);
});

it("wakes each sleeper to its own count, with the pod's rights", async () => {
  await expectWokenByCaller(VOLATILE);
  await expectWokenByCaller(durable);
  expect(await counts(...SLEEPERS)).toEqual([0, 3, 4]);
});

it("wakes the last in the upgraded pod itself", async () => {
  await startPod(cluster);
  await cluster.apply(client.calling(idle));
  await eventually(() => counts(idle)).toEqual([2]);
});
