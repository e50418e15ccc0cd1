import { InvalidArgumentError, Option, type Command } from "commander";
import type { Hub } from "../operations/fleet/hub.ts";
import type { Control } from "../../shared/aws/fleet/rows.ts";
import { FLEET_NAME, parseClusterArn } from "../../shared/aws/fleet/names.ts";
import { InputError } from "../../shared/util/errors.ts";
import {
  type InstallFlags,
  choicesFrom,
  readInstallFiles,
  withFileNotices,
  withInstallOptions,
} from "./install-options.ts";
import { OPTION_SCHEMAS, parseStackOptions } from "../../infra/stack/options.ts";
import { type GlobalOptions, Session } from "../session/session.ts";
import { interruption, UsageError } from "../process/exit.ts";
import { json } from "../output/terminal.ts";
import { emptyReport } from "../../shared/api/report.ts";
import { dryRunOption, examples, repeatable } from "../session/options.ts";
import { memberTemplate } from "../../infra/stack/fleet/member.ts";
import { thisRelease } from "../../infra/catalog/index.ts";
import { fleetCommand } from "../../shared/aws/fleet/command.ts";
import { enrolmentView } from "../output/views/enrolment.ts";
import { fleetView } from "../output/views/fleet.ts";
import { counted } from "../../shared/util/text.ts";
import { describeNotice } from "../../shared/api/describe.ts";
import { advice, type Message } from "../../shared/util/message.ts";

interface EnrolFlags extends InstallFlags {
  fleet: string;
  wakeOn?: string[];
  dryRun?: boolean;
}

export function register(program: Command): void {
  const fleet = program
    .command("fleet")
    .description("Enrol, inspect and steer the clusters that one stack serves")
    .hook("preAction", (_, command) => {
      const { eks, context, kubeconfig } = command.optsWithGlobals<GlobalOptions>();
      if ((eks ?? context ?? kubeconfig) !== undefined)
        throw new UsageError("fleet commands work through AWS, so they take no --eks, --context or --kubeconfig");
    })
    .addHelpText(
      "after",
      examples("fleet enrol --fleet main --catalog kong prod staging", "fleet status --fleet main"),
    );
  const subcommand = (usage: string, description: string): Command =>
    fleet
      .command(usage)
      .description(description)
      .addOption(
        new Option("--fleet <name>", "the fleet").env("HOUSEKEEPER_FLEET").argParser(fleetName).makeOptionMandatory(),
      );

  withInstallOptions(
    subcommand(
      "enrol [cluster...]",
      "Install in these EKS clusters and add them; with none, upgrade those that are enrolled",
    ),
  )
    .alias("enroll")
    .addOption(repeatable("--wake-on <resource>", "also run a pass after a write to this plural resource"))
    .addOption(dryRunOption())
    .action((clusters: string[], flags: EnrolFlags, command: Command) =>
      enrolAll(clusters, flags, new Session(command)),
    );

  subcommand("status", "List the clusters by features, with versions, last passes, problems and savings").action(
    async (_: unknown, command: Command) => {
      const session = new Session(command);
      session.show(await (await hubOf(session, command)).status(), fleetView);
    },
  );

  subcommand("wake [cluster...]", "Have a pass run in these clusters now; with none, in all").action(
    async (names: string[], _: unknown, command: Command) => {
      const session = new Session(command);
      const clusters = await (await hubOf(session, command)).wake(names);
      session.say({ clusters }, `Queued a pass for ${counted(clusters.length, "cluster")}.`);
    },
  );

  subcommand("approve <feature>", "Let a held feature go from the clusters that would lose it now")
    .addOption(dryRunOption())
    .action(async (feature: string, { dryRun = false }: { dryRun?: boolean }, command: Command) => {
      const session = new Session(command);
      const clusters = await (await hubOf(session, command)).approve(feature, dryRun);
      const heading = dryRun ? `This would let ${feature} go from:` : `After the next tick, ${feature} may go from:`;
      session.say({ dryRun, feature, clusters }, heading, ...clusters);
    });

  const setMode = async (command: Command, mode: Control["mode"], message: Message): Promise<void> => {
    const session = new Session(command);
    await (await hubOf(session, command)).setMode(mode);
    session.say({ mode }, message);
  };
  subcommand("pause", "Stop all passes, or only removals")
    .option("--removals", "go on installing, and remove nothing")
    .action(({ removals, fleet: name }: { removals?: boolean; fleet: string }, command: Command) => {
      const resume = fleetCommand(name, "resume");
      return removals
        ? setMode(command, "no-removals", advice`Nothing is removed until ${resume}. Installing goes on.`)
        : setMode(command, "paused", advice`No pass begins, and nothing is removed, until ${resume}.`);
    });
  subcommand("resume", "End a pause").action((_: unknown, command: Command) =>
    setMode(command, "run", "Passes and removals go on from the next tick."),
  );

  fleet
    .command("member-template")
    .description("Print the CloudFormation template for a fleet's other accounts and regions")
    .action((_: unknown, command: Command) => new Session(command).print(json(memberTemplate())));
}

function fleetName(name: string): string {
  if (FLEET_NAME.test(name)) return name;
  throw new InvalidArgumentError("It must be up to 19 lower-case letters, digits and hyphens.");
}

async function hubOf(session: Session, command: Command): Promise<Hub> {
  const [aws, hub] = await Promise.all([session.aws(), import("../operations/fleet/hub.ts")]);
  return new hub.Hub(command.opts<{ fleet: string }>().fleet, aws);
}

async function enrolAll(names: string[], flags: EnrolFlags, session: Session): Promise<void> {
  const { fleet, wakeOn, dryRun = false } = flags;
  const invalid = names.find((name) => !parseClusterArn(name) && !OPTION_SCHEMAS.cluster.safeParse(name).success);
  if (invalid !== undefined) throw new UsageError(`"${invalid}" is neither the name nor the ARN of an EKS cluster`);
  parseStackOptions({ cluster: "any", wakeOn });
  const { contents, files } = await readInstallFiles(flags);
  const [unreadable] = withFileNotices(emptyReport(true), contents).problems;
  if (unreadable) throw new InputError(describeNotice(unreadable));

  const [aws, { enrol }, hub] = await Promise.all([
    session.aws(),
    import("../operations/fleet/enrol.ts"),
    import("../operations/fleet/hub.ts"),
  ]);
  const choices = choicesFrom(flags, thisRelease());
  const clusters = await enrol(names, aws, {
    ...session.manual,
    signal: interruption.signal,
    fleet,
    wakeOn,
    dryRun,
    choices,
    files,
  });
  const hasJoined = !dryRun && clusters.some(({ steps }) => steps.includes("tag"));
  const when =
    hasJoined && (await new hub.Hub(fleet, aws).requestDiscovery()) ? "in its next tick" : "within 15 minutes";
  const notes = hasJoined
    ? [`The fleet finds the new clusters ${when}, if it was deployed with their account and region.`]
    : [];
  const problems = clusters.flatMap(({ cluster, failure }) => (failure ? { subject: cluster, message: failure } : []));
  session.show({ dryRun, fleet, clusters, problems, notes }, enrolmentView);
}
