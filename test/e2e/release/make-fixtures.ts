// Writes the files in 0.1.0/ by running that release. They are never made with today's code, and never edited.
//   node dev/toolchain/run.js test/e2e/release/make-fixtures.ts
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { TestCluster } from "../../support/cluster.ts";
import { backUp, STORE_JSON } from "./etcd.ts";
import { buildRelease } from "./released-build.ts";
import { flagsOf, playScenario } from "./scenario.ts";

/** What the API server keeps for itself, and what has no bearing on Housekeeper. */
const LEFT_OUT = /^\/registry\/(events|ipaddresses|ranges|masterleases|apiregistration\.k8s\.io)\//;

const folder = join(import.meta.dirname, "0.1.0");
const cluster = new TestCluster();
const release = buildRelease();
try {
  await cluster.start({ audit: false, apiServerFlags: [STORE_JSON] });
  process.env.HOME = cluster.plane.directory;
  const before = new Set((await backUp(cluster.plane)).map(({ key }) => key));
  mkdirSync(folder, { recursive: true });

  const commands = await playScenario(cluster, release.housekeeper, async () => {
    const made = (await backUp(cluster.plane)).filter(
      ({ key }) => !before.has(key) && !LEFT_OUT.test(key) && !key.includes("/kube-system/"),
    );
    writeFileSync(join(folder, "cluster.jsonl"), made.map((entry) => `${JSON.stringify(entry)}\n`).join(""));
  });
  const flags = await flagsOf(release.housekeeper);
  writeFileSync(join(folder, "command-line.json"), JSON.stringify({ flags, commands }));
} finally {
  release.remove();
  await cluster.stop();
}
