import { Option, type Command } from "commander";
import { flagsOf, parseStackOptions, type StackOptions } from "../../infra/stack/options.ts";
import { examples, repeatable } from "../options.ts";
import { interruption, Session } from "../session.ts";
import { coloursFor, json, plain } from "../output/terminal.ts";
import { stackName } from "../../infra/stack/names.ts";
import { OUTPUT_FOLDER, runServerless } from "../operations/deploy/serverless.ts";
import { findingsText } from "./doctor.ts";
import { anyFailed } from "../operations/doctor/finding.ts";
import { InputError } from "../../shared/util/errors.ts";
import type { AwsAccess } from "../access/aws.ts";

type Flags = Partial<StackOptions> & { cluster: string };
type Options = Flags & { reset?: boolean; package?: boolean; remove?: boolean };

export function register(program: Command): void {
  program
    .command("deploy")
    .description("Deploy, upgrade, package or remove the AWS stack of one EKS cluster")
    .requiredOption("--cluster <name>", "the EKS cluster")
    .option("--schedule-minutes <n>", "minutes between ticks, 1 to 60 (default: 5)", Number)
    .option("--schedule-only", "do not subscribe to the audit log")
    .addOption(repeatable("--wake-on <resource>", "also run a pass after a write to this plural resource"))
    .addOption(repeatable("--subnet <id>", "run the functions in this subnet, for a private endpoint"))
    .addOption(repeatable("--security-group <id>", "with --subnet: give the functions this security group"))
    .option("--topic <arn>", "an SNS topic for alarms and removal notices")
    .option("--log-retention-days <n>", "how long the functions' logs are kept (default: 30)", Number)
    .addOption(repeatable("--tag <key=value>", "tag the stack and its resources"))
    .option("--permissions-boundary <arn>", "an IAM policy that bounds the functions' role")
    .option("--reset", "start from the defaults, not from the deployed flags")
    .option("--package", "only write the stack to .serverless/, offline")
    .addOption(new Option("--remove", "delete the stack; every service keeps running").conflicts(["package", "reset"]))
    .addHelpText(
      "after",
      "\nThe stack remembers its flags: one that you leave out keeps its deployed value.\n" +
        examples("deploy --cluster prod", "deploy --cluster prod --schedule-only", "deploy --cluster prod --remove"),
    )
    .action(async ({ reset, package: offline, remove, ...flags }: Options, command: Command) => {
      const session = new Session(command);
      const result = await (offline
        ? packageStack(flags, session.options.region)
        : remove
          ? removeStack(flags, session)
          : deployStack(flags, session, reset));
      const { message, ...fields } = result;
      session.print(session.options.output === "json" ? json({ stack: stackName(flags.cluster), ...fields }) : message);
    });
}

interface Result {
  message: string;
  account?: string;
  region?: string;
  options?: StackOptions;
}

async function packageStack(flags: Flags, region?: string): Promise<Result> {
  const options = parseStackOptions(flags);
  await runServerless({ command: "package", options, region }, interruption.signal);
  return { options, message: `Packaged ${stackName(options.cluster)} in ${OUTPUT_FOLDER}/.` };
}

async function deployStack(flags: Flags, session: Session, reset = false): Promise<Result> {
  const { cluster } = flags;
  // Report a mistake in the flags before asking AWS anything. The deployed stack may still supply a subnet or security
  // group.
  parseStackOptions({ ...flags, subnet: undefined, securityGroup: undefined });
  const [aws, { describeCluster }, { deployedStack }, { preflight }] = await Promise.all([
    session.aws(),
    import("../../shared/aws/eks/cluster.ts"),
    import("../operations/deploy/deployed.ts"),
    import("../operations/doctor/preflight.ts"),
  ]);
  const described = await describeCluster(aws.eks, cluster);
  const remembered = reset ? undefined : (await deployedStack(cluster, aws))?.options;
  const options = parseStackOptions({ ...remembered, ...flags });

  const findings = await preflight(described, options, aws);
  process.stderr.write(`${findingsText(findings, coloursFor(process.stderr))}\n`);
  if (anyFailed(findings)) throw new InputError("a check failed, so nothing was deployed");

  const place = await act("deploy", options, aws, described.arn);
  const message = `Deployed ${stackName(cluster)} in ${place.region}, with ${flagsOf(options)}\nCheck it with \`housekeeper doctor --eks ${cluster}\`.`;
  return { ...place, options, message };
}

/** It asks nothing about the cluster, which may be gone. */
async function removeStack({ cluster }: Flags, session: Session): Promise<Result> {
  const options = parseStackOptions({ cluster });
  const [aws, { accountOf, deployedStack }] = await Promise.all([
    session.aws(),
    import("../operations/deploy/deployed.ts"),
  ]);
  const stack = await deployedStack(cluster, aws);
  if (!stack) {
    throw new InputError(
      `there is no stack named ${stackName(cluster)} in ${aws.region}, in account ${await accountOf(aws)}`,
    );
  }
  const place = await act("remove", options, aws, stack.roleArn);
  const message = `Removed ${stackName(cluster)} from ${place.region}. Every service keeps running, and audit logging is as it was.`;
  return { ...place, message };
}

/** Says where it is about to act, and then runs Serverless there. */
async function act(
  command: "deploy" | "remove",
  options: StackOptions,
  aws: AwsAccess,
  arn: string | undefined,
): Promise<{ account: string; region: string }> {
  const [{ accountOf }, { serverlessEnvironment }] = await Promise.all([
    import("../operations/deploy/deployed.ts"),
    import("../operations/deploy/environment.ts"),
  ]);
  const { region, profile } = aws;
  const account = await accountOf(aws, arn);
  const verb = command === "deploy" ? "Deploying" : "Removing";
  const line = `${verb} ${stackName(options.cluster)} in account ${account}, region ${region}${profile ? `, with the profile ${profile}` : ""}.`;
  process.stderr.write(`${plain(line)}\n`);
  await runServerless({ command, options, region, env: await serverlessEnvironment(aws) }, interruption.signal);
  return { account, region };
}
