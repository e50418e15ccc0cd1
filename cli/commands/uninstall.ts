import type { Command } from "commander";
import { uninstall } from "../operations/uninstall/uninstall.ts";
import { examples, yesOption } from "../session/options.ts";
import { Session, withConfirmationHint } from "../session/session.ts";
import { giveBack } from "../operations/uninstall/from-chart.ts";

export function register(program: Command): void {
  program
    .command("uninstall")
    .description("Remove Housekeeper from the cluster, and leave every service running")
    .option("--for-chart", "only stop the chart's pods and wake all that sleeps, as `helm uninstall` does first")
    .addOption(yesOption())
    .addHelpText("after", examples("uninstall", "uninstall --yes"))
    .action(async ({ yes, forChart }: { yes?: boolean; forChart?: boolean }, command: Command) => {
      const session = new Session(command);
      session.finish(
        withConfirmationHint(
          await (forChart ? giveBack : uninstall)(await session.connect(), { ...session.manual, dryRun: !yes }),
        ),
      );
    });
}
