// What tenants can make a pass cost: many previews that hide an address, and any one costly object.
import assert from "node:assert/strict";
import { join } from "node:path";
import { mapInParallel } from "../../shared/util/collections.ts";
import { fromSecret, redis, served, sleeper, sleepPolicy, withVariables } from "../harness/add-ons.ts";
import { crdOf, namespaceOf, service } from "../harness/builders.ts";
import { CLI } from "../harness/cli.ts";
import { costlyObjects } from "../harness/costly-objects.ts";
import { guessResource } from "../../cli/operations/files/known-kinds.ts";
import { pathOf } from "../../shared/kubernetes/client/client.ts";
import { execute, memoryProbe, row, Samples, timed } from "./measure.ts";

const [FEW, MANY] = [120, 1200];

/** Adds the time and the peak memory of `runs` passes, each in a new process, after one that is not counted. */
async function samplePasses(cluster, runs, samples, name, expected = 0) {
  const { directory, admin } = cluster.plane;
  const probe = memoryProbe(join(directory, "tenants.memory"));
  const env = { KUBECONFIG: admin.kubeconfig, HOME: directory, ...probe.env };
  for (let round = 0; round <= runs; round++) {
    const { ms } = await timed(
      () => execute(process.execPath, [CLI, "reconcile"], { env, discard: true, expected }),
      100,
    );
    if (round === 0) continue;
    samples.add(name, ms);
    samples.add(`${name} memory`, probe.megabytes());
  }
}

export async function benchPreviews(cluster, runs) {
  const samples = new Samples();
  await cluster.install({ features: [sleepPolicy("previews", "preview")] });
  for (const [from, to] of [
    [0, FEW],
    [FEW, MANY],
  ]) {
    const names = Array.from({ length: to - from }, (_, index) => `preview-${from + index}`);
    await mapInParallel(names, (name) =>
      cluster.apply(
        namespaceOf(name, { env: "preview" }),
        ...served(redis(name, "redis"), { clusterIP: "None" }),
        withVariables(name, "app", { REDIS_URL: fromSecret("app", "url") }),
      ),
    );
    await samplePasses(cluster, runs, samples, String(to));
  }
  const { features } = await cluster.pass();
  assert.deepEqual(new Set(features.map(({ possibleCallers }) => possibleCallers.length)), new Set([1]));
  const [few, many] = [String(FEW), String(MANY)];
  const work = `A pass over ${MANY} previews that take REDIS_URL from a Secret`;
  return [
    row(work, samples.time(many), `over ${FEW}: ${samples.time(few)}`, samples.median(many) / samples.median(few), 12),
    row("  peak memory", "", "", samples.most(`${many} memory`), 250, " MB"),
  ];
}

export async function benchCostly(cluster, runs) {
  const samples = new Samples();
  const cache = redis(cluster.ns);
  const team = await cluster.freshNamespace();
  await cluster.addCrds(crdOf("Thing", "things"));
  await cluster.apply(...served(cache), service(cluster.ns, "my-cache"));
  await cluster.install({ features: [sleeper(cache)] });
  await samplePasses(cluster, runs, samples, "none");

  const objects = Object.entries(costlyObjects(team));
  for (const [name, make] of objects) {
    const object = make();
    // An apply would store the object's fields a second time, and so halve the size that fits.
    const path = pathOf(guessResource(object, team), { namespace: team });
    await cluster.admin.request({ method: "POST", path, body: object });
    // A definition past a limit is unreadable, which a pass reports with the exit status 1.
    const { problems } = await cluster.pass();
    assert.deepEqual(
      problems.filter(({ reason }) => reason !== "UnreadableDefinition"),
      [],
    );
    await samplePasses(cluster, runs, samples, name, Number(problems.length > 0));
    await cluster.remove(object);
  }
  const worst = (suffix, limit, unit, work) => {
    const extras = objects.map(([name]) => [name, samples.median(name + suffix) - samples.median(`none${suffix}`)]);
    const [[name, extra], [next, less]] = extras.toSorted((a, b) => b[1] - a[1]);
    return row(work, name, `next, ${next}: ${Math.round(less)}${unit}`, extra, limit, unit);
  };
  return [
    worst("", 2000, " ms", `The most that one of ${objects.length} costly objects adds to a pass`),
    worst(" memory", 100, " MB", "  and to its peak memory"),
  ];
}
