// Writes the files in a release's folder by running that release. They are never made with today's code, and never
// edited. `npm run format` then lays out the JSON.
//   node dev/toolchain/run.js test/e2e/release/make-fixtures.ts VERSION
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gte } from "semver";
import { TestCluster } from "../../../dev/harness/test-cluster.ts";
import { cacheDirectory } from "../../../dev/toolchain/cache.js";
import { flagsOf } from "./commands.ts";
import { backUp, STORE_JSON } from "./etcd.ts";
import { playFleetCommands } from "./hub.ts";
import { makeChartRelease } from "./make-chart-release.ts";
import { makeFleet } from "./make-fleet.ts";
import { buildRelease, fixturePath, RELEASES } from "./released-build.ts";
import { playScenario } from "./scenario.ts";

/** What the API server keeps for itself, and what has no bearing on Housekeeper. */
const LEFT_OUT = /^\/registry\/(events|ipaddresses|ranges|masterleases|apiregistration\.k8s\.io)\//;

const version = process.argv[2];
if (!RELEASES.includes(version)) throw new Error(`name one of the releases: ${RELEASES.join(", ")}`);
if (existsSync(fixturePath(version))) throw new Error(`release ${version} has its fixtures already`);

// Each cluster moves HOME, and the downloaded programs must still be found.
process.env.HOUSEKEEPER_CACHE = cacheDirectory();

/** Gives `use` a new cluster, and a function that returns all that has been stored in it, one entry a line. */
async function inNewCluster(use) {
  const cluster = new TestCluster();
  try {
    await cluster.start({ audit: false, apiServerFlags: [STORE_JSON] });
    process.env.HOME = cluster.plane.directory;
    const before = new Set((await backUp(cluster.plane)).map(({ key }) => key));
    await use(cluster, async () =>
      (await backUp(cluster.plane))
        .filter(({ key }) => !before.has(key) && !LEFT_OUT.test(key) && !key.includes("/kube-system/"))
        .map((entry) => `${JSON.stringify(entry)}\n`)
        .join(""),
    );
  } finally {
    await cluster.stop();
  }
}

const files = {};
const release = buildRelease(version);
try {
  await inNewCluster(async (cluster, dump) => {
    let fleet;
    const commands = await playScenario(version, cluster, release.housekeeper, async (folder) => {
      files["cluster.jsonl"] = await dump();
      if (version === "0.1.0") return;
      files["new-service.yaml"] = readFileSync(join(folder, "sessions.yaml"));
      fleet = await makeFleet(release, cluster);
    });
    if (fleet) files["fleet.json"] = JSON.stringify(fleet);
    const fleetCommands = fleet && (await playFleetCommands(release.housekeeper, fleet));
    files["command-line.json"] = JSON.stringify({ flags: await flagsOf(release.housekeeper), commands, fleetCommands });
  });
  if (gte(version, "0.3.0")) {
    await inNewCluster(async (cluster, dump) => {
      files["chart-values.json"] = JSON.stringify(await makeChartRelease(release, cluster));
      files["chart-cluster.jsonl"] = await dump();
    });
  }

  mkdirSync(fixturePath(version));
  for (const [name, text] of Object.entries(files)) writeFileSync(fixturePath(version, name), text);
} finally {
  release.remove();
}
