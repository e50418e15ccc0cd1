// One SleepPolicy over 1,000 namespaces, each with two add-ons that are asleep.
import assert from "node:assert/strict";
import { join } from "node:path";
import { mapInParallel } from "../../shared/util/collections.ts";
import { callerIn, redis, served, sleepPolicy } from "../harness/add-ons.ts";
import { changes, MINUTE, deployment, namespaceOf } from "../harness/builders.ts";
import { startLambda } from "../harness/aws/lambda.ts";
import { CLI, housekeeper } from "../harness/cli.ts";
import { until } from "../harness/until.ts";
import { execute, memoryProbe, row, Samples, timed } from "./measure.ts";

const [FEW, MANY] = [10, 1000];
const previewOf = (index) => `preview-${index}`;

async function addPreviews(cluster, from, to) {
  const names = Array.from({ length: to - from }, (_, index) => previewOf(from + index));
  await mapInParallel(names, async (name) => {
    const addOns = [redis(name), deployment(name, "mock", { container: { image: "stoplight/prism:5" } })];
    const objects = addOns.flatMap((addOn) => served(addOn, { clusterIP: "None" }));
    return cluster.apply(namespaceOf(name, { env: "preview" }), ...objects);
  });
}

/** Puts them all to sleep, and counts the requests of the next pass. A further page of a list is not counted. */
async function idleRequests(cluster, count) {
  let report;
  do report = await cluster.cleanup({ features: ["SleepPolicy/previews"], skipGracePeriod: true });
  while (report.changes.some(({ outcome }) => outcome !== "held"));
  await cluster.pass();
  cluster.proxy.requests.length = 0;
  const idle = await cluster.pass();
  assert.deepEqual([idle.changes, idle.policies[0].asleep], [[], 2 * count]);
  return cluster.proxy.requests.filter(({ query }) => !query.has("continue")).length;
}

/** The reads of a pass that puts one add-on to sleep, once its grace period is over. */
async function readsForOneSleep(cluster) {
  const addOn = redis(previewOf(0));
  await cluster.patch(addOn, { spec: { replicas: 1 } });
  await cluster.pass();
  cluster.advance(24 * 60 * MINUTE);
  cluster.proxy.requests.length = 0;
  assert.deepEqual(changes(await cluster.pass()), ["sleep done Unused Deployment/cache"]);
  cluster.advance(-24 * 60 * MINUTE);
  return cluster.proxy.requests.filter(({ method }) => method === "GET").length;
}

async function timeWakes(cluster, runs, samples, env) {
  const watch = housekeeper("watch", { env });
  try {
    await until(() => watch.output.stdout);
    for (let round = 0; round <= runs; round++) {
      const isAwake = async () => (await cluster.get(redis(previewOf(round)))).spec.replicas > 0;
      const { ms } = await timed(() => cluster.apply(callerIn(previewOf(round))).then(() => until(isAwake)), 8000);
      if (round > 0) samples.add("wake", ms);
    }
  } finally {
    watch.child.kill();
    await watch;
  }
}

export async function benchPolicy(cluster, runs) {
  const { directory, admin, kubectl } = cluster.plane;
  const env = { KUBECONFIG: admin.kubeconfig, HOME: directory };
  const [probe, watchProbe] = ["pass", "watch"].map((name) => memoryProbe(join(directory, `${name}.memory`)));
  await cluster.install({ features: [sleepPolicy("previews", "preview")] });
  await addPreviews(cluster, 0, FEW);
  const few = await idleRequests(cluster, FEW);
  const reads = await readsForOneSleep(cluster);
  await addPreviews(cluster, FEW, MANY);
  const many = await idleRequests(cluster, MANY);

  const samples = new Samples();
  const lambda = await startLambda(cluster.stack, "tick", cluster.aws.env);
  const cases = {
    async list() {
      for (const path of ["/apis/apps/v1/deployments", "/api/v1/services"])
        await execute(kubectl, ["get", "--raw", path], { env, discard: true });
    },
    cold: () => execute(process.execPath, [CLI, "reconcile"], { env: { ...env, ...probe.env }, discard: true }),
    warm: async () => assert.deepEqual((await lambda.invoke({})).problems, []),
  };
  try {
    for (let round = 0; round <= runs; round++) {
      // The server collects garbage about every other pass. In a fixed order that can always fall on the same case.
      const all = Object.entries(cases);
      const first = round % all.length;
      for (const [name, act] of [...all.slice(first), ...all.slice(0, first)]) {
        const { ms } = await timed(act);
        if (round > 0) samples.add(name, ms);
      }
      samples.add("memory", probe.megabytes());
    }
  } finally {
    await lambda.stop();
  }
  await timeWakes(cluster, runs, samples, { ...env, ...watchProbe.env });

  const besideList = (work, name, limit) =>
    row(
      work,
      samples.time(name),
      `the lists ${samples.time("list")}`,
      samples.median(name) / samples.median("list"),
      limit,
    );
  return [
    row(`A policy over ${MANY} namespaces: requests when idle`, "", `over ${FEW}: ${few}`, many, few, ""),
    row("  reads for one sleep", "", "", reads, 100, ""),
    besideList("  an idle pass, cold process", "cold", 3),
    besideList("  an idle pass, warm function", "warm", 2.5),
    besideList("  from a new caller to the wake, with watch", "wake", 1.5),
    row("  peak memory, process", "", "", samples.most("memory"), 300, " MB"),
    row("  peak memory, watch", "", "", watchProbe.megabytes(), 300, " MB"),
  ];
}
