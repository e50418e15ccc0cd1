// npm run bench -- [PART...] [--runs N] [--counts 1000,10000]
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { installPackage } from "../harness/aws/installed.ts";
import { TestCluster } from "../harness/test-cluster.ts";
import { startLocalAws } from "../local-aws/index.ts";
import { benchDefinitions } from "./definitions.ts";
import { benchHandlers } from "./handlers.ts";
import { benchDistant, benchObjects } from "./objects.ts";
import { benchBytes, benchFeatures } from "./reads.ts";
import { asText, screenOf } from "../../cli/output/formats/text.ts";
import { cell, tableBlock } from "../../cli/output/view.ts";
import { benchFleet, benchWorker } from "./fleet.ts";
import { benchPolicy } from "./policy.ts";
import { benchScan } from "./scan.ts";
import { benchSoak } from "./watch-memory.ts";
import { benchStart } from "./start.ts";
import { benchTeams } from "./teams.ts";
import { benchCostly, benchPreviews } from "./tenants.ts";
import { benchResting } from "./resting.ts";

const BENCHES = {
  start: benchStart,
  objects: benchObjects,
  distant: benchDistant,
  handlers: benchHandlers,
  features: benchFeatures,
  bytes: benchBytes,
  definitions: benchDefinitions,
  fleet: benchFleet,
  worker: benchWorker,
  scan: benchScan,
  policy: benchPolicy,
  resting: benchResting,
  teams: benchTeams,
  previews: benchPreviews,
  costly: benchCostly,
  soak: benchSoak,
};
const options = { runs: { type: "string", default: "5" }, counts: { type: "string" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const unknown = positionals.find((name) => !(name in BENCHES));
if (unknown) throw new Error(`there is no benchmark "${unknown}"; there are: ${Object.keys(BENCHES).join(", ")}`);

await import("../build/cli.js");
const [aws, installed] = await Promise.all([startLocalAws(), installPackage()]);
try {
  const stack = await installed.packageStack("--cluster", aws.env.CLUSTER_NAME, "--watch");
  const rows = [];
  let gitVersion;
  for (const [name, bench] of Object.entries(BENCHES)) {
    if (positionals.length > 0 && !positionals.includes(name)) continue;
    // Each part has a cluster of its own. No controllers run: they would take cores from the tool, which on EKS they do not.
    const cluster = Object.assign(new TestCluster(), { aws, stack });
    try {
      await cluster.start({ apiServerFlags: aws.apiServerFlags });
      aws.serveCluster(cluster.plane);
      await cluster.reset();
      const own = await bench(cluster, Number(values.runs), values.counts?.split(",").map(Number));
      console.error(own.map((row) => row.join("  ")).join("\n"));
      rows.push(...own);
      ({ gitVersion } = await cluster.admin.request({ method: "GET", path: "/version" }));
    } finally {
      await cluster.stop();
    }
  }
  console.log(`\n${cpus().length} x ${cpus()[0].model}, Node ${process.version}, Kubernetes ${gitVersion}`);
  console.log(`Medians of ${values.runs} runs, with the least and the most\n`);
  const table = tableBlock(
    ["WORK", "HOUSEKEEPER", "BESIDE", "RESULT", "TARGET"],
    rows.map((row) => ({ cells: row.map((text) => cell(text)) })),
  );
  console.log(asText([table], screenOf(process.stdout)));
} finally {
  await Promise.all([aws.stop(), installed.remove()]);
}
