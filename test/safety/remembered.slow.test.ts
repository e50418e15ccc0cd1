// What is remembered about a workload is in its namespace's report, and no one loss or tenant takes it away.
import { describe, expect, it, vi } from "vitest";
import { callerIn, fromSecret, redis, served, withVariables } from "../../dev/harness/add-ons.ts";
import { changes, reasons, statefulSet } from "../../dev/harness/builders.ts";
import { onFirst, status } from "../../dev/harness/proxy.ts";
import { withoutServerFields } from "../../shared/kubernetes/objects/object.ts";
import { mapInParallel } from "../../shared/util/collections.ts";
import { useCluster } from "../support/cluster.ts";
import { cacheIn, PAST_POLICY_GRACE, previewsIn } from "../support/previews.ts";
import { RECORD, reportOf } from "./support/scenes.ts";
import { SourceCache } from "../../shared/reading/source-cache.ts";

const cluster = useCluster({ kusk: false, audit: false });
const { policy, addPreviews, counts, afterGrace, asleep } = previewsIn(cluster);

describe("a sleeping add-on wakes with its count", () => {
  const replace = async (namespace, meanwhile) => {
    const exported = withoutServerFields(await cluster.get(cacheIn(namespace)));
    await cluster.remove(exported);
    await meanwhile();
    await cluster.apply(exported);
  };
  it.for([
    ["it is replaced by its own export", (ns) => replace(ns, () => {}), []],
    ["a pass runs while it is being replaced", (ns) => replace(ns, () => cluster.pass()), []],
    ["the record is lost", () => cluster.remove(RECORD), []],
    ["its report is lost", (ns) => cluster.remove(reportOf(ns)), ["CountRecovered"]],
    ["a restore drops its report's status", (ns) => cluster.patch(reportOf(ns), { status: null }), []],
  ])("after %s", async ([, lose, warnings]) => {
    const [preview] = await asleep(1);
    await lose(preview);
    await cluster.apply(callerIn(preview));
    const report = await cluster.pass();
    expect([await counts([preview]), report.problems]).toEqual([[3], []]);
    expect(report.warnings.map(({ reason }) => reason)).toEqual(warnings);
  });
});

it("a called add-on at zero whose count is nowhere is a problem", async () => {
  const [preview] = await asleep(1);
  await cluster.remove(RECORD, reportOf(preview));
  await cluster.apply(callerIn(preview));
  const { problems, warnings } = await cluster.pass();
  expect([...problems, ...warnings]).toMatchObject([{ reason: "ScaledToZero" }]);
});

describe("with no ServiceReports, nothing new sleeps and what sleeps still wakes", () => {
  const refuse = (applies) => {
    cluster.proxy.intercept = (request) =>
      request.path.includes("/servicereports") && applies(request)
        ? status(403, "Forbidden", 'User "housekeeper" cannot list resource "servicereports"')
        : undefined;
  };
  it.for([
    ["the CRD is gone", () => cluster.removeCrd("servicereports.housekeeper.dev")],
    ["they may not be read", () => refuse(() => true)],
    ["they may not be written", () => refuse(({ method }) => method !== "GET")],
  ])("%s", async ([, lose]) => {
    const [sleeping] = await asleep(1);
    const [idle] = await addPreviews(1);
    await lose();
    await cluster.apply(callerIn(sleeping));
    const { problems } = await afterGrace();
    expect(await counts([sleeping, idle])).toEqual([3, 3]);
    expect(problems.map(({ message }) => message).join()).toContain("housekeeper install");

    cluster.proxy.intercept = undefined;
    await cluster.install({ features: [policy()] });
    expect((await afterGrace()).problems).toEqual([]);
    expect(await counts([sleeping, idle])).toEqual([3, 0]);
  });
});

describe("one namespace", () => {
  it("cannot speak for another through its report", async () => {
    const [forger, victim] = await addPreviews(2);
    await cluster.patch(cacheIn(victim), { spec: { replicas: 0 } });
    await cluster.apply(callerIn(victim));
    await cluster.install({ features: [policy()] });
    await afterGrace();
    const { memory } = await cluster.report(forger);
    const forged = JSON.parse(JSON.stringify(memory).replaceAll(forger, victim));
    await cluster.patch(reportOf(forger), { memory: forged });
    await cluster.pass();
    expect(await counts([victim])).toEqual([0]);
    expect(JSON.stringify((await cluster.report(forger)).memory)).not.toContain(victim);
  });

  it.for([1000, 5000])(
    "does not push another's former caller out of the memory, with %i Secret references in each workload",
    async (length) => {
      const [quiet, loud] = await addPreviews(2);
      const shop = await cluster.freshNamespace();
      cluster.leftovers.push(shop);
      await cluster.apply(withVariables(shop, "api", { STORE: `cache.${quiet}:6379` }));
      await cluster.install({ features: [policy()] });
      await cluster.pass();
      await cluster.apply(withVariables(shop, "api", { STORE: fromSecret("store", "url") }));
      for (let index = 0; index < 45; index++) {
        const env = Array.from({ length }, (_, at) => ({
          name: `V${at}`,
          valueFrom: fromSecret(`s${index}`, `k${at}`),
        }));
        await cluster.apply(
          statefulSet(loud, `noisy-${index}`, {
            container: { env: [{ name: "URL", value: "redis://cache" }, ...env] },
          }),
        );
      }
      const { features } = await afterGrace();
      expect(await counts([quiet, loud])).toEqual([3, 3]);
      expect(features.find(({ name }) => name.includes(`/${quiet}/`)).possibleCallers[0]).toMatchObject({
        reason: "MovedToSecret",
      });
      expect(JSON.stringify(await cluster.report(loud)).length).toBeLessThan(256_000);
    },
  );

  it("with 1,900 add-ons at zero takes no other out of the policy", async () => {
    const [other] = await asleep(1);
    const [crowded] = await addPreviews(1);
    const addOns = Array.from({ length: 1900 }, (_, index) =>
      redis(crowded, `redis-${index}`, { spec: { replicas: 0 } }),
    );
    await mapInParallel(addOns, (one) => cluster.apply(one));
    const report = await afterGrace();
    expect([await counts([other]), changes(report).filter((one) => one.startsWith("wake"))]).toEqual([[0], []]);
    await cluster.apply(callerIn(other));
    await cluster.pass();
    expect(await counts([other])).toEqual([3]);
    await cluster.kubectl(`delete --raw /apis/apps/v1/namespaces/${crowded}/deployments`);
  });

  it("that fills its report keeps only its own further add-ons awake", async () => {
    const [other] = await asleep(1);
    const [crowded] = await addPreviews(1);
    const addOns = Array.from({ length: 300 }, (_, index) => redis(crowded, `redis-${index}`));
    await Promise.all(addOns.map((one) => cluster.apply(...served(one, { clusterIP: "None" }))));
    await cluster.setSettings({ maxRemovals: 1000 });
    const report = await afterGrace();
    expect([await counts([other]), reasons(report).filter((reason) => reason !== "RecordFull")]).toEqual([[0], []]);
    expect(changes(report).filter((one) => one.startsWith("wake"))).toEqual([]);
    const slept = (await cluster.list("apps/v1", "Deployment", crowded)).filter(({ spec }) => spec.replicas === 0);
    const stored = await cluster.report(crowded);
    expect(slept.length).toBeGreaterThan(100);
    expect(stored.memory.sleeping).toHaveLength(slept.length);
    expect(slept.length).toBeLessThan(300);
    expect(JSON.stringify(stored).length).toBeLessThan(256_000);
  });
});

// A pass goes ahead of the reports only when there are many, and then has a check of its own.
it.for(["few", "many"])("a warm pass among %s reports goes by no list older than its count", async (reports) => {
  const [preview] = await addPreviews(1);
  await cluster.install({ features: [policy()] });
  const warm = { sourceCache: new SourceCache(0) };
  if (reports === "few") vi.spyOn(warm.sourceCache, "hasSettledReports", "get").mockReturnValue(false);
  for (const _ of [1, 2]) await cluster.pass(warm);
  cluster.advance(PAST_POLICY_GRACE);
  const listed = Promise.withResolvers();
  const holdReports = onFirst(
    ({ path }) => path.endsWith("/servicereports"),
    async () => {
      await listed.promise;
      await cluster.patch(cacheIn(preview), { spec: { replicas: 5 } });
      await cluster.cleanup({ skipGracePeriod: true });
    },
  );
  cluster.proxy.intercept = (request, forward) =>
    request.path === "/apis/apps/v1/deployments" ? forward().finally(listed.resolve) : holdReports(request, forward);
  expect(changes(await cluster.pass(warm))).toEqual([]);
  await cluster.apply(callerIn(preview));
  await cluster.pass(warm);
  expect(await counts([preview])).toEqual([5]);
});

it("a report that has been rewritten carries no managed fields, which every list would pay for", async () => {
  const [preview] = await asleep(1);
  const { metadata, memory } = await cluster.report(preview);
  expect([metadata.managedFields, memory.sleeping.map(([key]) => key)]).toEqual([
    undefined,
    [`apps/Deployment/${preview}/cache`],
  ]);
});

it("a warm pass sees a namespace leave a policy, and get a keep directive", async () => {
  const [left, kept, same] = await asleep(3);
  const warm = { sourceCache: new SourceCache(0) };
  for (const _ of [1, 2]) await cluster.pass(warm);
  await cluster.kubectl(`label namespace ${left} env-`);
  await cluster.kubectl(`annotate namespace ${kept} housekeeper.dev/keep=true`);
  await cluster.pass(warm);
  expect(await counts([left, kept, same])).toEqual([3, 3, 0]);
});
