// No tenant stops the rest. What needs hundreds of megabytes to show is in memory.slow.test.ts.
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { listsDefinitions, PAST_GRACE, scenesIn } from "./support/scenes.ts";
import {
  configMap,
  definition,
  definitionMap,
  demandFor,
  demands,
  feature,
  MOCKED,
  namespaceOf,
  reasons,
  UNREADABLE,
} from "../../dev/harness/builders.ts";
import { CONFIG_MAPS } from "../../shared/kubernetes/objects/resources.ts";
import { refOf } from "../../shared/kubernetes/objects/object.ts";
import { MAX_FAILING_MS } from "../../shared/engine/execute/write-tracker.ts";
import { status } from "../../dev/harness/proxy.ts";

const cluster = useCluster({ kusk: false });
const { plain, ask, withdraw, standing, answering, running } = scenesIn(cluster);
const MOCKS = "housekeeper-mocks";

const keysOf = (count, text) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${index}.yaml`, text]));
const holding = (name, data, namespace = cluster.ns) => ({ ...definitionMap(namespace, name, ""), data });
const mocked = (name, count = 1, namespace = cluster.ns) => holding(name, keysOf(count, MOCKED), namespace);
const mocks = async () =>
  (await cluster.list("v1", "ConfigMap", MOCKS)).map(({ metadata }) => metadata.name.replace(/^mock-|-\w+$/g, ""));

/** A per-definition feature of one object, where the kinds do not matter. */
function copies(spec = {}) {
  const resources = [namespaceOf(MOCKS), configMap(MOCKS, "mock-${instance}", { text: "${definition}" })];
  return feature("copies", {
    perDefinition: true,
    neededWhen: [{ operation: { path: "x-kusk.mocking" } }],
    resources,
    ...spec,
  });
}

async function withCopies(objects, settings = {}, spec = {}) {
  await running(["a"], { gracePeriod: "0s", ...settings });
  await cluster.install({ features: [copies(spec)] });
  await cluster.apply(...objects);
  return cluster.pass();
}

describe("the mass-deletion limit counts in groups", () => {
  it("in which a source object counts once, however many definitions it held", async () => {
    await withCopies([mocked("many", 100), mocked("waiting")]);
    expect(await mocks()).not.toContain("waiting");
    await cluster.remove(mocked("many"));
    await withdraw("a");
    expect((await cluster.pass()).problems).toEqual([]);
    expect([await mocks(), await standing()]).toEqual([["waiting"], []]);
  });

  it("and a group over the limit holds only itself", async () => {
    const sources = ["one", "two", "three"].map((name) => mocked(name));
    await withCopies(sources, { maxRemovals: 2 });
    await cluster.remove(...sources);
    await withdraw("a");
    expect(reasons(await cluster.pass())).toEqual(["TooManyRemovals"]);
    expect([await mocks(), await standing()]).toEqual([["one", "three", "two"], []]);
  });
});

describe("one namespace", () => {
  it("gets no more instances than maxInstancesPerNamespace", async () => {
    const elsewhere = mocked("other", 1, await cluster.freshNamespace());
    await withCopies([mocked("greedy", 5), elsewhere], {}, { maxInstances: 3, maxInstancesPerNamespace: 2 });
    const { problems } = await cluster.pass();
    await cluster.remove(elsewhere);
    expect(await mocks()).toEqual(["greedy", "greedy", "other"]);
    expect(reasons({ problems })).toEqual(["TooManyInstances"]);
  });
});

describe("one object", () => {
  it.each([
    ["is no definition's name", { "0.yam": MOCKED }],
    ["is unreadable under its new name", { "1.yaml": UNREADABLE }],
  ])("keeps its own mock, and no other, while its only key %s", async (_, data) => {
    await withCopies([mocked("orders"), mocked("spare")]);
    await cluster.apply(holding("orders", data));
    await cluster.remove(mocked("spare"));
    expect((await cluster.pass()).changes.at(-1)).toMatchObject({ action: "keep", reason: "Unknown" });
    expect(await mocks()).toEqual(["orders"]);
    await cluster.apply(holding("orders", { "1.yaml": definition() }));
    await cluster.pass();
    expect(await mocks()).toEqual([]);
  });

  it.each([
    [30_000, ["it holds 30000 definitions, and the limit is 1000; split it"]],
    [1_000, [...Array(20).fill(expect.stringContaining("not an OpenAPI definition")), "and 980 more of this sort"]],
  ])("with %i unreadable keys gives a short report that counts them", async (count, messages) => {
    await running(["a"]);
    await cluster.admin.create(CONFIG_MAPS, holding("junk", keysOf(count, "x")));
    const report = await cluster.pass();
    expect(report.problems).toEqual(
      messages.map((message) => expect.objectContaining({ subject: refOf(holding("junk", {})), message })),
    );
    expect(demands(report)).toEqual({ a: "Needed" });
  });

  it("with a lone surrogate in a path makes no idle pass write", async () => {
    await cluster.install({ features: [plain("a")] });
    await cluster.apply(definitionMap(cluster.ns, "odd", definition({ "x-a": true }).replace("/orders", "/\\ud800")));
    expect((await cluster.pass()).features).toMatchObject([{ neededBy: [{ at: "GET /\uFFFD" }] }]);
    expect(await cluster.writesDuring(() => cluster.pass())).toEqual([]);
  });

  it("that is edited before every read causes no failure, and delays no removal", async () => {
    await withCopies([mocked("busy")]);
    await withdraw("a");
    let edits = 0;
    answering(listsDefinitions, async () => {
      await cluster.apply(holding("busy", keysOf(1, `${MOCKED}\n# ${++edits}`)));
    });
    const report = await cluster.pass();
    expect([report.problems, report.deferred, await standing()]).toEqual([[], undefined, []]);
    expect(edits).toBeLessThan(12);
  });

  it("that asks and stops asking before every read delays no removal", async () => {
    await running(["a", "flapping"], { gracePeriod: "15m" });
    await withdraw("a");
    await cluster.pass();
    cluster.advance(PAST_GRACE);
    let reads = 0;
    answering(listsDefinitions, async () => {
      if ((await standing()).includes("a")) await (++reads % 2 ? ask : withdraw)("flapping");
    });
    expect((await cluster.pass()).deferred).toBeUndefined();
    expect(await standing()).toEqual(["flapping"]);
  });
});

describe("a feature whose writes hang", () => {
  it("is given up for the pass, goes last in the next, and says why in its status", async () => {
    await running(["spare"], { gracePeriod: "0s" });
    await cluster.install({ catalogs: ["mocking"], features: [plain("first"), plain("second")] });
    await cluster.apply(mocked("orders", 30), demandFor(cluster.ns, "first"));
    await withdraw("spare");
    const hangs = ({ method, path }) => method === "PATCH" && path.includes(`/${MOCKS}/deployments/`);
    answering(hangs, () => sleep(MAX_FAILING_MS / 5, status(500, "InternalError", 'failed calling webhook "slow"')));

    expect((await cluster.pass()).deferred).toBeUndefined();
    expect(cluster.proxy.requests.filter(hangs).length).toBeLessThan(20);
    expect(await standing()).toContain("first");
    expect((await cluster.get(feature("mocking"))).status.conditions[1].message).toContain('webhook "slow"');

    // Now the pass ends at the first write that hangs, as it would at its deadline.
    await ask("second");
    await withdraw("first");
    const deadline = new AbortController();
    answering(hangs, () => (deadline.abort(), "hang"));
    expect((await cluster.pass({ signal: deadline.signal })).deferred).toBe("OutOfTime");
    expect((await standing()).filter((name) => name !== "orders-mock")).toEqual(["second"]);
    expect((await cluster.get(plain("second"))).status.conditions[1].reason).toBe("Ready");
  });
});
