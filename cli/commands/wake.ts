import { InvalidArgumentError, type Command } from "commander";
import type { ServiceName } from "../../shared/addresses/service-name.ts";
import { parseWorkloadName } from "../operations/inspect/find-workloads.ts";
import { wakeByHand, wakeNamespace } from "../operations/override/wake-by-hand.ts";
import { dryRunOption, examples } from "../session/options.ts";
import { Session } from "../session/session.ts";
import { isDnsLabel } from "../../shared/kubernetes/objects/object.ts";

export function register(program: Command): void {
  program
    .command("wake")
    .description("Wake a sleeping workload, or a whole namespace, now")
    .argument("<namespace/name>", "a workload or its Service, or only a namespace", workloadArgument)
    .addOption(dryRunOption())
    .addHelpText("after", examples("wake shop/redis", "wake preview-12"))
    .action(async (name: ServiceName | string, { dryRun }: { dryRun?: boolean }, command: Command) => {
      const session = new Session(command);
      const [client, options] = [await session.connect(), { ...session.manual, dryRun }];
      session.finish(
        await (typeof name === "string" ? wakeNamespace(client, name, options) : wakeByHand(client, name, options)),
      );
    });
}

function workloadArgument(text: string): ServiceName | string {
  const name = isDnsLabel(text) ? text : parseWorkloadName(text);
  if (name) return name;
  throw new InvalidArgumentError("It must be NAMESPACE/NAME, or a namespace.");
}
