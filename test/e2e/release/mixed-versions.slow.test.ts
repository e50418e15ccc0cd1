// While only one of the CLI and the functions is upgraded, both releases work on one record. The functions and
// `reconcile` run the same pass, so the released command stands for both.
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { useCluster } from "../../support/cluster.ts";
import { scenesIn } from "../../safety/support/scenes.ts";
import { buildRelease, hasReleaseCommit } from "./released-build.ts";
import { folderWith } from "../../support/cli.ts";
import { flagService } from "../../support/builders.ts";

const cluster = useCluster({ kusk: false });
const { plain, ask, withdraw, standing } = scenesIn(cluster);
let release;
beforeAll(() => {
  release = hasReleaseCommit() ? buildRelease() : undefined;
});
afterAll(() => release?.remove());

async function released(...args) {
  const result = await release.housekeeper([...args, "-o", "json"], {
    env: { KUBECONFIG: cluster.plane.admin.kubeconfig },
  });
  return { ...result, ...(result.stdout && JSON.parse(result.stdout)) };
}

async function installedByRelease(...features) {
  expect((await released("install", "-f", folderWith({ "features.yaml": features }))).status).toBe(0);
  await cluster.rbacInForce();
}

describe.skipIf(!hasReleaseCommit())("release 0.1.0, built from the git history, beside this one", () => {
  it("keeps the memory, and both keep each other's marks", async () => {
    await installedByRelease(plain("a"), plain("b"), plain("c"));
    await ask("a", "b", "c");
    await cluster.pass();
    await withdraw("a");
    await cluster.pass();
    const [memory, { marks }] = [await cluster.memory(), await cluster.record()];
    // That release's CRD has no place for the newer fields of the status.
    expect(await cluster.writesDuring(() => cluster.pass())).toEqual([]);

    await withdraw("b");
    expect(await released("reconcile")).toMatchObject({
      status: 0,
      changes: [{ action: "mark" }, { reason: "GracePeriod" }],
    });
    const both = await cluster.record();
    expect([await cluster.memory(), both.marks]).toMatchObject([memory, marks]);
    await cluster.pass();
    expect(await cluster.record()).toEqual(both);

    await cluster.patch(plain("c"), { spec: { neededWhen: [{ operation: { path: "x-cc" } }] } });
    await cluster.markAndSweep();
    expect(await standing()).toEqual(["c"]);
  });

  it("leaves instances with no memory, which go as they did", async () => {
    const flags = flagService("flags", { sources: [{ uri: "http://flags.example.test", provider: "http" }] });
    await installedByRelease(plain("a"), flags);
    await ask("a");
    await released("reconcile");
    await cluster.remove(flags);
    await cluster.patch(plain("a"), { spec: { neededWhen: [{ operation: { path: "x-aa" } }] } });
    await cluster.markAndSweep();
    expect([await standing(), await standing("housekeeper-system")]).toEqual([[], []]);
  });

  it("refuses to put its older CRDs over this release's", async () => {
    await cluster.install({ features: [plain("a")] });
    expect(await released("install")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("--force downgrades"),
    });
  });
});
