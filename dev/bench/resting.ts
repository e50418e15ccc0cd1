// 1,000 previews of six workloads each, whose applications rest at night, under a policy that follows them.
import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { watchMetadata } from "../../shared/kubernetes/client/watch.ts";
import { withCount } from "../../shared/api/sleep.ts";
import { DEPLOYMENTS, STATEFUL_SETS } from "../../shared/kubernetes/objects/resources.ts";
import { mapInParallel } from "../../shared/util/collections.ts";
import { calling, postgres, redis, served, sleepPolicy } from "../harness/add-ons.ts";
import { namespaceOf } from "../harness/builders.ts";
import { housekeeper } from "../harness/cli.ts";
import { until } from "../harness/until.ts";
import { execute, memoryProbe, row, Samples, timed } from "./measure.ts";

const NAMESPACES = Array.from({ length: 1000 }, (_, index) => `preview-${index}`);
const webIn = (namespace) => calling(namespace, "web", "db", "cache");

async function addPreviews(cluster) {
  await mapInParallel(NAMESPACES, (name) => {
    const applications = [webIn(name), ...["api", "worker", "admin"].map((one) => calling(name, one, "db"))];
    const stores = [postgres(name), redis(name)].flatMap((one) => served(one, { clusterIP: "None" }));
    return cluster.apply(
      namespaceOf(name, { env: "preview" }),
      ...stores,
      ...applications.map((one) => withCount(one, 0)),
    );
  });
}

/** Notes when each store is first written to. A watch does that without taking the server's time. */
async function watchWakes(cluster, signal) {
  const woken = new Map();
  for (const [resource, name] of [
    [STATEFUL_SETS, "db"],
    [DEPLOYMENTS, "cache"],
  ]) {
    const path = `/apis/apps/v1/${resource.plural}`;
    const { resourceVersion } = (await cluster.admin.request({ method: "GET", path, query: { limit: "1" } })).metadata;
    const note = ({ object }) => woken.set(`${object.metadata.namespace}/${name}`, performance.now());
    watchMetadata(
      cluster.admin.with({ signal }),
      resource,
      { resourceVersion, fieldSelector: `metadata.name=${name}` },
      note,
    ).catch(() => {});
  }
  return woken;
}

export async function benchResting(cluster, runs) {
  const { directory, admin, kubectl } = cluster.plane;
  const env = { KUBECONFIG: admin.kubeconfig, HOME: directory };
  const policy = sleepPolicy("previews", "preview", { gracePeriod: "0s", applications: { unchangedFor: "3d" } });
  await cluster.install({ features: [policy] });
  await addPreviews(cluster);
  await until(async () => (await cluster.pass({}, cluster.admin)).policies[0].asleep === 2 * NAMESPACES.length);

  const samples = new Samples();
  for (let round = 0; round < runs; round++) {
    const { ms } = await timed(async () => {
      for (const path of ["/apis/apps/v1/deployments", "/apis/apps/v1/statefulsets", "/api/v1/services"])
        await execute(kubectl, ["get", "--raw", path], { env, discard: true });
    });
    samples.add("list", ms);
  }

  const [probe, stop] = [memoryProbe(join(directory, "resting.memory")), new AbortController()];
  const watch = housekeeper("watch", { env: { ...env, ...probe.env } });
  const scaleUp = (name) => cluster.patch(webIn(name), { spec: { replicas: 1 } }, "/scale");
  try {
    await until(() => watch.output.stdout);
    const woken = await watchWakes(cluster, stop.signal);
    for (let round = 0; round <= runs; round++) {
      const start = await sleep(10_000).then(() => performance.now());
      await scaleUp(NAMESPACES[round]);
      await until(() => woken.size === 2 * (round + 1));
      if (round > 0) samples.add("wake", Math.max(...woken.values()) - start);
    }
    const { ms } = await timed(() => mapInParallel(NAMESPACES.slice(runs + 1), scaleUp), 10_000);
    const lastCaller = performance.now();
    while (woken.size < 2 * NAMESPACES.length) await sleep(200);
    samples.add("scaling", ms);
    samples.add("morning", Math.max(...woken.values()) - lastCaller);
    // Between two wakes that are this far apart, the pass was reading.
    const times = [lastCaller, ...[...woken.values()].filter((time) => time > lastCaller)].toSorted((a, b) => a - b);
    const pauses = times
      .slice(1)
      .map((time, index) => time - times[index])
      .filter((pause) => pause > 200);
    samples.add(
      "reading",
      pauses.reduce((sum, pause) => sum + pause, 0),
    );
    await until(async () => (await cluster.get(policy)).status.asleep === 0);
    assert.equal(watch.output.stderr, "");
  } finally {
    stop.abort();
    watch.child.kill();
    await watch;
  }

  const beside = (work, name, other, what, limit) =>
    row(
      work,
      samples.time(name),
      `${what} ${samples.time(other)}`,
      samples.median(name) / samples.median(other),
      limit,
    );
  return [
    beside(`${NAMESPACES.length} resting previews: from a scale-up to the wake`, "wake", "list", "the lists", 1.5),
    beside("  morning: from the last caller to the last wake", "morning", "scaling", "scaling the callers", 1),
    row("  of that, with no wake under way", samples.time("reading"), ""),
    row("  peak memory, watch", "", "", probe.megabytes(), 350, " MB"),
  ];
}
