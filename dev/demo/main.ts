import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { messageOf } from "../../shared/util/errors.ts";
import { nextStep } from "../../shared/util/shell.ts";
import { keepWorkloadsReady } from "../control-plane/stand-in-nodes.ts";
import { show, tell } from "./narrate.ts";
import { COMMAND, setStage, type Stage } from "./stage.ts";
import { comesAndGoes, sleepsAndWakes, waitsForItsMock } from "./stories.ts";

async function keepRunning({ plane, admin }: Stage): Promise<void> {
  const { kubeconfig } = plane.admin;
  const bin = join(plane.directory, "bin");
  mkdirSync(bin);
  symlinkSync(COMMAND, join(bin, "housekeeper"));
  symlinkSync(plane.kubectl, join(bin, "kubectl"));
  tell(
    "The cluster stays up until Ctrl-C, with `housekeeper watch` running here. In another terminal, in this folder:",
  );
  show(`export KUBECONFIG=${nextStep(kubeconfig).line} PATH=${nextStep(bin).line}:"$PATH"`);
  console.log();

  const stopNodes = keepWorkloadsReady(admin);
  const watch = spawn(process.execPath, [COMMAND, "watch", "--kubeconfig", kubeconfig], {
    stdio: "inherit",
    detached: true,
  });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => watch.kill());
  await once(watch, "exit");
  await stopNodes();
}

let stage: Stage | undefined;
try {
  const { values } = parseArgs({ options: { keep: { type: "boolean" } } });
  console.log(
    "Starting a real Kubernetes API server on loopback. It has no nodes, so a stand-in reports pods as ready.",
  );
  stage = await setStage();
  for (const story of [comesAndGoes, waitsForItsMock, sleepsAndWakes]) await story(stage);
  if (values.keep) await keepRunning(stage);
  else console.log("\n`npm start -- --keep` leaves the cluster up, for the README's first five minutes.");
} catch (error) {
  console.error(`error: ${messageOf(error)}`);
  process.exitCode = 1;
} finally {
  await stage?.stop();
}
