import { Option, type Command } from "commander";
import { stackName } from "../../infra/stack/names.ts";
import { flagsOf, parseStackOptions, type StackOptions } from "../../infra/stack/options.ts";
import { InputError } from "../../shared/util/errors.ts";
import { OUTPUT_FOLDER, runServerless } from "../operations/deploy/serverless.ts";
import { anyFailed } from "../operations/doctor/finding.ts";
import { examples, repeatable } from "../options.ts";
import { coloursFor, json } from "../output/terminal.ts";
import { interruption, Session } from "../session.ts";
import { findingsText } from "./doctor.ts";

type Flags = Partial<StackOptions> & { cluster: string };
type Options = Flags & { region?: string; reset?: boolean; package?: boolean; remove?: boolean };

export function register(program: Command): void {
  program
    .command("deploy")
    .description("Deploy, upgrade, package or remove the AWS stack of one EKS cluster")
    .requiredOption("--cluster <name>", "the EKS cluster")
    .option("--region <region>", "its region; by default that of your AWS configuration")
    .option("--schedule-minutes <n>", "minutes between ticks, 1 to 60 (default: 5)", Number)
    .option("--schedule-only", "do not subscribe to the audit log")
    .addOption(repeatable("--wake-on <resource>", "also run a pass after a write to this plural resource"))
    .addOption(repeatable("--subnet <id>", "run the functions in this subnet, for a private endpoint"))
    .addOption(repeatable("--security-group <id>", "with --subnet: give the functions this security group"))
    .option("--topic <arn>", "an SNS topic for alarms and removal notices")
    .option("--log-retention-days <n>", "how long the functions' logs are kept (default: 30)", Number)
    .option("--reset", "start from the defaults, not from the deployed flags")
    .option("--package", "only write the stack to .serverless/, offline")
    .addOption(new Option("--remove", "delete the stack; every service keeps running").conflicts(["package", "reset"]))
    .addHelpText(
      "after",
      "\nThe stack remembers its flags: one that you leave out keeps its deployed value.\n" +
        examples("deploy --cluster prod", "deploy --cluster prod --schedule-only", "deploy --cluster prod --remove"),
    )
    .action(async ({ region, reset, package: offline, remove, ...flags }: Options, command: Command) => {
      const session = new Session(command);
      const result = await (offline
        ? packageStack(flags, region)
        : remove
          ? removeStack(flags, region)
          : deployStack(flags, region, reset));
      const { message, ...fields } = result;
      session.print(session.options.output === "json" ? json({ stack: stackName(flags.cluster), ...fields }) : message);
    });
}

interface Result {
  message: string;
  region?: string;
  options?: StackOptions;
}

async function packageStack(flags: Flags, region?: string): Promise<Result> {
  const options = parseStackOptions(flags);
  await runServerless({ command: "package", options, region }, interruption.signal);
  return { options, message: `Packaged ${stackName(options.cluster)} in ${OUTPUT_FOLDER}/.` };
}

async function deployStack(flags: Flags, givenRegion?: string, reset = false): Promise<Result> {
  const { cluster } = flags;
  // Report a mistake in the flags before asking AWS anything. The deployed stack may still supply a subnet or security
  // group.
  parseStackOptions({ ...flags, subnet: undefined, securityGroup: undefined });
  const [{ describeCluster, eksClient }, { deployedStack }, { preflight }] = await Promise.all([
    import("../../shared/aws/eks/cluster.ts"),
    import("../operations/deploy/deployed.ts"),
    import("../operations/doctor/preflight.ts"),
  ]);
  const eks = eksClient(givenRegion);
  const described = await describeCluster(eks, cluster);
  const region = await eks.config.region();
  const remembered = reset ? undefined : (await deployedStack(cluster, region))?.options;
  const options = parseStackOptions({ ...remembered, ...flags });

  const findings = await preflight(described, options, region);
  process.stderr.write(`${findingsText(findings, coloursFor(process.stderr))}\n`);
  if (anyFailed(findings)) throw new InputError("a check failed, so nothing was deployed");

  await runServerless({ command: "deploy", options, region }, interruption.signal);
  const message = `Deployed ${stackName(cluster)} in ${region}, with ${flagsOf(options)}\nCheck it with \`housekeeper doctor --eks ${cluster}\`.`;
  return { region, options, message };
}

/** It asks nothing about the cluster, which may be gone. */
async function removeStack({ cluster }: Flags, givenRegion?: string): Promise<Result> {
  const options = parseStackOptions({ cluster });
  const [{ eksClient }, { deployedStack }] = await Promise.all([
    import("../../shared/aws/eks/cluster.ts"),
    import("../operations/deploy/deployed.ts"),
  ]);
  const stack = await deployedStack(cluster, givenRegion);
  const region = await eksClient(givenRegion).config.region();
  if (!stack) throw new InputError(`there is no stack named ${stackName(cluster)} in ${region}`);

  await runServerless({ command: "remove", options, region }, interruption.signal);
  return {
    region,
    message: `Removed ${stackName(cluster)} from ${region}. Every service keeps running, and audit logging is as it was.`,
  };
}
