import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import type { Report } from "../../shared/api/report.ts";
import { messageOf } from "../../shared/util/errors.ts";
import { setStage, type Stage } from "./stage.ts";
import { playStory, say, show, showReport } from "./story.ts";

const AUDIT_MS = 500;
const TICK_MS = 5_000;

const stopping = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stopping.abort());

async function keepRunning(stage: Stage): Promise<void> {
  await import("../build/cli.js");
  say("The cluster stays up until Ctrl-C, with audit events and ticks flowing. In another terminal, in this folder:");
  show(`export KUBECONFIG=${stage.plane.admin.kubeconfig}`);
  show(`${stage.plane.kubectl} apply -f docs/examples/orders-api.yaml\nnode dist/cli/housekeeper.js status`);

  let lastProblems = "[]";
  const tell = (name: string, report: Report): void => {
    const problems = report.features.length > 0 ? JSON.stringify(report.problems) : lastProblems;
    if (problems !== lastProblems || report.changes.some(({ outcome }) => outcome === "done")) {
      say(`${new Date().toLocaleTimeString()} ${name}`);
      showReport(report);
    }
    lastProblems = problems;
  };
  for (let round = 1; !stopping.signal.aborted; round++) {
    tell("audit", (await stage.audit()).report);
    if (round % (TICK_MS / AUDIT_MS) === 0) tell("tick", await stage.tick());
    await sleep(AUDIT_MS);
  }
}

let stage: Stage | undefined;
try {
  const { values } = parseArgs({ options: { keep: { type: "boolean" } } });
  console.log("Starting a real Kubernetes control plane on loopback…");
  stage = await setStage();
  await playStory(stage);
  if (values.keep) await keepRunning(stage);
  else console.log("\n`npm start -- --keep` leaves the cluster up to play with.");
} catch (error) {
  console.error(`error: ${messageOf(error)}`);
  process.exitCode = 1;
} finally {
  await stage?.stop();
}
