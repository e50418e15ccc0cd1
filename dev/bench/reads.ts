// How much a pass reads: bytes beside many definitions, and requests beside many features. These are counts, not times.
import assert from "node:assert/strict";
import { definition, definitionMap, demandFor, featureOf, kuskApi, service } from "../harness/builders.ts";
import { definitionText } from "./definition-text.ts";
import { fourObjects } from "./objects.ts";
import { mapInParallel } from "../../shared/util/collections.ts";
import { row } from "./measure.ts";

const DEFINITIONS = 2000;
const FEATURES = 500;
const NAMESPACES = 300;

const doneIn = ({ changes, problems }, wanted) => {
  assert.deepEqual(problems, []);
  return changes.filter(({ action, outcome }) => action === wanted && outcome === "done").length;
};

async function requestsOf(cluster, act) {
  cluster.proxy.requests.length = 0;
  const report = await act();
  return { report, requests: [...cluster.proxy.requests] };
}

export async function benchBytes(cluster) {
  await cluster.install({ features: [featureOf("a", [service(cluster.ns, "a")])] });
  const texts = Array.from({ length: DEFINITIONS }, (_, index) => definitionText(index));
  await mapInParallel(texts.keys(), (index) =>
    cluster.apply(kuskApi(cluster.ns, `api-${index}`, texts[index])).then(() => index),
  );
  await cluster.apply(demandFor(cluster.ns, "a"));
  const { report, requests } = await requestsOf(cluster, () => cluster.pass());
  assert.equal(doneIn(report, "create"), 1);
  const [read, size] = [requests.reduce((sum, { answerBytes = 0 }) => sum + answerBytes, 0), texts.join("").length];
  const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;
  return [
    row(
      `Bytes read for one install beside ${DEFINITIONS} definitions`,
      megabytes(read),
      `their size ${megabytes(size)}`,
      read / size,
      0.15,
    ),
  ];
}

export async function benchFeatures(cluster) {
  const homes = await mapInParallel(Array(NAMESPACES).keys(), () => cluster.freshNamespace());
  const names = Array.from({ length: FEATURES }, (_, index) => `f${index}`);
  await cluster.install({
    features: names.map((name, index) => featureOf(name, fourObjects(homes[index % NAMESPACES], name))),
  });
  const ask = (asked) =>
    cluster.apply(
      definitionMap(cluster.ns, "demand", definition(Object.fromEntries(asked.map((name) => [`x-${name}`, true])))),
    );
  const cleanup = (features?) => requestsOf(cluster, () => cluster.cleanup({ skipGracePeriod: true, features }));

  await cluster.pass();
  const idle = await requestsOf(cluster, () => cluster.pass());
  assert.deepEqual(idle.report.changes, []);
  await ask(names.slice(0, 1));
  const one = await requestsOf(cluster, () => cluster.pass());
  assert.equal(doneIn(one.report, "create"), 4);

  await ask(names.slice(0, 125));
  await cluster.pass();
  await ask([]);
  const some = await cleanup();
  assert.equal(doneIn(some.report, "delete"), 500);

  await ask(names);
  await cluster.pass();
  await ask([]);
  const all = await cleanup();
  assert.equal(doneIn(all.report, "delete"), 4 * FEATURES);

  const observations = some.requests.filter(({ path }) => path.endsWith("/featureservices")).length;
  return [
    row(`${FEATURES} features in ${NAMESPACES} namespaces: requests when idle`, "", "", idle.requests.length, 60, ""),
    row("  to install one", "", "", one.requests.length, 200, ""),
    row("  to clean up all", "", "", all.requests.length, 10_000, ""),
    row("  observations for 500 deletes", "", "", observations, undefined, ""),
  ];
}
