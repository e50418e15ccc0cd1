import { InvalidArgumentError, type Command } from "commander";
import type { ServiceName } from "../../shared/addresses/service-name.ts";
import { parseWorkloadName } from "../operations/inspect/find-workloads.ts";
import { wakeByHand } from "../operations/override/wake-by-hand.ts";
import { dryRunOption, examples } from "../session/options.ts";
import { Session } from "../session/session.ts";

export function register(program: Command): void {
  program
    .command("wake")
    .description("Give a sleeping workload its count back now, with a new grace period")
    .argument("<namespace/name>", "the workload, or its Service", workloadArgument)
    .addOption(dryRunOption())
    .addHelpText("after", examples("wake shop/redis"))
    .action(async (name: ServiceName, { dryRun }: { dryRun?: boolean }, command: Command) => {
      const session = new Session(command);
      session.finish(await wakeByHand(await session.connect(), name, { ...session.manual, dryRun }));
    });
}

function workloadArgument(text: string): ServiceName {
  const name = parseWorkloadName(text);
  if (name) return name;
  throw new InvalidArgumentError("It must be NAMESPACE/NAME.");
}
