// 1,000 namespaces, each with an add-on and a definition that asks for a mock.
import assert from "node:assert/strict";
import { mapInParallel } from "../../shared/util/collections.ts";
import { redis, served, sleepPolicy } from "../harness/add-ons.ts";
import { definition, definitionMap, feature, namespaceOf, service } from "../harness/builders.ts";
import { housekeeper } from "../harness/cli.ts";
import { until } from "../harness/until.ts";
import { row, Samples, timed } from "./measure.ts";

const [FEW, MANY] = [10, 1000];
/** Long enough for the passes that follow a change to end. */
const REST_MS = 15_000;
const asking = (namespace, name, description = "") =>
  definitionMap(namespace, name, definition({ description }, { "x-housekeeper": { features: ["mocking"] } }));

async function addTeams(cluster, from, to) {
  const names = Array.from({ length: to - from }, (_, index) => `team-${from + index}`);
  await mapInParallel(names, (name) =>
    cluster.apply(
      namespaceOf(name, { env: "preview" }),
      asking(name, "stock"),
      ...served(redis(name), { clusterIP: "None" }),
    ),
  );
  let report;
  do report = await cluster.pass();
  while (report.deferred);
  assert.deepEqual([report.problems, (await cluster.report(names.at(-1))).status.askers.length], [[], 1]);
}

/** A further page of a list is left out. */
async function requestsOfPass(cluster) {
  cluster.proxy.requests.length = 0;
  await cluster.pass();
  return cluster.proxy.requests.filter(({ query }) => !query.has("continue"));
}

/** The alias is the last of a mock's objects. */
async function timeNewDefinitions(cluster, runs, samples, label) {
  const watch = housekeeper("watch", {
    env: { KUBECONFIG: cluster.plane.admin.kubeconfig, HOME: cluster.plane.directory },
  });
  try {
    await until(() => watch.output.stdout);
    for (let round = 0; round <= runs; round++) {
      const [namespace, name] = [`team-${round}`, label];
      const hasObjects = () => cluster.exists(service(namespace, `${name}-mock`));
      const { ms } = await timed(() => cluster.apply(asking(namespace, name)).then(() => until(hasObjects)), REST_MS);
      if (round > 0) samples.add(label, ms);
    }
  } finally {
    watch.child.kill();
    await watch;
  }
}

export async function benchTeams(cluster, runs) {
  await cluster.install({ catalogs: ["mocking"] });
  await cluster.patch(feature("mocking"), { spec: { maxInstances: 2 * MANY } });
  await addTeams(cluster, 0, FEW);
  const few = await requestsOfPass(cluster);
  await addTeams(cluster, FEW, MANY);
  const many = await requestsOfPass(cluster);
  await cluster.apply(asking("team-0", "stock", "edited"));
  const isWrite = ({ method }) => method !== "GET";
  const reports = (await requestsOfPass(cluster)).filter((one) => isWrite(one) && one.path.includes("/servicereports"));

  const samples = new Samples();
  await timeNewDefinitions(cluster, runs, samples, "alone");
  await cluster.install({ features: [sleepPolicy("previews", "preview")] });
  assert.equal((await cluster.pass()).policies[0].waiting, MANY);
  await timeNewDefinitions(cluster, runs, samples, "beside");
  return [
    row(`${MANY} namespaces that ask: writes when idle`, "", "", many.filter(isWrite).length, 0, ""),
    row("  its requests", "", `for ${FEW}: ${few.length}`, many.length, few.length, ""),
    row("  reports written for one edit", "", "", reports.length, 1, ""),
    row(
      "  from a new definition to its objects, with watch and a policy",
      samples.time("beside"),
      `with no policy ${samples.time("alone")}`,
      samples.median("beside") / samples.median("alone"),
      1.5,
    ),
  ];
}
