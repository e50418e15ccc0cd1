// Rule 9: only the asker lets go. Every hold here has a twin in which the removal does happen.
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { PAST_GRACE, scenesIn, SETTINGS } from "./support/scenes.ts";
import { changes, crdOf, custom, definition, definitionMap, feature } from "../support/builders.ts";
import { status } from "../support/proxy.ts";
import { catalogFeatures } from "../../cli/operations/install/choices.ts";
import { thisRelease } from "../../infra/catalog/index.ts";

const cluster = useCluster({ controllers: false, kusk: false });
const { serviceOf, plain, standing, answering, mend } = scenesIn(cluster);

const object = { type: "object" };
const POLICIES = crdOf("Limit", "limits", {
  ...object,
  properties: { rateLimit: { ...object, properties: { global: { type: "boolean" } } }, text: { type: "string" } },
});
const NOW = { gracePeriod: "0s" };
const RULE = { apiVersion: "example.test/v1", kind: "Limit", path: "spec.rateLimit.global" };
const TYPO = { ...RULE, path: "spec.ratelimit.global" };
const SOURCE = { apiVersion: "example.test/v1", kind: "Limit", path: "spec.text", optional: true };
const HELD = ["keep held ConfigurationChanged Service/store"];
const REMOVED = ["delete done Unused Service/store"];

const policy = (name = "limit", spec = { rateLimit: { global: true } }) => custom("Limit", cluster.ns, name, spec);
const store = (...rules) =>
  feature("store", { neededWhen: rules.map((rule) => ({ object: rule })), resources: [serviceOf("store")] });
const setRules = (...rules) => cluster.patch(store(), { spec: { neededWhen: store(...rules).spec.neededWhen } });
const touch = (asker) => cluster.patch(asker, { metadata: { annotations: { edited: String(Math.random()) } } });
const passed = async () => changes(await cluster.pass());

async function asked(features = [store(RULE)], askers = [policy()], settings = NOW) {
  await cluster.install({ features, settings });
  await cluster.apply(...askers);
  expect((await cluster.pass()).problems).toEqual([]);
  expect(await standing()).toContain("store");
}

async function heldByTypo() {
  await asked();
  await setRules(TYPO);
  expect(await passed()).toEqual(HELD);
}

beforeEach(() => cluster.addCrds(POLICIES));
afterEach(() =>
  cluster.admin
    .request({ method: "DELETE", path: `/apis/example.test/v1/namespaces/${cluster.ns}/limits` })
    .catch(() => {}),
);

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

  it("deleting the rule outright, but not another rule", async () => {
    const other = { ...RULE, path: "spec.text" };
    await asked([store(RULE, other)]);
    await setRules(TYPO, other);
    await cluster.pass();
    await setRules(TYPO);
    expect(await passed()).toEqual(HELD);
    await setRules();
    expect(await passed()).toEqual(REMOVED);
  });

  it.each([
    ["an upgrade", HELD, (release) => cluster.install({ catalogs: ["own"], release })],
    [
      "an upgrade through GitOps",
      HELD,
      (release) => cluster.apply(...catalogFeatures(release, { catalogs: ["own"], images: {} })),
    ],
    ["a person", REMOVED, () => setRules()],
  ])("dropping a catalog's rule, by %s", async (_, expected, drop) => {
    const releaseOf = (...rules) => ({ ...thisRelease(), catalogs: new Map([["own", [store(...rules)]]]) });
    await cluster.install({ catalogs: ["own"], release: releaseOf(RULE), settings: NOW });
    await cluster.apply(policy());
    await cluster.pass();
    await drop(releaseOf());
    expect(await passed()).toEqual(expected);
  });
});

describe("lost settings", () => {
  const asker = () => policy("limit", { text: definition({ "x-store": true }) });
  const askedBySource = () => asked([plain("store")], [asker()], { sources: [SOURCE] });
  const afterGrace = async () => changes(await cluster.markAndSweep());

  it.each([
    ["deleted", () => cluster.remove(SETTINGS)],
    ["emptied", () => cluster.setSettings("")],
    ["left with only a comment", () => cluster.setSettings("# nothing\n")],
  ])("hold when they were %s and install has run, which says what was lost", async (_, lose) => {
    await askedBySource();
    await lose();
    expect(await cluster.pass()).toMatchObject({
      problems: [{ reason: "InvalidSettings", message: expect.stringContaining("housekeeper install") }],
    });
    await touch(asker());
    expect((await cluster.install()).notes.join()).toContain('"path":"spec.text"');
    expect(await afterGrace()).toEqual(HELD);
  });

  it("hold when install fills them before any pass has seen them empty", async () => {
    await askedBySource();
    await cluster.setSettings("");
    await cluster.install();
    expect(await afterGrace()).toEqual(HELD);
  });

  it.each([
    ["misspelt", HELD, () => ({ sources: [{ ...SOURCE, path: "spec.txet" }] })],
    ["lost with all else", HELD, () => ({})],
    ["deleted in place", REMOVED, () => ({ sources: [] })],
    [
      "excluded",
      REMOVED,
      () => ({ sources: [SOURCE], excludedSources: [{ kind: "Limit", namespace: cluster.ns, name: "limit" }] }),
    ],
  ])("a source that is %s", async (_, expected, settings) => {
    await askedBySource();
    await cluster.setSettings(settings());
    expect(await afterGrace()).toEqual(expected);
  });
});

describe("a FeatureService that is made anew", () => {
  it("holds what was Enabled, until a person sets a mode", async () => {
    await cluster.install({ features: [plain("store")], settings: NOW });
    await cluster.patch(plain("store"), { spec: { mode: "Enabled" } });
    await cluster.pass();
    await cluster.removeCrd("featureservices.housekeeper.dev");
    await cluster.install({ features: [plain("store")] });
    expect((await cluster.pass()).changes).toMatchObject([
      { reason: "ConfigurationChanged", message: expect.stringContaining("was Enabled") },
    ]);
    await cluster.patch(plain("store"), { spec: { mode: "Disabled" } });
    expect(await passed()).toEqual(["delete done Disabled Service/store"]);
  });

  it("holds under a new name while a definition asks for the old one", async () => {
    const byName = definitionMap(cluster.ns, "orders", definition({}, { "x-housekeeper": { features: ["store"] } }));
    await asked([store()], [byName]);
    await cluster.remove(store());
    await cluster.install({ features: [feature("cache", store().spec)] });
    expect(await passed()).toEqual(HELD);
    expect(await passed()).toEqual(HELD);
    await cluster.remove(byName);
    expect(await passed()).toEqual(REMOVED);
  });
});
