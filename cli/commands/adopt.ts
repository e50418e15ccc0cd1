import type { Command } from "commander";
import { adopt } from "../operations/adoption/adopt.ts";
import { dryRunOption, examples, yesOption } from "../session/options.ts";
import { Session, withConfirmationHint } from "../session/session.ts";
import { release } from "../operations/adoption/release.ts";
import { restore } from "../operations/adoption/restore.ts";

/** These delete nothing, and so act at once. */
const HAND_BACKS = [
  ["restore", "Bring back adopted objects that were removed, and leave them to you", restore],
  ["release", "Stop managing a feature's objects, and leave them running", release],
] as const;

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
  for (const [name, description, run] of HAND_BACKS) {
    program
      .command(name)
      .description(description)
      .argument("<feature...>")
      .addOption(dryRunOption())
      .addHelpText("after", examples(`${name} dashboard --dry-run`, `${name} dashboard kusk-api`))
      .action(async (features: string[], { dryRun }: { dryRun?: boolean }, command: Command) => {
        const session = new Session(command);
        session.finish(await run(await session.connect(), features, { ...session.manual, dryRun }));
      });
  }
}
