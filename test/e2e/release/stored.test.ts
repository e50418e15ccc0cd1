// Today's code must open all that a release left in a cluster. Each test goes on from the one before, as an upgrade does.
import { describe, expect, it } from "vitest";
import { parseDocuments } from "../../../shared/openapi/yaml.ts";
import { changes, feature, MINUTE } from "../../../dev/harness/builders.ts";
import { ADD_ONS, callerOf } from "./add-ons.ts";
import { readFixture } from "./released-build.ts";
import { useStoredCluster } from "./stored-cluster.ts";
import { asReadToday, expectNoOtherProblem } from "./restored-cluster.ts";

describe("a cluster that release 0.1.0 left", () => {
  const { cluster, expectOpenedWhole, expectKeptThroughInstall, expectRemoval, expectRestored } =
    useStoredCluster("0.1.0");

  it("opens under that release's CRDs and rights, and only flagd is corrected", () =>
    expectOpenedWhole(
      ["Deployment", "Ingress", "Service"].map((kind) => `update FlagService/housekeeper-system/flags ${kind}`),
    ));

  it("keeps its settings, choices and overrides through install", () => expectKeptThroughInstall());

  it("opens after install, and only the catalogs' corrections are applied", () =>
    expectOpenedWhole(["update kusk-api EnvoyFleet", "update mocking Deployment"]));

  it("ends the running grace period on time", async () => {
    cluster.advance(60 * MINUTE);
    await expectRemoval({});
  });

  it("restores the saved copies", () => expectRestored());
});

describe("a cluster that release 0.2.0 left", () => {
  const { cluster, named, expectOpenedWhole, expectKeptThroughInstall, expectRemoval, expectRestored } =
    useStoredCluster("0.2.0");
  const memory = JSON.parse(named("housekeeper-record").data["memory.json"]);
  const countOf = async (name) => (await cluster.get(ADD_ONS[name])).spec.replicas;
  const counts = () => Promise.all(["sessions", "policies", "traces"].map(countOf));

  async function expectWokenByCaller(name, change) {
    await cluster.apply(callerOf(name));
    const report = await cluster.pass();
    await expectNoOtherProblem(cluster, report);
    expect(changes(report)).toContain(change);
  }

  it("opens under that release's CRDs and rights, and its sleepers stay asleep", async () => {
    await expectOpenedWhole([], { sessions: "Unused", policies: "Unused", traces: "Needed" });
    expect(await counts()).toEqual([0, 0, 4]);
  });

  it("keeps all of its memory", async () => {
    expect(
      Object.values(memory.sleeping)
        .map(({ replicas }) => replicas)
        .toSorted(),
    ).toEqual([2, 3]);
    expect(memory.instances.traces.askers).toMatchObject([{ source: { kind: "Deployment", name: "uses-traces" } }]);
    expect(await cluster.memory()).toMatchObject(asReadToday(memory));
  });

  it("wakes a StatefulSet with its stored count, under that release's rights", async () => {
    await expectWokenByCaller("sessions", "wake done Needed StatefulSet/valkey");
    expect(await counts()).toEqual([3, 0, 4]);
  });

  it("keeps its settings, choices and overrides through install", () => expectKeptThroughInstall());

  it("installs the file that its `new --service` printed, as it is", async () => {
    const [printed] = parseDocuments(readFixture("0.2.0", "new-service.yaml"));
    await cluster.install({ features: [printed] });
    expect((await cluster.get(printed)).spec).toEqual(printed.spec);
  });

  it("opens after install, with nothing to correct", async () => {
    await expectOpenedWhole([], { sessions: "Needed", policies: "Unused", traces: "Needed" });
    expect(await counts()).toEqual([3, 0, 4]);
  });

  it("wakes a Deployment with its stored count, after install", async () => {
    await expectWokenByCaller("policies", "wake done Needed Deployment/opa");
    expect(await counts()).toEqual([3, 2, 4]);
  });

  it("ends the running grace period only with the permit that its fleet stored", async () => {
    const [{ permits }] = JSON.parse(readFixture("0.2.0", "fleet.json")).meaning.state.clusters;
    cluster.advance(60 * MINUTE);
    expect(changes(await cluster.pass())).toEqual(["keep held AwaitingPermit Service/kusk-gateway-auth-service"]);
    await expectRemoval({ permits: { read: async () => permits } });
  });

  it("restores the saved copies", () => expectRestored());

  it("keeps a workload awake for a remembered asker that the rules no longer find", async () => {
    await cluster.patch(feature("traces"), {
      spec: { gracePeriod: "0s", neededWhen: [{ operation: { path: "x-other" } }] },
    });
    expect(changes(await cluster.pass())).toContain("keep held ConfigurationChanged Deployment/collector");
    expect(await countOf("traces")).toBe(4);
  });
});
