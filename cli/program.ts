import { basename } from "node:path";
import { Command, Option } from "commander";
import * as adopt from "./commands/adopt.ts";
import * as bundle from "./commands/bundle.ts";
import * as cleanup from "./commands/cleanup.ts";
import * as consolidate from "./commands/consolidate.ts";
import * as deploy from "./commands/deploy.ts";
import * as doctor from "./commands/doctor.ts";
import * as graph from "./commands/graph.ts";
import * as install from "./commands/install.ts";
import * as newFeature from "./commands/new.ts";
import * as plan from "./commands/plan.ts";
import * as reconcile from "./commands/reconcile.ts";
import * as release from "./commands/release.ts";
import * as restore from "./commands/restore.ts";
import * as scan from "./commands/scan.ts";
import * as status from "./commands/status.ts";
import * as switches from "./commands/switches.ts";
import * as uninstall from "./commands/uninstall.ts";
import * as validate from "./commands/validate.ts";
import * as why from "./commands/why.ts";
import { packageVersion } from "../infra/catalog/index.ts";
import { examples, warnOfRepeats } from "./options.ts";

const GROUPS = {
  "Look:": [scan, plan, status, why, graph, validate, consolidate],
  "Act:": [reconcile, cleanup, switches, adopt, release, restore],
  "Set up:": [install, newFeature, bundle, deploy, doctor, uninstall],
};

export function createProgram(): Command {
  const isPlugin = basename(process.argv[1] ?? "").startsWith("kubectl-");
  const program = new Command(isPlugin ? "kubectl housekeeper" : "housekeeper")
    .description(
      "Keeps an optional service in a Kubernetes cluster only while a definition or a gateway policy asks for it.",
    )
    .version(packageVersion())
    .option("--kubeconfig <path>", "the kubeconfig; by default KUBECONFIG, else ~/.kube/config")
    .option("--context <name>", "the kubeconfig's context")
    .option("--eks <name>", "reach this EKS cluster with your AWS credentials, and no kubeconfig")
    .option("--region <region>", "with --eks or deploy: the AWS region; by default that of your AWS configuration")
    .addOption(
      new Option("-o, --output <format>", "the form of the result")
        .choices(["text", "json", "markdown"])
        .default("text"),
    )
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError("(--help shows the options and examples)")
    .exitOverride()
    .addHelpText("after", examples("scan", "plan -f apis/", "install --catalog kusk", "status", "why kusk-api"));
  for (const [heading, commands] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const { register } of commands) register(program);
  }
  warnOfRepeats(program);
  return program;
}
