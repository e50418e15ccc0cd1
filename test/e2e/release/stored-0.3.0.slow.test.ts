// Today's code must open all that release 0.3.0 left. Each test goes on from the one before, as an upgrade does.
import { describe, expect, it } from "vitest";
import { parseDocuments } from "../../../shared/openapi/yaml.ts";
import { changes, MINUTE } from "../../../dev/harness/builders.ts";
import { ADD_ONS, callerOf } from "./add-ons.ts";
import { client, FEATURED, PREVIEWS } from "./previews.ts";
import { readFixture } from "./released-build.ts";
import { useStoredCluster } from "./stored-cluster.ts";
import { previewChecks } from "./stored-previews.ts";
import { asReadToday } from "./restored-cluster.ts";

describe("a cluster that release 0.3.0 left", () => {
  const { cluster, named, policyState, expectOpenedWhole, expectKeptThroughInstall, expectRemoval, expectRestored } =
    useStoredCluster("0.3.0");
  const { counts, expectLeftAsleep, expectWokenByCaller, expectHeldByFormerCallers } = previewChecks(cluster, () =>
    cluster.pass(),
  );
  const record = named("housekeeper-record");
  const { sessions, policies } = ADD_ONS;
  const { idle, durable } = PREVIEWS;
  const awake = [PREVIEWS.moved, PREVIEWS.dropped, FEATURED.moved, FEATURED.dropped];
  const idOf = ({ metadata }) => `SleepPolicy/previews/${metadata.namespace}/${metadata.name}`;

  /** `needed` has the sleepers that have been woken. */
  const expectOpened = (needed = {}) =>
    expectOpenedWhole(
      [],
      {
        ...Object.fromEntries(Object.values(PREVIEWS).map((one) => [idOf(one), "Unused"])),
        sessions: "Unused",
        policies: "Unused",
        traces: "Needed",
        rules: "Unused",
        lookups: "Unused",
        ...needed,
      },
      awake.map(({ metadata }) => metadata.namespace),
    );

  it("opens under that release's CRDs and rights, and its sleepers stay asleep with no write", () =>
    expectLeftAsleep([sessions, policies, idle, durable], expectOpened));

  it("keeps all of its memory, and of its policy's", async () => {
    const [memory, state] = [JSON.parse(record.data["memory.json"]), policyState];
    for (const { sleeping, instances } of [memory, state]) {
      const storedCounts = Object.values(sleeping).map(({ replicas }) => replicas);
      expect(storedCounts.toSorted()).toEqual([2, 3]);
      expect(Object.values(instances).filter(({ callers }) => callers).length).toBeGreaterThanOrEqual(2);
    }
    const today = await cluster.memory();
    for (const stored of [memory, state]) expect(today).toMatchObject(asReadToday(stored));
  });

  it("wakes a feature's Valkey with no volume, and a policy's Memcached, under that release's rights", async () => {
    await expectWokenByCaller(sessions, callerOf("sessions"));
    await expectWokenByCaller(idle);
  });

  it("keeps its settings, choices, overrides and policy through install", () => expectKeptThroughInstall());

  it("installs the file that its `new --service` printed, as it is", async () => {
    const [printed] = parseDocuments(readFixture("0.3.0", "new-service.yaml"));
    await cluster.install({ features: [printed] });
    expect(printed.spec.findCallers).toBe(true);
    expect((await cluster.get(printed)).spec).toEqual(printed.spec);
  });

  it("opens after install, with nothing to correct", () =>
    expectLeftAsleep([policies, durable], () => expectOpened({ sessions: "Needed", [idOf(idle)]: "Needed" })));

  it("wakes the other sleepers to their own counts, after install", async () => {
    await expectWokenByCaller(policies, callerOf("policies"));
    await expectWokenByCaller(durable);
  });

  it("ends the running grace period only with the permit that its fleet stored", async () => {
    const [{ permits }] = JSON.parse(readFixture("0.3.0", "fleet.json")).meaning.state.clusters;
    // The features have the settings' hour, and the policy has two. The fleet permitted neither.
    const held = [
      "keep held AwaitingPermit Deployment/memcached",
      "keep held GracePeriod Deployment/memcached",
      "keep held GracePeriod Deployment/opa",
      "keep held PossibleCallers Deployment/opa",
    ];
    cluster.advance(60 * MINUTE);
    expect(changes(await cluster.pass())).toContain("keep held AwaitingPermit Service/kusk-gateway-auth-service");
    await expectRemoval({ permits: { read: async () => permits } }, held);
  });

  it("restores the saved copies", () => expectRestored());

  it("holds add-ons for former callers, whether they took a Secret before the upgrade or after it", async () => {
    await cluster.apply(client.secretive(PREVIEWS.dropped), client.secretive(FEATURED.dropped));
    cluster.advance(24 * 60 * MINUTE);
    await expectHeldByFormerCallers(await cluster.pass(), awake);
  });

  it("lets them sleep once those callers take no Secret", async () => {
    await cluster.apply(...awake.map(client.silent));
    await cluster.cleanup({ skipGracePeriod: true });
    expect(await counts(...awake)).toEqual([0, 0, 0, 0]);
  });
});
