import { describe, expect, it } from "vitest";
import { housekeeper } from "../support/cli.ts";
import { useCluster } from "../support/cluster.ts";
import { numbering, prepareBusyPass } from "./support/busy-pass.ts";
import { expectDocumented } from "./support/documented.ts";
import { MATRIX_TIMEOUT_MS } from "./support/faults.ts";

const cluster = useCluster({ controllers: false, audit: false });

/** Runs the real command, and kills it at `target`, which reaches the server only if it `lands`. */
async function expectRecoveryFromKill(scene, target, lands) {
  const label = `killed at ${target.name}, turn ${target.turn}`;
  await scene.rewind();
  const number = numbering();
  const command = housekeeper("reconcile", { env: { KUBECONFIG: cluster.proxiedKubeconfig } });
  cluster.proxy.intercept = async (request, forward) => {
    const { name, turn } = number(request);
    if (name !== target.name || turn !== target.turn) return undefined;
    if (lands) await forward();
    command.child.kill("SIGKILL");
    return "hang";
  };
  await command;
  expect(command.child.signalCode, label).toBe("SIGKILL");
  await scene.expectRecovery(label);
}

describe("a process that installs, updates and removes", { timeout: MATRIX_TIMEOUT_MS }, () => {
  it.for([
    ["before", false],
    ["after", true],
  ])("does no harm when it is killed just %s each write in turn", async ([when, lands]) => {
    const scene = await prepareBusyPass(cluster);
    const writes = scene.requests.filter(({ isWrite }) => isWrite);
    for (const write of writes) await expectRecoveryFromKill(scene, write, lands);
    expectDocumented(`Killed ${when} a write`, writes.length);
  });

  // A read changes nothing, so one read stands for all between the same two writes.
  it("does no harm when it is killed in each of its looks at the cluster", async () => {
    const scene = await prepareBusyPass(cluster);
    const reads = scene.requests.filter(({ name }) => name.startsWith("GET /api/v1/configmaps?"));
    for (const read of reads) await expectRecoveryFromKill(scene, read, false);
    expectDocumented("Killed in a read", reads.length);
  });
});
