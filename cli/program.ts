import { basename } from "node:path";
import { Command, Option } from "commander";
import * as adopt from "./commands/adopt.ts";
import * as bundle from "./commands/bundle.ts";
import * as cleanup from "./commands/cleanup.ts";
import * as consolidate from "./commands/consolidate.ts";
import * as deploy from "./commands/deploy.ts";
import * as doctor from "./commands/doctor.ts";
import * as fleet from "./commands/fleet.ts";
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
import * as watch from "./commands/watch.ts";
import * as why from "./commands/why.ts";
import { examples, warnOfRepeats } from "./options.ts";
import { FORMATS } from "./session.ts";
import { UsageError } from "./errors.ts";
import { fit, widthOf } from "./output/wrap.ts";
import { VERSION } from "../shared/api/version.ts";

const GROUPS = {
  "Get started:": [scan, newFeature, install],
  "See what is needed, and why:": [status, plan, why, graph],
  "Install what is needed, and remove the rest:": [reconcile, watch, cleanup],
  "Override a feature:": [switches],
  "Work on files:": [validate, bundle],
  "Take services over, or hand them back:": [adopt, consolidate, restore, release, uninstall],
  "Run it on AWS:": [deploy, fleet],
  "Get help:": [doctor],
};

/** The commands whose result makes a page. */
const WITH_HTML = new Set(["status", "scan"]);

export function createProgram(): Command {
  const isPlugin = basename(process.argv[1] ?? "").startsWith("kubectl-");
  const program = new Command(isPlugin ? "kubectl housekeeper" : "housekeeper")
    .description(
      "Keeps an optional service in a Kubernetes cluster only while a definition or a gateway policy asks for it.",
    )
    .version(VERSION)
    .option("--kubeconfig <path>", "the kubeconfig; by default KUBECONFIG, else ~/.kube/config")
    .option("--context <name>", "the kubeconfig's context")
    .option("--eks <name>", "reach this EKS cluster with your AWS credentials, and no kubeconfig")
    .option(
      "--region <region>",
      "with --eks, deploy or fleet: the AWS region; by default that of your AWS configuration",
    )
    .addOption(
      new Option("-o, --output <format>", "the form of the result; html is for status, scan and fleet status")
        .choices(FORMATS)
        .default("text"),
    )
    .hook("preAction", (root, command) => {
      if (root.opts().output === "html" && !WITH_HTML.has(command.name()))
        throw new UsageError("-o html is for `status`, `scan` and `fleet status`; here, use text, json or markdown");
    })
    .configureOutput({
      writeOut: (text) => process.stdout.write(fit(text, widthOf(process.stdout))),
      writeErr: (text) => process.stderr.write(fit(text, widthOf(process.stderr))),
    })
    .configureHelp({ showGlobalOptions: true, minWidthToWrap: 30 })
    .showHelpAfterError("(--help shows the options and examples)")
    .exitOverride()
    .addHelpText("after", examples("scan", "plan -f apis/", "install --catalog kong", "status", "why valkey"));
  for (const [heading, commands] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const { register } of commands) register(program);
  }
  program.helpCommand("help [command]", "Show a command's options and examples");
  warnOfRepeats(program);
  return program;
}
