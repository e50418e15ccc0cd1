import { Option, type Command } from "commander";
import { flagsOf, type StackOptions, type FleetOptions, parseAnyOptions } from "../../infra/stack/options.ts";
import { checkTokenTransport } from "../../infra/stack/prometheus.ts";
import { examples, repeatable } from "../session/options.ts";
import { Session } from "../session/session.ts";
import { interruption, UsageError } from "../process/exit.ts";
import { plain, tell } from "../output/terminal.ts";
import { OUTPUT_FOLDER, runServerless } from "../operations/deploy/serverless.ts";
import { anyFailed, check } from "../operations/doctor/finding.ts";
import { InputError } from "../../shared/util/errors.ts";
import type { AwsAccess } from "../access/aws.ts";
import { stackNameOf } from "../../infra/stack/names.ts";
import { asText, screenOf } from "../output/formats/text.ts";
import { findingsBlock } from "../output/views/notices.ts";
import { nextStep } from "../../shared/util/shell.ts";
import { advice, type Message } from "../../shared/util/message.ts";
import { withDestination } from "../output/next-steps.ts";

type Flags = Partial<StackOptions & FleetOptions>;
type Options = Flags & { reset?: boolean; package?: boolean; remove?: boolean };

export function register(program: Command): void {
  program
    .command("deploy")
    .description("Deploy, upgrade, package or remove the AWS stack of one EKS cluster, or of a fleet")
    .option("--cluster <name>", "the EKS cluster")
    .addOption(
      new Option("--fleet <name>", "one stack for every cluster that is enrolled in this fleet").conflicts("cluster"),
    )
    .addOption(repeatable("--account <id>", "with --fleet: also look for clusters in this account"))
    .addOption(repeatable("--cluster-region <region>", "with --fleet: also look for clusters in this region"))
    .option("--schedule-minutes <n>", "minutes between ticks, 1 to 60 (default: 5)", Number)
    .option("--schedule-only", "do not subscribe to the audit log")
    .option("--watch", "add a function that watches the cluster, and wakes a pass within seconds")
    .option("--no-watch", "take that function away again")
    .addOption(repeatable("--wake-on <resource>", "also run a pass after a write to this plural resource"))
    .addOption(repeatable("--subnet <id>", "run the functions in this subnet, for a private endpoint"))
    .addOption(repeatable("--security-group <id>", "with --subnet: give the functions this security group"))
    .option("--topic <arn>", "an SNS topic for alarms and removal notices")
    .option("--log-retention-days <n>", "how long the functions' logs are kept (default: 30)", Number)
    .addOption(repeatable("--tag <key=value>", "tag the stack and its resources"))
    .option("--permissions-boundary <arn>", "an IAM policy that bounds the functions' role")
    .option("--prometheus <where>", "the Prometheus that the functions ask about traffic")
    .addOption(repeatable("--prometheus-label <name=value>", "this cluster's label there; in a fleet, with {cluster}"))
    .option("--prometheus-tenant <id>", "its tenant, sent as X-Scope-OrgID")
    .option("--prometheus-token-secret <arn>", "a Secrets Manager secret that holds its bearer token")
    .option("--prometheus-allow-http", "send that token even to an http:// address")
    .option("--no-prometheus-allow-http", "stop doing so")
    .option("--reset", "start from the defaults, not from the deployed flags")
    .option("--package", "only write the stack to .serverless/, offline")
    .addOption(new Option("--remove", "delete the stack; every service keeps running").conflicts(["package", "reset"]))
    .addHelpText(
      "after",
      "\nThe stack remembers its flags: one that you leave out keeps its deployed value.\n" +
        examples(
          "deploy --cluster prod",
          "deploy --cluster prod --watch --schedule-only",
          "deploy --fleet main --account 111122223333",
          "deploy --cluster prod --remove",
        ),
    )
    .action(async ({ reset, package: offline, remove, ...flags }: Options, command: Command) => {
      if ((flags.cluster ?? flags.fleet) === undefined)
        throw new UsageError("name the EKS cluster with --cluster NAME, or a fleet with --fleet NAME");
      const session = new Session(command);
      const result = await (offline
        ? packageStack(flags, session.options.region)
        : remove
          ? removeStack(flags, session)
          : deployStack(flags, session, reset));
      const { message, next, ...fields } = result;
      session.say({ stack: stackNameOf(targetOf(flags)), ...fields }, ...message.split("\n"), ...(next ? [next] : []));
    });
}

interface Result {
  message: string;
  next?: Message;
  account?: string;
  region?: string;
  options?: StackOptions | FleetOptions;
}

/** The default options of the stack that the flags name. */
function targetOf({ cluster, fleet }: Flags): StackOptions | FleetOptions {
  return parseAnyOptions(fleet === undefined ? { cluster } : { fleet });
}

async function packageStack(flags: Flags, region?: string): Promise<Result> {
  const options = parseAnyOptions(flags);
  checkTokenTransport(options);
  await runServerless({ command: "package", options, region }, interruption.signal);
  return { options, message: `Packaged ${stackNameOf(options)} in ${OUTPUT_FOLDER}/.` };
}

async function deployStack(flags: Flags, session: Session, reset = false): Promise<Result> {
  // Report a mistake in the flags before asking AWS anything. The deployed stack may still supply a subnet or security
  // group.
  const target = parseAnyOptions({ ...flags, subnet: undefined, securityGroup: undefined });
  const [aws, { describeCluster }, { deployedStack }, { preflight, checkTopic }] = await Promise.all([
    session.aws(),
    import("../../shared/aws/eks/cluster.ts"),
    import("../operations/deploy/deployed.ts"),
    import("../operations/doctor/preflight.ts"),
  ]);
  const name = stackNameOf(target);
  const described = "cluster" in target ? await describeCluster(aws.eks, target.cluster) : {};
  const remembered = reset ? undefined : (await deployedStack(name, aws))?.options;
  const options = parseAnyOptions({ ...remembered, ...flags });
  checkTokenTransport(options);

  // A fleet's clusters are checked as they are enrolled.
  const { topic } = options;
  const findings = await ("cluster" in options
    ? preflight(described, options, aws)
    : check("Topic", () => (topic ? checkTopic(topic, aws.region) : [])));
  if (findings.length > 0)
    process.stderr.write(
      `${asText(withDestination([findingsBlock(findings)], session.options), screenOf(process.stderr))}\n`,
    );
  if (anyFailed(findings)) throw new InputError("a check failed, so nothing was deployed");

  const place = await act("deploy", options, aws, described.arn);
  const next =
    "cluster" in options
      ? advice`Check it with ${nextStep("housekeeper", "doctor", "--eks", options.cluster)}.`
      : advice`Add clusters with ${nextStep("housekeeper", "fleet", "enrol", "--fleet", options.fleet, "CLUSTER")}.`;
  return { ...place, options, message: `Deployed ${name} in ${place.region}, with ${flagsOf(options)}`, next };
}

/** It asks nothing about the cluster, which may be gone. */
async function removeStack(flags: Flags, session: Session): Promise<Result> {
  const options = targetOf(flags);
  const name = stackNameOf(options);
  const [aws, { accountOf, deployedStack }] = await Promise.all([
    session.aws(),
    import("../operations/deploy/deployed.ts"),
  ]);
  const stack = await deployedStack(name, aws);
  if (!stack)
    throw new InputError(`there is no stack named ${name} in ${aws.region}, in account ${await accountOf(aws)}`);
  const place = await act("remove", options, aws, stack.roleArn);
  const message = `Removed ${name} from ${place.region}. Every service keeps running, and audit logging is as it was.`;
  return { ...place, message };
}

/** Says where it is about to act, and then runs Serverless there. */
async function act(
  command: "deploy" | "remove",
  options: StackOptions | FleetOptions,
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
  const line = `${verb} ${stackNameOf(options)} in account ${account}, region ${region}${profile ? `, with the profile ${profile}` : ""}.`;
  tell(plain(line));
  await runServerless({ command, options, region, env: await serverlessEnvironment(aws) }, interruption.signal);
  return { account, region };
}
