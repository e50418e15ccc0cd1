// The checks that hold for the cluster that any release left.
import { brotliDecompressSync } from "node:zlib";
import { beforeAll, expect } from "vitest";
import { AUTH_SERVICE, changes, configMap, demands, MINUTE } from "../../../dev/harness/builders.ts";
import { expectNoOtherProblem, useRestoredCluster } from "./restored-cluster.ts";
import { LEGACY } from "./scenario.ts";

/** Later releases correct two pod templates: flagd's in the code, and Prism's in the catalog. No other may change. */
const CORRECTIONS = ["enableServiceLinks", "nodeSelector"];
const uncorrected = (templates) =>
  JSON.stringify(templates, (key, value) => (CORRECTIONS.includes(key) ? undefined : value));

export function useStoredCluster(version) {
  const { cluster, objects: OBJECTS } = useRestoredCluster(version, "cluster.jsonl");
  const named = (name) => OBJECTS.find(({ kind, metadata }) => kind === "ConfigMap" && metadata.name === name);
  const RECORD = JSON.parse(named("housekeeper-record").data["record.json"]);
  const packed = named("housekeeper-record").binaryData?.["policies.json.br"];
  const policyState = packed && JSON.parse(brotliDecompressSync(Buffer.from(packed, "base64")).toString());
  const MARKED_AT = Date.parse(RECORD.marks["/Service/kusk-system/kusk-gateway-auth-service"].since);
  const OURS = OBJECTS.filter(({ metadata }) => metadata.labels?.["housekeeper.dev/feature"]);
  const FEATURES = OBJECTS.filter(({ kind }) => ["FeatureService", "FlagService", "SleepPolicy"].includes(kind));

  beforeAll(() => cluster.advance(MARKED_AT + MINUTE - Date.now()));

  async function podTemplates() {
    const deployments = await cluster.list("apps/v1", "Deployment");
    return Object.fromEntries(deployments.map(({ metadata, spec }) => [metadata.name, [spec.replicas, spec.template]]));
  }

  /** `waiting` has the namespace of each add-on whose grace period is running. */
  async function expectOpenedWhole(updated, moreDemands = {}, waiting = []) {
    const before = await podTemplates();
    const report = await cluster.pass();
    await expectNoOtherProblem(cluster, report);
    expect(report.warnings).toEqual([]);
    expect(demands(report)).toEqual({
      "FlagService/housekeeper-system/flags": "Needed",
      cache: "Needed",
      "cloudentity-auth": "Unused",
      dashboard: "Needed",
      "developer-portal": "Unused",
      "kusk-api": "Needed",
      legacy: "Unused",
      mocking: "Needed",
      ...moreDemands,
    });
    const { keep = [], update = [], create = [], ...others } = Object.groupBy(report.changes, ({ action }) => action);
    expect(others).toEqual({});
    // The mock gets its alias once `install` has given the rights.
    expect(["", "stock-mock"]).toContain(create.map(({ object }) => object.name).join());
    expect(update.map(({ action, feature, object }) => `${action} ${feature} ${object.kind}`).toSorted()).toEqual(
      updated,
    );
    expect(keep.map(({ object }) => object.namespace).toSorted()).toEqual(["kusk-system", ...waiting].toSorted());
    expect(changes(report)).toContain("keep held GracePeriod Service/kusk-gateway-auth-service");
    const { removeAt } = keep.find(({ object }) => object.namespace === "kusk-system");
    expect(removeAt).toBe(new Date(MARKED_AT + 60 * MINUTE).toISOString());
    const { places, marks } = await cluster.record();
    expect(places.filter(({ namespace }) => namespace !== "*")).toEqual(RECORD.places);
    expect(marks).toEqual({ ...RECORD.marks, ...policyState?.marks });
    expect(uncorrected(await podTemplates())).toBe(uncorrected(before));
    for (const object of OURS) expect(await cluster.uid(object), object.metadata.name).toBe(object.metadata.uid);
  }

  async function expectKeptThroughInstall() {
    await cluster.install();
    const dataOf = async (name) => (await cluster.get(configMap("housekeeper-system", name))).data;
    expect(await dataOf("housekeeper")).toEqual(named("housekeeper").data);
    const { catalogs, images, registry, rbac } = JSON.parse(named("housekeeper-install").data["install.json"]);
    expect(JSON.parse((await dataOf("housekeeper-install"))["install.json"])).toMatchObject({
      catalogs,
      images,
      registry,
      rbac,
    });
    for (const feature of FEATURES) {
      // An upgrade may change what a catalog declares, but nothing that a person wrote.
      const { resources: _resources, neededWhen: _rules, ...overrides } = feature.spec;
      const isFromCatalog = feature.metadata.labels?.["housekeeper.dev/catalog"];
      expect((await cluster.get(feature)).spec).toMatchObject(isFromCatalog ? overrides : feature.spec);
    }
  }

  async function expectRemoval(options, held = []) {
    expect(changes(await cluster.pass(options)).toSorted()).toEqual([
      "delete done Unused Service/kusk-gateway-auth-service",
      ...held,
    ]);
    expect(await cluster.exists(AUTH_SERVICE)).toBe(false);
  }

  async function expectRestored() {
    const saved = Object.values(named("housekeeper-saved-legacy").data).map((text) => JSON.parse(text).object);
    expect(await cluster.json("restore legacy")).toMatchObject({ status: 0 });
    expect((await cluster.essences(LEGACY)).map(({ spec }) => spec)).toEqual(saved.map(({ spec }) => spec));
  }

  return { cluster, named, policyState, expectOpenedWhole, expectKeptThroughInstall, expectRemoval, expectRestored };
}
