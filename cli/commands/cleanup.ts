import type { Command } from "commander";
import { runPass } from "../../shared/engine/index.ts";
import { runFullScanPass } from "../operations/run/full-scan-pass.ts";
import { examples, repeatable, withPrometheusOptions, yesOption } from "../session/options.ts";
import { Session, withConfirmationHint } from "../session/session.ts";

interface Options {
  yes?: boolean;
  skipGracePeriod?: boolean;
  feature?: string[];
  deep?: boolean;
}

export function register(program: Command): void {
  withPrometheusOptions(program.command("cleanup"))
    .description("Mark and remove what is unused, including what automatic passes leave to a person")
    .addOption(yesOption())
    .option("--skip-grace-period", "remove what is unused without waiting")
    .addOption(repeatable("--feature <name>", "only this feature"))
    .option("--deep", "search every kind for our objects, not only where the record says")
    .addHelpText(
      "after",
      examples("cleanup", "cleanup --feature dashboard --skip-grace-period --yes", "cleanup --deep"),
    )
    .action(async ({ yes, skipGracePeriod, feature, deep }: Options, command: Command) => {
      const session = new Session(command);
      const client = await session.connect();
      const options = { ...session.manual, dryRun: !yes, cleanup: { skipGracePeriod, features: feature } };
      const report = deep ? await runFullScanPass(client, options) : (await runPass(client, options)).report;
      session.finish(withConfirmationHint(report));
    });
}
