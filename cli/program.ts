import { basename } from "node:path";
import { Command, Option } from "commander";
import { examples, FORMATS, warnOfRepeats } from "./session/options.ts";
import { COMMANDS } from "./commands/index.ts";
import { UsageError } from "./process/exit.ts";
import { fit, widthOf } from "./output/wrap.ts";
import { VERSION } from "../shared/api/version.ts";

/** The commands whose result makes a page. */
const WITH_HTML = new Set(["status", "scan"]);

/** The program, with the commands that these arguments need. With none, it has them all. */
export async function createProgram(args: readonly string[] = []): Promise<Command> {
  const isPlugin = basename(process.argv[1] ?? "").startsWith("kubectl-");
  const program = new Command(isPlugin ? "kubectl housekeeper" : "housekeeper")
    .description(
      "Keeps an optional service in a Kubernetes cluster only while a definition or a gateway policy asks for it.",
    )
    .version(VERSION)
    .option("--kubeconfig <path>", "the kubeconfig; by default KUBECONFIG, else ~/.kube/config")
    .option("--context <name>", "the kubeconfig's context")
    .option("--eks <name>", "reach this EKS cluster, by name or ARN, with your AWS credentials, and no kubeconfig")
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
  const isNeeded = neededFor(args, program);
  for (const [heading, commands] of Object.entries(COMMANDS)) {
    program.commandsGroup(heading);
    for (const [names, load] of Object.entries(commands)) if (isNeeded(names)) (await load()).register(program);
  }
  program.helpCommand("help [command]", "Show a command's options and examples");
  warnOfRepeats(program);
  return program;
}

/** Help and a misspelt name need every command. A right name needs one, and `--version` none. */
function neededFor(args: readonly string[], program: Command): (names: string) => boolean {
  const valued = new Set(program.options.flatMap(({ required, short, long }) => (required ? [short, long] : [])));
  const first = args.find((arg, index) => !valued.has(args[index - 1] ?? "") && !valued.has(arg) && !arg.includes("="));
  const isNamed = (names: string): boolean => names.split(" ").includes(first ?? "");
  const isKnown = Object.values(COMMANDS).flatMap(Object.keys).some(isNamed);
  return isKnown || first === "--version" || first === "-V" ? isNamed : () => true;
}
