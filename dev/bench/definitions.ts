// Nothing to do among many definitions, beside the cost of listing them at all.
import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { mapInParallel } from "../../shared/util/collections.ts";
import { startLambda } from "../harness/aws/lambda.ts";
import { kuskApi, definition, featureOf, service } from "../harness/builders.ts";
import { CLI, housekeeper } from "../harness/cli.ts";
import { definitionText } from "./definition-text.ts";
import { execute, memoryProbe, row, Samples, timed } from "./measure.ts";
import { until } from "../harness/until.ts";
import { serveOnLoopback } from "../local-aws/loopback.ts";

/** Three quarters of its 128 MiB. */
const WATCH_MEGABYTES = 100;

function checkOutcome({ changes, problems, features }, count) {
  const needed = features
    .filter(({ demand }) => demand !== "Unused")
    .map(({ name, neededByCount }) => [name, neededByCount]);
  assert.deepEqual(
    { changes, problems, needed },
    { changes: [], problems: [], needed: [["cloudentity-auth", count / 10]] },
  );
}

/** From applying a definition until the Service that it asks for exists, with `housekeeper watch` running. */
async function timeWatch(cluster, runs, samples) {
  const [wanted, demand] = [
    service(cluster.ns, "watched"),
    kuskApi(cluster.ns, "new", definition({ "x-watched": true })),
  ];
  await cluster.install({ features: [featureOf("watched", [wanted], { gracePeriod: "0s" })] });
  const watch = housekeeper("watch", { env: { KUBECONFIG: cluster.plane.admin.kubeconfig } });
  try {
    await until(() => watch.output.stdout);
    for (let round = 0; round <= runs; round++) {
      const { ms } = await timed(() => cluster.apply(demand).then(() => until(() => cluster.exists(wanted))), 8000);
      if (round > 0) samples.add("watch", ms);
      await cluster.remove(demand);
      await until(async () => !(await cluster.exists(wanted)));
    }
    await sleep(2000);
  } finally {
    watch.child.kill();
    await watch;
  }
}

/** The packaged `watch` under the heap limits that Lambda sets for 128 MB, through two runs in one sandbox. */
async function watchFunctionMegabytes(cluster) {
  const probe = memoryProbe(join(cluster.plane.directory, "watch.memory"));
  const report = await cluster.pass();
  const tick = await serveOnLoopback(async () => ({ body: report }));
  const lambda = await startLambda(cluster.stack, "watch", {
    ...cluster.aws.env,
    ...probe.env,
    NODE_OPTIONS: `${probe.env.NODE_OPTIONS} --max-semi-space-size=6 --max-old-space-size=116`,
    AWS_ENDPOINT_URL_LAMBDA: tick.url,
  });
  try {
    for (let run = 0; run < 2; run++) assert.ok((await lambda.invoke({}, 20_000)).wakes > 0);
    assert.deepEqual(
      lambda.logs().filter(({ level }) => level !== "INFO"),
      [],
    );
    return probe.megabytes();
  } finally {
    await Promise.all([lambda.stop(), tick.stop()]);
  }
}

export async function benchDefinitions(cluster, runs, counts = [1000, 10_000]) {
  await cluster.install({ catalogs: ["kusk"] });
  const { directory, admin, kubectl } = cluster.plane;
  const [probe, warmProbe] = ["cold", "warm"].map((name) => memoryProbe(join(directory, `${name}.memory`)));
  const env = { KUBECONFIG: admin.kubeconfig, HOME: directory };
  const samples = new Samples();

  let made = 0;
  for (const count of counts) {
    console.error(`definitions: making ${count}`);
    const indexes = Array.from({ length: count - made }, (_, index) => made + index);
    await mapInParallel(indexes, (index) =>
      cluster.apply(kuskApi(cluster.ns, `api-${index}`, definitionText(index))).then(() => index),
    );
    made = count;
    await cluster.pass();

    const lambda = await startLambda(cluster.stack, "tick", { ...cluster.aws.env, ...warmProbe.env });
    const cases = {
      floor: () => execute(kubectl, ["get", "--raw", "/apis/gateway.kusk.io/v1alpha1/apis"], { env, discard: true }),
      cold: async () =>
        JSON.parse(
          await execute(process.execPath, [CLI, "reconcile", "-o", "json"], { env: { ...env, ...probe.env } }),
        ),
      warm: () => lambda.invoke({}),
    };
    try {
      for (let round = 0; round <= runs; round++) {
        for (const [name, act] of Object.entries(cases)) {
          const { ms, result } = await timed(act);
          if (name !== "floor") checkOutcome(result, count);
          if (round > 0) samples.add(`${name} ${count}`, ms);
          if (name === "cold") samples.add(`cold memory ${count}`, probe.megabytes());
        }
      }
      await sleep(500);
      samples.add(`warm memory ${count}`, warmProbe.megabytes());
    } finally {
      await lambda.stop();
    }
    samples.add(`watch memory ${count}`, await watchFunctionMegabytes(cluster));
    if (count === counts[0]) await timeWatch(cluster, runs, samples);
  }

  const [few, many] = counts;
  const ratio = (work, name, beside, label, limit) =>
    row(
      work,
      samples.time(name),
      `${label} ${samples.time(beside)}`,
      samples.median(name) / samples.median(beside),
      limit,
    );
  const memory = (work, name, limit) => row(work, "", "", samples.most(name), limit, " MB");
  return [
    ratio(`${few} definitions, cold process`, `cold ${few}`, `floor ${few}`, "the list", 2.5),
    ratio(`${few} definitions, warm function`, `warm ${few}`, `floor ${few}`, "the list", 0.6),
    ratio("  from a new definition to its Service, with watch", "watch", `floor ${few}`, "the list", 2),
    memory("  peak memory, function", `warm memory ${few}`),
    memory("  peak memory, watch function", `watch memory ${few}`, WATCH_MEGABYTES),
    ...(many
      ? [
          ratio(`${many} definitions, cold process`, `cold ${many}`, `cold ${few}`, `${few}:`, 11),
          ratio(`${many} definitions, warm function`, `warm ${many}`, `warm ${few}`, `${few}:`, 11),
          ratio("  the list itself", `floor ${many}`, `floor ${few}`, `${few}:`),
          memory("  peak memory, process", `cold memory ${many}`, 400),
          memory("  peak memory, function", `warm memory ${many}`, 400),
          memory("  peak memory, watch function", `watch memory ${many}`, WATCH_MEGABYTES),
        ]
      : []),
  ];
}
