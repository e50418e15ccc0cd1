import { Option, type Command } from "commander";
import { runPass } from "../../shared/engine/pass.ts";
import { passUntilReady } from "../operations/wait.ts";
import { durationArgument, examples } from "../options.ts";
import { Session } from "../session.ts";

export function register(program: Command): void {
  program
    .command("reconcile")
    .description("Run one pass, as the schedule does")
    .option("--wait", "go on until every needed feature is ready")
    .addOption(
      new Option("--timeout <duration>", "how long to wait")
        .argParser(durationArgument)
        .default(durationArgument("5m"), "5m")
        .implies({ wait: true }),
    )
    .addHelpText("after", examples("reconcile", "reconcile --wait --timeout 2m"))
    .action(async ({ wait, timeout }: { wait?: boolean; timeout: number }, command: Command) => {
      const session = new Session(command);
      const client = await session.connect();
      session.finish(await (wait ? passUntilReady(client, session.manual, timeout) : runPass(client, session.manual)));
    });
}
