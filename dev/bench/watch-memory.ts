// The memory of `housekeeper watch`, as the chart runs it, with a policy that covers every add-on.
import assert from "node:assert/strict";
import { join } from "node:path";
import { freePort } from "../control-plane/ports.ts";
import { configMap } from "../harness/builders.ts";
import { sleepPolicy } from "../harness/add-ons.ts";
import { housekeeper, run } from "../harness/cli.ts";
import { until } from "../harness/until.ts";
import { fillCluster } from "./large-cluster.ts";
import { median, memoryProbe, row } from "./measure.ts";
import { bundleCli } from "../../infra/build/cli-bundle.js";

const MEGABYTES = 256;
/** As many as the watcher runs with no delay. */
const PROMPT_PASSES = 20;
const PASSES_PER_EDIT = 10;
const POLICY = sleepPolicy("all", "", { namespaceSelector: {} });

/** In the large cluster. Each pass follows an edit of a caller. */
export async function watchMemoryRows(cluster) {
  await cluster.install({ features: [POLICY] });
  const probe = memoryProbe(join(cluster.plane.directory, "watch.memory"));
  const address = `127.0.0.1:${await freePort()}`;
  const watch = housekeeper(`watch --listen ${address}`, {
    env: { KUBECONFIG: cluster.plane.admin.kubeconfig, ...probe.env },
  });
  const passesRun = async () => {
    const metrics = await (await fetch(`http://${address}/metrics`)).text();
    return [...metrics.matchAll(/^housekeeper_passes_total.* (\d+)$/gm)].reduce(
      (sum, [, count]) => sum + Number(count),
      0,
    );
  };

  try {
    await until(() => watch.output.stdout);
    for (let done = await passesRun(); done < PROMPT_PASSES; done = await passesRun()) {
      await cluster.apply(configMap("team-0", "edited", { store: `redis://cache-0:6379/${done}` }));
      await until(async () => (await passesRun()) > done);
    }
  } finally {
    watch.child.kill();
    await watch;
  }
  await cluster.remove(POLICY);
  return [row(`Peak memory of watch there, in ${PROMPT_PASSES} passes`, "", "", probe.megabytes(), MEGABYTES, " MB")];
}

/** In the large cluster, where one caller keeps being edited. */
export async function benchSoak(cluster, _, [passes] = [1000]) {
  await fillCluster(cluster);
  await cluster.install({ features: [POLICY] });
  const probe = memoryProbe(join(cluster.plane.directory, "soak.memory"));
  // From its source, it would also load all of the client library, most of which the package leaves out.
  const bundle = join(cluster.plane.directory, "soak");
  await bundleCli(join(import.meta.dirname, "soak.ts"), bundle);
  const args = [join(bundle, "housekeeper.js"), cluster.plane.admin.kubeconfig, passes];
  const soak = run(process.execPath, args, { env: probe.env });
  const hasEnded = () => (soak.child.exitCode ?? soak.child.signalCode) !== null;
  const passesRun = () => soak.output.stdout.split("\n").length;
  for (let edit = 0; !hasEnded(); edit++) {
    await cluster.apply(configMap("team-0", "edited", { store: `redis://cache-0:6379/${edit}` }));
    const next = passesRun() + PASSES_PER_EDIT;
    await until(() => passesRun() >= next || hasEnded());
  }
  const { status, stdout, stderr } = await soak;
  assert.equal(status, 0, stderr);
  const sizes = stdout.trim().split("\n").map(Number);
  const quarters = [0, 1, 2, 3].map((quarter) =>
    median(sizes.slice((passes * quarter) / 4, (passes * (quarter + 1)) / 4)),
  );
  const beside = `MB by quarter: ${quarters.map(Math.round).join(", ")}`;
  return [
    row(`Memory over ${passes} passes: last quarter to second`, "", beside, quarters[3] / quarters[1], 1.05),
    row("  its peak", "", "", probe.megabytes(), MEGABYTES, " MB"),
  ];
}
