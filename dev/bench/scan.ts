// `scan` and a pass with `findCallers`, in a cluster of 3,000 workloads and 10,000 ConfigMaps.
import assert from "node:assert/strict";
import { join } from "node:path";
import { served, sleeper } from "../harness/add-ons.ts";
import { crdOf, deployment } from "../harness/builders.ts";
import { CLI } from "../harness/cli.ts";
import { ADD_ONS, addOnOf, fillCluster, range, teamOf } from "./large-cluster.ts";
import { execute, memoryProbe, row, Samples, timed } from "./measure.ts";
import { trafficRows } from "./traffic.ts";
import { watchMemoryRows } from "./watch-memory.ts";
import { SourceCache } from "../../shared/reading/source-cache.ts";

const [MANY_ADD_ONS, CRDS] = [1000, 300];

export async function benchScan(cluster, runs) {
  const { applyAll, addOns } = await fillCluster(cluster);
  const env = { KUBECONFIG: cluster.plane.admin.kubeconfig, HOME: cluster.plane.directory };
  const probe = memoryProbe(join(cluster.plane.directory, "peak"));
  const samples = new Samples();
  const measure = async (name, expected, withPeer = false) => {
    for (let round = 0; round <= runs; round++) {
      const { ms, result } = await timed(() =>
        execute(process.execPath, [CLI, "scan", "-o", "json"], { env: { ...env, ...probe.env } }),
      );
      assert.equal(JSON.parse(result).candidates.length, expected);
      if (round === 0) continue;
      samples.add(name, ms);
      samples.add(`${name} memory`, probe.megabytes());
      const get = ["get", "deploy,cm,svc,pods", "-A", "-o", "json"];
      if (withPeer)
        samples.add("kubectl", (await timed(() => execute(cluster.plane.kubectl, get, { env, discard: true }))).ms);
    }
  };
  const warmRequests = async (count) => {
    await cluster.install({ features: addOns.slice(0, count).map((addOn) => sleeper(addOn)) });
    const sourceCache = new SourceCache();
    for (let pass = 0; pass < 3; pass++) {
      cluster.proxy.requests.length = 0;
      const { features } = await cluster.pass({ sourceCache });
      assert.equal(features.filter(({ demand }) => demand === "Needed").length, count);
    }
    return cluster.proxy.requests.length;
  };

  await measure("base", ADD_ONS, true);
  const traffic = await trafficRows(cluster, addOns, runs);
  const watching = await watchMemoryRows(cluster);
  const crds = range(0, CRDS).map((index) => crdOf(`Kind${index}`, `kind${index}s`));
  await applyAll(crds);
  await cluster.addCrds(...crds);
  await measure("crds", ADD_ONS);
  await cluster.remove(...crds);
  while (
    (await cluster.list("apiextensions.k8s.io/v1", "CustomResourceDefinition")).some(
      ({ spec }) => spec.group === "example.test",
    )
  )
    await timed(() => {});

  // Applications become add-ons, so that the count of objects stays the same.
  const converted = range(ADD_ONS, MANY_ADD_ONS);
  await cluster.remove(...converted.flatMap((index) => served(deployment(teamOf(index), `app-${index}`))));
  await applyAll(converted.flatMap((index) => served(addOnOf(index), { clusterIP: "None" })));
  await measure("many", MANY_ADD_ONS);
  const [one, all] = [await warmRequests(1), await warmRequests(ADD_ONS)];

  const beside = (name) => samples.median(name) / samples.median("base");
  return [
    row(
      `scan, ${ADD_ONS} add-ons`,
      samples.time("base"),
      `kubectl ${samples.time("kubectl")}`,
      1 / beside("kubectl"),
      0.6,
    ),
    row("  its peak memory", "", "", samples.most("base memory"), 250, " MB"),
    row(`  with ${MANY_ADD_ONS} add-ons`, samples.time("many"), "", beside("many"), 1.3),
    row(`  with ${CRDS} more CRDs`, samples.time("crds"), "", beside("crds"), 1.5),
    ...traffic,
    ...watching,
    row(`Requests of a warm pass, ${ADD_ONS} with findCallers`, "", `with one: ${one}`, all, one, ""),
  ];
}
