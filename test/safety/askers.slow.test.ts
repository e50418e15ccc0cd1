// Rule 9: only the asker lets go. Every hold here has a twin in which the removal does happen.
import { describe, expect, it } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { PAST_GRACE, scenesIn } from "./support/scenes.ts";
import { HELD, REMOVED, RULE, TYPO, usePolicies } from "./support/policies.ts";
import { changes } from "../../dev/harness/builders.ts";
import { status } from "../../dev/harness/proxy.ts";
import { catalogFeatures } from "../../cli/operations/catalog/choices.ts";
import { thisRelease } from "../../infra/catalog/index.ts";

const cluster = useCluster({ kusk: false });
const { plain, answering, mend } = scenesIn(cluster);
const { policy, store, setRules, touch, passed, asked, heldByTypo } = usePolicies(cluster);

describe("a slip in a rule", () => {
  it.each([
    ["path", TYPO, 'a Limit has no field spec.ratelimit (did you mean "rateLimit"?)'],
    [
      "group",
      { ...RULE, apiVersion: "exampel.test/v1" },
      'serves no group exampel.test (did you mean "example.test"?)',
    ],
  ])("holds for a misspelt %s, which install names, until the asker is gone", async (_, rule, nearMiss) => {
    await asked();
    const installed = await cluster.install({ features: [store(rule)] });
    expect(installed.warnings).toMatchObject([
      { reason: "NeverAskedFor", message: expect.stringContaining(nearMiss) },
      { reason: "NoLongerNeeded", feature: "store" },
    ]);
    expect((await cluster.cli("doctor")).stdout).toContain(nearMiss);

    const report = await cluster.pass();
    expect([changes(report), report.problems]).toEqual([HELD, []]);
    expect(report.changes[0].message).toMatch(/Limit test-\d+\/limit .*housekeeper cleanup --feature store/);
    expect((await cluster.get(store())).status.conditions[0].reason).toBe("ConfigurationChanged");
    expect(await cluster.writesDuring(() => cluster.pass())).toEqual([]);

    await cluster.remove(policy());
    expect(await passed()).toEqual(REMOVED);
  });

  it("is not what an asker's own edit is: then the feature goes", async () => {
    await asked();
    await cluster.patch(policy(), { spec: { rateLimit: { global: false } } });
    expect(await passed()).toEqual(REMOVED);
  });

  it("holds although the asker's status has changed, or it was edited while it still counted", async () => {
    await asked();
    await touch(policy());
    await cluster.pass();
    await cluster.patch(policy(), { status: { seen: true } }, "/status");
    await setRules(TYPO);
    expect(await passed()).toEqual(HELD);
  });

  it("outlasts edits to the asker and a namesake, and ends when the asker counts again", async () => {
    await heldByTypo();
    await touch(policy());
    expect(await passed()).toEqual(HELD);
    await cluster.remove(policy());
    await cluster.apply(policy("limit", { rateLimit: { global: true }, text: "new" }));
    expect(await passed()).toEqual(HELD);

    await setRules(RULE);
    expect(await passed()).toEqual([]);
    await cluster.patch(policy(), { spec: { rateLimit: null } });
    expect(await passed()).toEqual(REMOVED);
  });

  it("is remembered while others still ask in another way", async () => {
    const others = ["a", "b", "c", "d"].map((name) => policy(name, { text: "other" }));
    const byText = { ...RULE, path: "spec.text" };
    await asked([store(RULE, byText)], [...others, policy()]);
    await setRules(TYPO, byText);
    await cluster.pass();
    await touch(policy());
    await cluster.remove(...others);
    expect(await passed()).toEqual(HELD);
  });

  it("holds what is needed only through the held feature, which otherwise follows it", async () => {
    const dependent = store(RULE);
    await asked([{ ...dependent, spec: { ...dependent.spec, dependsOn: ["base"] } }, plain("base")]);
    await setRules(TYPO);
    expect(await passed()).toEqual(["keep held ConfigurationChanged Service/base", ...HELD]);
    await setRules(RULE);
    await cluster.patch(store(), { spec: { dependsOn: [] } });
    expect(await passed()).toContain("delete done Unused Service/base");
  });
});

describe("an asker that does not count", () => {
  it("holds while it cannot be read, but that begins no lasting hold", async () => {
    await asked();
    await cluster.patch(policy(), { spec: { rateLimit: null } });
    answering(({ query }) => query.has("fieldSelector"), status(403, "Forbidden"));
    expect(await passed()).toEqual(HELD);
    mend();
    expect(await passed()).toEqual(REMOVED);
  });

  it("begins no hold when it is only the list that fails", async () => {
    await asked();
    answering(({ path }) => path === "/apis/example.test/v1/limits", status(500, "InternalError"));
    expect(await passed()).toEqual(["keep held Unknown Service/store"]);
    mend();
    await cluster.patch(policy(), { spec: { rateLimit: null } });
    expect(await passed()).toEqual(REMOVED);
  });

  it("is gone once it is being deleted", async () => {
    await heldByTypo();
    await cluster.patch(policy(), { metadata: { finalizers: ["example.test/slow"] } });
    await cluster.remove(policy());
    expect(await passed()).toEqual(REMOVED);
    await cluster.patch(policy(), { metadata: { finalizers: null } });
  });

  it("is gone with its CRD", async () => {
    await heldByTypo();
    await cluster.removeCrd("limits.example.test");
    expect(await passed()).toEqual(REMOVED);
  });
});

describe("a person's decision ends a hold", () => {
  it("a cleanup, after which automatic passes finish the grace period", async () => {
    await heldByTypo();
    await cluster.setSettings({ gracePeriod: "15m" });
    expect(changes(await cluster.cleanup({ features: ["store"] }, { dryRun: true }))).toEqual([
      "mark planned Unused Service/store",
    ]);
    expect(await passed()).toEqual(HELD);
    expect((await cluster.cleanup()).changes[0].message).toContain("this cleanup ends a hold: Limit");
    cluster.advance(PAST_GRACE);
    expect(await passed()).toEqual(REMOVED);
  });

  it("a change of mode", async () => {
    await heldByTypo();
    await cluster.patch(store(), { spec: { mode: "Enabled" } });
    await cluster.pass();
    await cluster.patch(store(), { spec: { mode: "Auto" } });
    expect(await passed()).toEqual(REMOVED);
  });

  it("but deleting the rule is none, since a bad merge looks the same", async () => {
    await asked();
    await setRules();
    expect(await passed()).toEqual(HELD);
    expect(changes(await cluster.cleanup({ features: ["store"] }))).toEqual(REMOVED);
  });

  it.each([
    ["an upgrade", (release) => cluster.install({ catalogs: ["own"], release })],
    [
      "an upgrade through GitOps",
      (release) => cluster.apply(...catalogFeatures(release, { catalogs: ["own"], images: {} })),
    ],
  ])("nor is it one if %s drops a catalog's rule", async (_, drop) => {
    const releaseOf = (...rules) => ({ ...thisRelease(), catalogs: new Map([["own", [store(...rules)]]]) });
    await cluster.install({ catalogs: ["own"], release: releaseOf(RULE), settings: { gracePeriod: "0s" } });
    await cluster.apply(policy());
    await cluster.pass();
    await drop(releaseOf());
    expect(await passed()).toEqual(HELD);
  });
});
