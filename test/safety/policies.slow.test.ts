// A SleepPolicy under the functions' own rights. Each case in which an add-on stays has a twin in which one sleeps.
import { describe, expect, it } from "vitest";
import { callerIn, redis, served, sleeper, withVariables } from "../../dev/harness/add-ons.ts";
import { deployment, MINUTE, namespaceOf, reasons } from "../../dev/harness/builders.ts";
import { status } from "../../dev/harness/proxy.ts";
import { marksIn, summaryOf } from "../../shared/aws/fleet/summary.ts";
import { useCluster } from "../support/cluster.ts";
import { cacheIn, PAST_POLICY_GRACE, POLICY_ID, previewsIn } from "../support/previews.ts";
import { isRecordWrite, RECORD } from "./support/scenes.ts";

const cluster = useCluster({ kusk: false, audit: false });
const { policy, addPreviews, counts, afterGrace, asleep } = previewsIn(cluster);
const KEEP = { metadata: { labels: { "housekeeper.dev/keep": "true" } } };
const statusOf = async (name?) => (await cluster.get(policy({}, name))).status;

describe("a policy", () => {
  it("covers only what it runs, and never kube-system or our own namespace", async () => {
    const [preview] = await addPreviews(1);
    const memcached = deployment(preview, "sessions", { container: { image: "memcached:1" } });
    const ours = ["kube-system", "housekeeper-system"];
    await cluster.install({ features: [policy({ runs: ["Redis"] })] });
    for (const name of ours) await cluster.patch(namespaceOf(name), { metadata: { labels: { env: cluster.ns } } });
    await cluster.apply(...served(memcached), ...ours.flatMap((name) => served(cacheIn(name))));
    await afterGrace();
    expect([await counts([preview, ...ours]), (await cluster.get(memcached)).spec.replicas]).toEqual([[0, 3, 3], 1]);
    await cluster.remove(...served(cacheIn("kube-system")));
  });

  it.for([
    ["its namespace loses the label", (ns) => cluster.patch(namespaceOf(ns), { metadata: { labels: { env: null } } })],
    ["its namespace is marked keep", (ns) => cluster.patch(namespaceOf(ns), KEEP)],
    ["it is marked keep", (ns) => cluster.patch(cacheIn(ns), KEEP)],
    [
      "a second policy covers it",
      (ns) =>
        cluster.apply(policy({ namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": ns } } }, "other")),
    ],
  ])("wakes an add-on, and leaves it awake, when %s", async ([, change]) => {
    const namespaces = await asleep(2);
    await change(namespaces[0]);
    await afterGrace();
    expect(await counts(namespaces)).toEqual([3, 0]);
  });

  it("wakes everything when it is deleted, even after another install", async () => {
    const namespaces = await asleep(2);
    await cluster.remove(policy());
    await cluster.install();
    expect((await cluster.pass()).problems).toEqual([]);
    expect(await counts(namespaces)).toEqual([3, 3]);
    expect((await cluster.get(RECORD)).binaryData).toBeUndefined();
  });

  it("yields to a FeatureService, and with another policy both say why", async () => {
    const [listed, shared] = await addPreviews(2);
    await cluster.install({ features: [policy(), policy({}, "other"), sleeper(cacheIn(listed))] });
    await afterGrace();
    expect(await counts([listed, shared])).toEqual([0, 3]);
    const message = `it stays awake, since it is under SleepPolicy/other and ${POLICY_ID}; narrow one of them`;
    for (const name of ["previews", "other"])
      expect((await statusOf(name)).holds).toEqual([
        { reason: "ClaimedTwice", count: 1, examples: [`${shared}/cache`], message },
      ]);
  });

  it("forgets a deleted namespace without a word, and wakes nothing in it", async () => {
    const [deleted] = await asleep(2);
    await cluster.remove(namespaceOf(deleted));
    const report = await cluster.pass();
    expect([report.changes, report.problems, report.warnings]).toEqual([[], [], []]);
    expect(await statusOf()).toMatchObject({ namespaces: 1, asleep: 1 });
  });

  it("remembers a caller that moves the address into a Secret", async () => {
    const namespaces = await addPreviews(2);
    const callers = namespaces.map((ns) => withVariables(cluster.ns, `app-${ns}`, { STORE: `cache.${ns}:6379` }));
    await cluster.apply(...callers);
    await cluster.install({ features: [policy()] });
    await cluster.pass();
    const moved = { STORE: { secretKeyRef: { name: "app", key: "store" } } };
    await cluster.remove(callers[1]);
    await cluster.apply(withVariables(cluster.ns, callers[0].metadata.name, moved));
    await afterGrace();
    expect(await counts(namespaces)).toEqual([3, 0]);
  });
});

describe("what a policy cannot read", () => {
  const refusing = (plural) => () => {
    cluster.proxy.intercept = ({ path }) => (path.endsWith(`/${plural}`) ? status(403, "Forbidden") : undefined);
  };
  const invalid = () => cluster.patch(policy(), { spec: { namespaceSelector: { matchLabels: null, matchLabel: {} } } });

  it.for([
    ["the namespaces", refusing("namespaces"), "ReadFailed"],
    ["the Deployments", refusing("deployments"), "ReadFailed"],
    ["the policies", refusing("sleeppolicies"), "ReadFailed"],
    ["its own selector", invalid, "InvalidPolicy"],
  ])("puts nothing to sleep, and wakes what sleeps only if it lasts: %s", async ([, spoil, reason]) => {
    const [sleeping] = await asleep(1);
    const [due] = await addPreviews(1);
    await cluster.pass();
    cluster.advance(PAST_POLICY_GRACE);
    await spoil();
    expect(reasons(await cluster.pass())).toContain(reason);
    expect(await counts([sleeping, due])).toEqual([0, 3]);
    expect(reasons(await afterGrace())).toContain(reason);
    expect(await counts([sleeping, due])).toEqual([3, 3]);

    cluster.proxy.intercept = undefined;
    await cluster.remove(policy());
    await cluster.apply(policy(), callerIn(sleeping));
    await afterGrace();
    expect(await counts([sleeping, due])).toEqual([3, 0]);
  });

  it("puts nothing to sleep whose count could not be stored", async () => {
    const namespaces = await addPreviews(1);
    await cluster.install({ features: [policy()] });
    await cluster.pass();
    cluster.advance(PAST_POLICY_GRACE);
    cluster.proxy.intercept = (request) => (isRecordWrite(request) ? status(403, "Forbidden") : undefined);
    expect([reasons(await cluster.pass()), await counts(namespaces)]).toEqual([
      expect.arrayContaining(["WriteFailed"]),
      [3],
    ]);
  });
});

describe("rule 7 under a policy", () => {
  const install = () => cluster.install({ features: [policy()], settings: { maxRemovals: 2 } });

  it("holds a first run, says how to release it, and lets others go meanwhile", async () => {
    const crowd = await addPreviews(4);
    await cluster.apply(deployment(crowd[3], "app"));
    await install();
    const [problem] = (await afterGrace()).problems;
    expect(problem.message).toBe(
      `the add-ons of 3 namespaces fell idle together, and the limit is 2; if that is right, \`housekeeper cleanup --feature ${POLICY_ID} --yes\` lets them sleep`,
    );
    const [latecomer] = await addPreviews(1);
    await afterGrace();
    expect(await counts([...crowd, latecomer])).toEqual([3, 3, 3, 3, 0]);
    await cluster.cleanup({ features: [POLICY_ID] });
    expect(await counts(crowd)).toEqual([0, 0, 0, 3]);
  });

  it.for([
    [2, [3, 3, 3, 3]],
    [11, [0, 0, 0, 0]],
  ])("judges add-ons that fall idle %i minutes apart, whenever each is due", async ([minutes, expected]) => {
    const namespaces = await addPreviews(4);
    await cluster.apply(...namespaces.map((one) => callerIn(one)));
    await install();
    for (const namespace of namespaces) {
      await cluster.remove(callerIn(namespace));
      await cluster.pass();
      cluster.advance(minutes * MINUTE);
    }
    // The first alone is due in one pass, and all the rest in the next.
    cluster.advance(PAST_POLICY_GRACE - 4 * minutes * MINUTE);
    await cluster.pass();
    // A failed read starts every grace period again, and must not make a crowd of them.
    cluster.proxy.intercept = ({ path }) => (path.endsWith("/pods") ? status(403, "Forbidden") : undefined);
    await cluster.pass();
    cluster.proxy.intercept = undefined;
    await afterGrace();
    expect(await counts(namespaces)).toEqual(expected);
  });

  it("counts namespaces, so that one team's many add-ons hold nobody", async () => {
    const [large, small] = await addPreviews(2);
    await cluster.apply(...["a", "b", "c"].flatMap((name) => served(redis(large, name), { clusterIP: "None" })));
    await install();
    expect([reasons(await afterGrace()), await counts([large, small])]).toEqual([[], [0, 0]]);
  });

  it("holds those whose possible callers all go at once", async () => {
    const namespaces = await addPreviews(3);
    await install();
    for (const namespace of namespaces) await cluster.apply(deployment(namespace, "app"));
    await afterGrace();
    await cluster.remove(...namespaces.map((one) => deployment(one, "app")));
    expect([reasons(await cluster.pass()), await counts(namespaces)]).toEqual([["TooManyRemovals"], [3, 3, 3]]);
  });
});

it("in a fleet, a policy is one feature, and needs one permit", async () => {
  const [idle, used] = await addPreviews(2);
  await cluster.apply(callerIn(used), ...served(redis(idle, "other")));
  await cluster.install({ features: [policy()] });
  const permits = [];
  const pass = () => cluster.runPass({ permits: { read: async () => permits } });
  const { report, decision } = await pass();
  expect(summaryOf(report, decision, 0).features).toMatchObject([{ name: POLICY_ID, demand: "Needed", sleeps: true }]);
  expect(marksIn(decision)).toMatchObject([{ feature: POLICY_ID, isLoss: false }]);
  await cluster.remove(callerIn(used));
  const [marks] = marksIn((await pass()).decision);
  expect(marks.isLoss).toBe(true);

  cluster.advance(PAST_POLICY_GRACE);
  await pass();
  expect(await counts([idle, used])).toEqual([3, 3]);
  permits.push({ feature: POLICY_ID, mark: marks.newest, expires: Infinity });
  await pass();
  expect(await counts([idle, used])).toEqual([0, 0]);
});
