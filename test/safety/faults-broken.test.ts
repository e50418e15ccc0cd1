import { describe, it } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { prepareBusyPass } from "./support/busy-pass.ts";
import { expectDocumented } from "./support/documented.ts";
import { expectRecoveryFromEach, MATRIX_TIMEOUT_MS } from "./support/faults.ts";

const cluster = useCluster({ controllers: false, audit: false });

describe("a pass that installs, updates and removes", { timeout: MATRIX_TIMEOUT_MS }, () => {
  it.for(["500", "Hang", "Cut body"])("does no harm with each request in turn broken: %s", async (fault) => {
    const scene = await prepareBusyPass(cluster);
    await expectRecoveryFromEach(cluster, scene, scene.requests, fault);
    expectDocumented(fault, scene.requests.length);
  });

  it("does no harm with each write in turn landing, and its answer lost", async () => {
    const scene = await prepareBusyPass(cluster);
    const writes = scene.requests.filter(({ isWrite }) => isWrite);
    await expectRecoveryFromEach(cluster, scene, writes, "Lost answer");
    expectDocumented("Lost answer", writes.length);
  });

  // The next look corrects a single misreading before anything is deleted, so only a lasting one tries rule 2.
  it.for(["403", "500"])("does no harm with each kind of request in turn answered %s throughout", async (fault) => {
    const scene = await prepareBusyPass(cluster);
    const firsts = scene.requests.filter(({ turn }) => turn === 1);
    await expectRecoveryFromEach(cluster, scene, firsts, fault, true);
    expectDocumented(`Lasting ${fault}`, firsts.length);
  });
});
