import type { Command } from "commander";
import { uninstall } from "../operations/uninstall/uninstall.ts";
import { examples, yesOption } from "../session/options.ts";
import { Session, withConfirmationHint } from "../session/session.ts";

export function register(program: Command): void {
  program
    .command("uninstall")
    .description("Remove Housekeeper from the cluster, and leave every service running")
    .addOption(yesOption())
    .addHelpText("after", examples("uninstall", "uninstall --yes"))
    .action(async ({ yes }: { yes?: boolean }, command: Command) => {
      const session = new Session(command);
      session.finish(
        withConfirmationHint(await uninstall(await session.connect(), { ...session.manual, dryRun: !yes })),
      );
    });
}
