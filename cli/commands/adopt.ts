import type { Command } from "commander";
import { adopt } from "../operations/adoption/adopt.ts";
import { examples, yesOption } from "../session/options.ts";
import { Session, withConfirmationHint } from "../session/session.ts";

export function register(program: Command): void {
  program
    .command("adopt")
    .description("Let Housekeeper manage a feature's existing objects, as they are")
    .argument("<feature...>")
    .addOption(yesOption())
    .option("--reset", "take the feature's own values instead of keeping what differs; pods may restart")
    .option("--force", "take objects that Helm, Argo CD, Flux or a controller manages")
    .addHelpText("after", examples("adopt dashboard kusk-api", "adopt dashboard kusk-api --yes"))
    .action(async (names: string[], { yes, reset, force }: Record<string, boolean | undefined>, command: Command) => {
      const session = new Session(command);
      const options = { ...session.manual, dryRun: !yes, reset, force };
      session.finish(withConfirmationHint(await adopt(await session.connect(), names, options)));
    });
}
