import { describe, expect, it } from "vitest";
import { runDeepPass } from "../../cli/operations/full-scan-pass.ts";
import { changes, configMap, feature, featureOf, reasons } from "../support/builders.ts";
import { looseCrd } from "../support/outside-data.ts";
import { status } from "../support/proxy.ts";
import { useWorld } from "../support/world.ts";
import { LEASE, PAST_GRACE, RECORD, scenesIn, SETTINGS } from "./support/scenes.ts";

const world = useWorld({ controllers: false, audit: false });
const { answering, makeDue, mend, plain, running, serviceOf, standing, twins, withdraw } = scenesIn(world);
const setRecord = (text) => world.patch(RECORD, { data: { "record.json": text } });
const readsSettings = ({ path }) => path.endsWith("/configmaps/housekeeper");

describe("lost configuration", () => {
  it("reports what a deleted FeatureService left, and removes it only in a manual cleanup", async () => {
    await running(["lost", "lost-too", "wanted"]);
    await makeDue("lost");
    await world.remove(feature("lost"), feature("lost-too"));
    expect(changes(await world.markAndSweep())).toEqual([
      "keep held Orphaned Service/lost",
      "keep held Orphaned Service/lost-too",
    ]);
    await world.cleanup({ features: ["lost"] });
    expect(await standing()).toEqual(["lost-too", "wanted"]);
    await world.cleanup();
    expect(await standing()).toEqual(["wanted"]);
  });

  it("takes no feature for deleted while the FeatureServices cannot be listed", async () => {
    await twins();
    answering(({ path }) => path.endsWith("/featureservices"), status(500, "InternalError"));
    expect(reasons(await world.cleanup({ skipGracePeriod: true }))).toEqual(["ReadFailed"]);
    expect(await standing()).toEqual(["spare", "wanted"]);
    mend();
    await world.cleanup({ skipGracePeriod: true });
    expect(await standing()).toEqual(["wanted"]);
  });

  it("ties no object to ourselves, so every service outlives our CRDs and is picked up again", async () => {
    await twins();
    const before = await world.list("v1", "Service", world.ns);
    for (const { metadata } of [...before, await world.get(feature("wanted"))]) {
      expect([metadata.finalizers, metadata.ownerReferences]).toEqual([undefined, undefined]);
    }
    expect(await world.list("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration")).toEqual([]);
    expect(await world.list("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration")).toEqual([]);

    await Promise.all(
      ["featureservices", "flagservices"].map((plural) => world.removeCrd(`${plural}.housekeeper.dev`)),
    );
    expect(reasons(await world.markAndSweep())).toEqual(["NotInstalled"]);
    await world.install({ features: [plain("spare"), plain("wanted")] });
    expect(changes(await world.pass())).toEqual(["mark done Unused Service/spare"]);
    expect(await world.list("v1", "Service", world.ns)).toEqual(before);
  });
});

describe("lost memory", () => {
  it.for([
    ["deleted", () => world.remove(RECORD), []],
    ["cut short", () => setRecord('{"version":1,"places":['), ["InvalidRecord"]],
    [
      "given a mark with no date",
      async () => setRecord(JSON.stringify(await world.record()).replace(/"since":"[^"]*"/, '"since":"0"')),
      ["InvalidRecord"],
    ],
  ])("starts the grace period again when the record is %s", async ([, lose, expected]) => {
    await twins();
    await lose();
    const report = await world.pass();
    expect([changes(report), reasons(report)]).toEqual([["mark done Unused Service/spare"], expected]);
    world.advance(PAST_GRACE);
    expect((await world.pass()).problems).toEqual([]);
    expect(await standing()).toEqual(["wanted"]);
  });

  it("neither writes over a record from a newer release nor removes anything by it", async () => {
    await twins();
    const record = await world.record();
    const newer = await setRecord(JSON.stringify({ ...record, version: record.version + 1 }));
    expect(reasons(await world.cleanup({ skipGracePeriod: true }))).toEqual(["InvalidRecord"]);
    expect([await standing(), await world.get(RECORD)]).toEqual([["spare", "wanted"], newer]);
    await setRecord(JSON.stringify(record));
    await world.pass();
    expect(await standing()).toEqual(["wanted"]);
  });

  it("needs neither the Lease nor the statuses, and believes nothing that a status says", async () => {
    await running(["spare", "waiting", "wanted"]);
    await makeDue("spare");
    await withdraw("waiting");
    await world.remove(LEASE);
    await world.patch(feature("wanted"), { status: null }, "/status");
    await world.patch(feature("waiting"), { status: { removeAt: "2000-01-01T00:00:00Z" } }, "/status");
    expect((await world.pass()).problems).toEqual([]);
    expect(await standing()).toEqual(["waiting", "wanted"]);
    expect((await world.get(feature("wanted"))).status.neededByCount).toBe(1);
  });

  it.for([
    ["missing", () => world.remove(SETTINGS)],
    ["not YAML", () => world.setSettings("gracePeriod: [")],
    ["misspelt", () => world.setSettings("gracePeriood: 24h")],
    ["negative", () => world.setSettings({ gracePeriod: "-1h" })],
    ["not to be read", () => answering(readsSettings, status(500, "InternalError"))],
  ])("removes nothing while the settings are %s", async ([, spoil]) => {
    await twins();
    await spoil();
    expect((await world.markAndSweep()).problems).toMatchObject([{ subject: { name: "housekeeper" } }]);
    await world.cleanup({ skipGracePeriod: true });
    expect(await standing()).toEqual(["spare", "wanted"]);
    mend();
    await world.setSettings({});
    await world.markAndSweep();
    expect(await standing()).toEqual(["wanted"]);
  });
});

describe("cleanup --deep", () => {
  it("finds our strays in kinds and namespaces that nothing names any more, and only ours", async () => {
    await world.addCrds(looseCrd("strays.test", "Stray", "strays", { scope: "Cluster" }));
    const elsewhere = await world.freshNamespace();
    const strays = [
      configMap(elsewhere, "stray"),
      { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "stray", namespace: elsewhere } },
      { apiVersion: "strays.test/v1", kind: "Stray", metadata: { name: "stray" } },
    ];
    const kept = configMap(elsewhere, "kept");
    await running([featureOf("lost", [...strays, kept]), "wanted"]);
    const { labels, annotations } = (await world.get(strays[0])).metadata;
    const copy = await world.apply({ ...kept, metadata: { name: "copy", namespace: elsewhere, labels, annotations } });
    await world.patch(kept, { metadata: { labels: { "housekeeper.dev/keep": "true" } } });
    await world.remove(feature("lost"), RECORD);
    const existing = () => Promise.all([...strays, kept, copy, serviceOf("wanted")].map((one) => world.exists(one)));

    await world.cleanup();
    expect((await world.json("cleanup --deep")).changes).toHaveLength(4);
    expect(await existing()).toEqual([true, true, true, true, true, true]);
    expect(await world.json("cleanup --deep --yes")).toMatchObject({ status: 0 });
    expect(await existing()).toEqual([false, false, false, true, true, true]);
  });

  it("reports a search that could not begin, and removes nothing", async () => {
    await twins();
    const deep = () => runDeepPass(world.functions, { holder: "a test", whenBusy: "wait", cleanup: {} });
    answering(({ path }) => path === "/apis", status(500, "InternalError"));
    expect(reasons(await deep())).toEqual(["ReadFailed"]);
    expect(await standing()).toEqual(["spare", "wanted"]);
    mend();
    await deep();
    expect(await standing()).toEqual(["wanted"]);
  });
});
