// While only one of the CLI and the functions is upgraded, both releases work on one record. The functions and
// `reconcile` run the same pass, so the released command stands for both.
import { beforeAll, describe, expect, it } from "vitest";
import { useCluster } from "../../support/cluster.ts";
import { scenesIn } from "../../safety/support/scenes.ts";
import { VERSION } from "../../../shared/api/version.ts";
import { buildRelease, hasReleaseCommit } from "./released-build.ts";
import { folderWith } from "../../../dev/harness/cli.ts";
import { feature, flagService, listed, statefulSet } from "../../../dev/harness/builders.ts";

/** Later releases are not promised to work beside a newer one. */
const RELEASES = ["0.1.0", "0.2.0"];

const cluster = useCluster({ kusk: false });
const { plain, ask, withdraw, standing } = scenesIn(cluster);
let release;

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

describe.skipIf(!RELEASES.every(hasReleaseCommit)).each(RELEASES)("release %s beside this one", (version) => {
  beforeAll(() => {
    release = buildRelease(version);
    return release.remove;
  });

  it("keeps the memory, and both keep each other's marks", async () => {
    await installedByRelease(plain("a"), plain("b"), plain("c"));
    await ask("a", "b", "c");
    await cluster.pass();
    await withdraw("a");
    await cluster.pass();
    const [memory, { marks }] = [await cluster.memory(), await cluster.record()];
    // The CRD of release 0.1.0 has no place for the newer fields of the status.
    expect(await cluster.writesDuring(() => cluster.pass())).toEqual([]);

    await withdraw("b");
    expect(await released("reconcile")).toMatchObject({
      status: 0,
      changes: [{ action: "mark" }, { reason: "GracePeriod" }],
    });
    const both = await cluster.record();
    // Release 0.1.0 leaves the memory alone. A later one notes in it that the asker of b has gone.
    const noted = {
      features: { c: memory.features.c },
      instances: { ...memory.instances, b: { lastNeededBy: [{ source: { name: "wants-b" } }] } },
    };
    expect([await cluster.memory(), both.marks]).toMatchObject([version === "0.1.0" ? memory : noted, marks]);
    await cluster.pass();
    expect(await cluster.record()).toEqual(both);

    await cluster.patch(plain("c"), { spec: { neededWhen: [{ operation: { path: "x-cc" } }] } });
    await cluster.markAndSweep();
    expect(await standing()).toEqual(["c"]);
  });

  it.runIf(version !== "0.1.0")("wakes what this one put to sleep, and the other way round", async () => {
    const workload = statefulSet(cluster.ns, "store", { spec: { replicas: 3 } });
    const count = async () => (await cluster.get(workload)).spec.replicas;
    await cluster.apply(workload);
    await installedByRelease(feature("a", { neededWhen: plain("a").spec.neededWhen, scaleToZero: [listed(workload)] }));

    await cluster.cleanup({ skipGracePeriod: true });
    expect(await released("reconcile")).toMatchObject({ status: 0, changes: [] });
    expect(await count()).toBe(0);
    await ask("a");
    expect(await released("reconcile")).toMatchObject({ status: 0 });
    expect(await count()).toBe(3);

    await withdraw("a");
    await cluster.patch(workload, { spec: { replicas: 2 } });
    expect(await released("cleanup", "--skip-grace-period", "--yes")).toMatchObject({ status: 0 });
    expect(await cluster.pass()).toMatchObject({ problems: [], changes: [] });
    expect(await count()).toBe(0);
    await ask("a");
    await cluster.pass();
    expect(await count()).toBe(2);
  });

  it.runIf(version === "0.1.0")("leaves instances with no memory, which go as they did", async () => {
    const flags = flagService("flags", { sources: [{ uri: "http://flags.example.test", provider: "http" }] });
    await installedByRelease(plain("a"), flags);
    await ask("a");
    await released("reconcile");
    await cluster.remove(flags);
    await cluster.patch(plain("a"), { spec: { neededWhen: [{ operation: { path: "x-aa" } }] } });
    await cluster.markAndSweep();
    expect([await standing(), await standing("housekeeper-system")]).toEqual([[], []]);
  });

  it.skipIf(version === VERSION)("refuses to put its older CRDs over this release's", async () => {
    await cluster.install({ features: [plain("a")] });
    expect(await released("install")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("--force downgrades"),
    });
  });
});
