// The rules of removal, for one namespace's instance and its alias.
import { beforeEach, expect, it } from "vitest";
import {
  changes,
  configMap,
  definitionMap,
  demandFor,
  featureOf,
  namespaceOf,
  reasons,
  service,
  UNREADABLE,
} from "../../dev/harness/builders.ts";
import { status } from "../../dev/harness/proxy.ts";
import { useCluster } from "../support/cluster.ts";
import { teamsIn } from "../support/teams.ts";
import { listsDefinitions, reportOf, scenesIn } from "./support/scenes.ts";

const cluster = useCluster({ kusk: false, audit: false });
const { answering } = scenesIn(cluster);
const { otherNamespace } = teamsIn(cluster);
let each, teams;

const alias = (namespace) =>
  service(namespace, "cache", { type: "ExternalName", externalName: "cache.test", selector: undefined });
const withdraw = (...namespaces) => cluster.remove(...namespaces.map((one) => demandFor(one, "each")));

/** For each team: how many of its two objects exist. */
async function standing() {
  const served = (await cluster.list("v1", "ConfigMap", cluster.ns)).map(({ data }) => data.team);
  return Promise.all(teams.map(async (one) => Number(served.includes(one)) + Number(await cluster.exists(alias(one)))));
}

beforeEach(async () => {
  teams = [await otherNamespace(), await otherNamespace()];
  const own = configMap(cluster.ns, "for-${instance}", { team: "${source.namespace}" });
  each = featureOf("each", [own, alias("${source.namespace}")], { perNamespace: true });
  await cluster.install({ features: [each] });
  await cluster.apply(...teams.map((one) => demandFor(one, "each")));
  await cluster.pass();
});

it("goes with its own namespace's last asker", async () => {
  await cluster.apply(demandFor(teams[1], "each", "too"));
  await withdraw(...teams);
  await cluster.markAndSweep();
  expect(await standing()).toEqual([0, 2]);
});

it("is held by an unreadable definition in its own namespace alone", async () => {
  await cluster.apply(definitionMap(teams[1], "broken", UNREADABLE));
  await withdraw(...teams);
  await cluster.markAndSweep();
  expect(await standing()).toEqual([0, 2]);
});

it.for([
  ["a failed list", () => answering(listsDefinitions, status(500, "InternalError")), "Unknown"],
  [
    "a slip in its rule",
    () => cluster.patch(each, { spec: { neededWhen: [{ operation: { path: "x-eahc" } }] } }),
    "ConfigurationChanged",
  ],
  ["maxRemovals", () => cluster.setSettings({ maxRemovals: 1 }).then(() => withdraw(...teams)), "TooManyRemovals"],
  ["a deleted feature", () => cluster.remove(each), "Orphaned"],
])("is held by %s", async ([, arrange, reason]) => {
  await arrange();
  expect(changes(await cluster.markAndSweep())).toContain(`keep held ${reason} Service/cache`);
  expect(await standing()).toEqual([2, 2]);
});

it("fails no pass while its namespace is being deleted, and goes after it", async () => {
  await cluster.remove(namespaceOf(teams[0]), alias(teams[0]), reportOf(teams[0]));
  expect(reasons(await cluster.pass())).toEqual([]);
  await withdraw(teams[0]);
  expect([reasons(await cluster.markAndSweep()), await standing()]).toEqual([[], [0, 2]]);
});

it("keeps its alias through uninstall, as an object that is no longer ours", async () => {
  expect((await cluster.json("uninstall --yes")).problems).toEqual([]);
  expect(await standing()).toEqual([2, 2]);
  expect((await cluster.get(alias(teams[0]))).metadata.labels ?? {}).toEqual({});
});
