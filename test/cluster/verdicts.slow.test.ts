// Every command prints or carries out one verdict, and a preview says what will really happen.
import { describe, expect, it } from "vitest";
import { redis, served, sleeper } from "../../dev/harness/add-ons.ts";
import { changes, definition, definitionMap, deployment } from "../../dev/harness/builders.ts";
import { run } from "../../dev/harness/cli.ts";
import { withMetadata } from "../../shared/kubernetes/objects/object.ts";
import { useCluster } from "../support/cluster.ts";
import { cacheIn, previewsIn } from "../support/previews.ts";

const cluster = useCluster({ audit: false });

it("a source that is added to the list changes scan, plan, why, status and a pass", async () => {
  const cache = withMetadata(redis(cluster.ns), { annotations: { "example.test/booked": "demo" } });
  await cluster.apply(...served(cache));
  await cluster.install({ features: [sleeper(cache, { gracePeriod: "0s" })] });
  const answers = async (...flags) => {
    const ask = async (args) => {
      const env = { KUBECONFIG: cluster.plane.admin.kubeconfig };
      const { stdout } = await run(process.execPath, [...flags, "cli/main.ts", ...args.split(" "), "-o", "json"], {
        env,
      });
      return JSON.parse(stdout);
    };
    return [
      (await ask(`scan -n ${cluster.ns}`)).candidates[0].state,
      changes(await ask("plan")),
      (await ask("why cache")).features[0].neededBy.map(({ source }) => source.name),
      (await ask("status")).features[0].demand,
      changes(await ask("reconcile")).at(-1),
    ];
  };
  expect(await answers("--import", "./test/support/own-source.ts")).toEqual([
    "used",
    [],
    ["demo"],
    "Needed",
    undefined,
  ]);
  expect(await answers()).toEqual([
    "idle",
    ["sleep planned Unused Deployment/cache"],
    [],
    "Unused",
    "sleep done Unused Deployment/cache",
  ]);
});

it("a cycle and what it calls sleep in one pass, callers first", async () => {
  const calling = (name, ...callees) =>
    redis(cluster.ns, name, { container: { args: callees.map((one) => `${one}:6379`) } });
  const all = [calling("ping", "pong"), calling("pong", "ping", "base"), calling("base")];
  await cluster.apply(...all.flatMap((one) => served(one)));
  await cluster.install({ features: all.map((one) => sleeper(one)) });
  const done = changes(await cluster.markAndSweep());
  expect(done).toEqual(["ping", "pong", "base"].map((name) => `sleep done Unused Deployment/${name}`));
});

it("scan gives each mock its own askers, and calls one that has none idle", async () => {
  const asking = (name) =>
    definitionMap(cluster.ns, name, definition({}, { "x-housekeeper": { features: ["mocking"] } }));
  await cluster.install({ catalogs: ["mocking"] });
  await cluster.apply(asking("stock"), asking("orders"), asking("gone"));
  await cluster.pass();
  await cluster.remove(asking("gone"));
  const { candidates } = await cluster.json("scan -n housekeeper-mocks");
  expect(candidates.map(({ state, usedBy }) => [state, ...usedBy.map(({ source }) => source.name)])).toEqual([
    ["idle"],
    ["used", "orders"],
    ["used", "stock"],
  ]);
});

describe("a preview", () => {
  const { policy, addPreviews, counts, afterGrace } = previewsIn(cluster);
  const forecastIn = async () =>
    (await cluster.json("status")).changes.map(({ thenHeld }) => thenHeld?.reason ?? "sleeps");

  it.for([
    [3, ["PossibleCallers", "TooManyRemovals", "TooManyRemovals", "TooManyRemovals"]],
    [2, ["PossibleCallers", "sleeps", "sleeps"]],
  ])("of %i idle add-ons and a suspected one names the holds that are waiting", async ([idle, expected]) => {
    const namespaces = await addPreviews(idle + 1);
    await cluster.apply(deployment(namespaces[0], "shop"));
    await cluster.install({ features: [policy()], settings: { maxRemovals: 2 } });
    await cluster.pass();
    expect((await forecastIn()).toSorted()).toEqual(expected);
    const { stdout } = await cluster.cli("status");
    expect([stdout.includes("will be held: PossibleCallers"), stdout.includes("sleeps in")]).toEqual([
      true,
      idle === 2,
    ]);
    await afterGrace();
    expect(await counts(namespaces)).toEqual(expected.map((fate) => (fate === "sleeps" ? 0 : 3)));
  });

  it("with no Prometheus shows no hold that the passes may not have, and promises no sleep", async () => {
    const [namespace] = await addPreviews(1);
    await cluster.install({ features: [sleeper(cacheIn(namespace), { gracePeriod: "0s", traffic: {} })] });
    expect((await cluster.json("status")).changes).toMatchObject([{ action: "sleep", proviso: expect.any(String) }]);
    expect((await cluster.cli("status")).stdout).toContain("depends on its traffic");
    expect(changes(await cluster.json("cleanup"))).toEqual(["keep held TrafficUnknown Deployment/cache"]);
  });
});
