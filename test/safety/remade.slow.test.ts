// Rule 9 where the settings or a FeatureService are lost, renamed or made anew.
import { describe, expect, it } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { scenesIn, SETTINGS } from "./support/scenes.ts";
import { HELD, REMOVED, RULE, SOURCE, usePolicies } from "./support/policies.ts";
import { changes, definition, definitionMap, feature } from "../../dev/harness/builders.ts";

const cluster = useCluster({ kusk: false });
const { plain } = scenesIn(cluster);
const { policy, store, touch, passed, asked } = usePolicies(cluster);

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
    ["deleted in place", HELD, () => ({ sources: [] })],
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
    await cluster.install({ features: [plain("store")], settings: { gracePeriod: "0s" } });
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

  it("holds a renamed dependency until its dependent has the new name, or goes", async () => {
    await asked([feature("user", { ...store(RULE).spec, resources: [], dependsOn: ["store"] }), store()]);
    await cluster.remove(store());
    await cluster.install({ features: [feature("cache", store().spec)] });
    expect(await passed()).toEqual(HELD);
    await cluster.remove(policy());
    expect(await passed()).toEqual(REMOVED);
  });

  it("holds under a new name while a definition asks for the old one", async () => {
    const byName = definitionMap(cluster.ns, "orders", definition({}, { "x-housekeeper": { features: ["store"] } }));
    await asked([store()], [byName]);
    await cluster.remove(store());
    await cluster.install({ features: [feature("cache", store().spec)] });
    expect(await passed()).toEqual(HELD);
    await touch(byName);
    await cluster.remove(feature("cache"));
    await cluster.install({ features: [feature("sessions", store().spec)] });
    expect(await passed()).toEqual(HELD);
    await cluster.remove(byName);
    expect(await passed()).toEqual(REMOVED);
  });
});
