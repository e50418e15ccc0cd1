import type { Command } from "commander";
import type { Report } from "../../shared/api/report.ts";
import type { Client } from "../../shared/kubernetes/client/client.ts";
import type { CommandOptions } from "../access/exclusively.ts";
import { dryRunOption, examples } from "../session/options.ts";
import { Session } from "../session/session.ts";

/** A command on named features that deletes nothing, and so acts at once. */
export function registerOnFeatures(
  program: Command,
  name: string,
  description: string,
  run: (client: Client, features: string[], options: CommandOptions) => Promise<Report>,
): void {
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
