import { describe, expect, it } from "vitest";
import { changes } from "../support/builders.ts";
import { useCluster } from "../support/cluster.ts";
import { prepareBusyPass } from "./support/busy-pass.ts";
import { expectDocumented } from "./support/documented.ts";
import { expectRecoveryFromEach, MATRIX_TIMEOUT_MS } from "./support/faults.ts";

const cluster = useCluster({ controllers: false, audit: false });

describe("a pass that installs, updates and removes", { timeout: MATRIX_TIMEOUT_MS }, () => {
  it("does all three when it is left alone, and again once the cluster is put back", async () => {
    const scene = await prepareBusyPass(cluster);
    await scene.rewind();
    expect(changes(await cluster.pass())).toEqual([
      "update done Changed ConfigMap/updated",
      "create done Needed Service/created",
      "delete done Unused ConfigMap/removed",
      "keep held NotOurs ConfigMap/foreign",
      "keep held Kept ConfigMap/kept",
    ]);
    await scene.expectRecovery("no fault");
  });

  it.for(["401", "403", "409", "410", "429"])("does no harm with each request in turn answered %s", async (fault) => {
    const scene = await prepareBusyPass(cluster);
    await expectRecoveryFromEach(cluster, scene, scene.requests, fault);
    expectDocumented(fault, scene.requests.length);
  });
});
