// The first pass after the upgrade from 0.3.0 moves the memory of workloads into the ServiceReports.
import { expect, it } from "vitest";
import { housekeeper } from "../../../dev/harness/cli.ts";
import { putBack } from "../../safety/support/busy-pass.ts";
import { LEASE, RECORD } from "../../safety/support/scenes.ts";
import { asReadToday } from "./restored-cluster.ts";
import { useStoredCluster } from "./stored-cluster.ts";

const { cluster, named, policyState } = useStoredCluster("0.3.0");
const isStoring = ({ method, path }) => method !== "GET" && /servicereports|housekeeper-record/.test(path);
const reports = () => cluster.list("housekeeper.dev/v1alpha1", "ServiceReport");

async function expectWhole(label) {
  const { record, memory: stored } = await cluster.stored();
  const memory = asReadToday(stored);
  const { data } = named("housekeeper-record");
  for (const { sleeping, instances } of [JSON.parse(data["memory.json"]), policyState].map(asReadToday)) {
    expect(memory.sleeping, label).toMatchObject(sleeping);
    for (const [id, { callers }] of Object.entries(instances))
      expect(memory.instances[id].callers, `${label}: ${id}`).toEqual(callers);
  }
  expect(record.marks, label).toMatchObject({ ...JSON.parse(data["record.json"]).marks, ...policyState.marks });
}

it("loses nothing if it is killed before or after any write", async () => {
  const released = await cluster.get(RECORD);
  await cluster.install();
  let kills = 0;
  for (let isKilled = true; isKilled; kills++) {
    await cluster.remove(...(await reports()), LEASE);
    await putBack(cluster, released);
    const [turn, lands] = [kills >> 1, kills % 2 === 1];
    let writes = 0;
    const command = housekeeper("reconcile", { env: { KUBECONFIG: cluster.proxiedKubeconfig } });
    cluster.proxy.intercept = async (request, forward) => {
      const own = isStoring(request) ? writes++ : -1;
      if (own < turn) return undefined;
      if (own === turn && lands) await forward();
      command.child.kill("SIGKILL");
      return "hang";
    };
    await command;
    isKilled = command.child.signalCode === "SIGKILL";
    cluster.proxy.intercept = undefined;
    await expectWhole(`killed at write ${turn}`);
    await cluster.remove(LEASE);
    expect((await cluster.pass()).problems).toEqual([]);
    await expectWhole(`mended after write ${turn}`);
    const { data, binaryData } = await cluster.get(RECORD);
    expect([JSON.parse(data["memory.json"]).sleeping, Object.keys(binaryData)]).toEqual([undefined, ["spare.json.br"]]);
  }
  expect(kills).toBeGreaterThan(12);
});
