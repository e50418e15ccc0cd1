import type { Command } from "commander";
import { runPass } from "../../shared/engine/pass.ts";
import { examples } from "../options.ts";
import { statusMarkdown, statusText } from "../output/status-table.ts";
import { Session } from "../session.ts";

export function register(program: Command): void {
  program
    .command("status")
    .description("List the features: demand, readiness, overrides, time to removal and what idle ones save")
    .addHelpText("after", examples("status", "status -o json"))
    .action(async (_: unknown, command: Command) => {
      const session = new Session(command);
      session.finish(
        await runPass(await session.connect(), { ...session.manual, dryRun: true }),
        statusText,
        statusMarkdown,
      );
    });
}
