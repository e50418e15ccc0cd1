import type { Command } from "commander";
import { askerArgument, type AskerName } from "../operations/run/needs-of.ts";
import { waitFor } from "../operations/team/wait.ts";
import { teamView } from "../output/views/team.ts";
import { examples, timeoutOption } from "../session/options.ts";
import { Session } from "../session/session.ts";

export function register(program: Command): void {
  program
    .command("wait")
    .description("Wait until all that an object asks for can serve it, and print the addresses")
    .argument("<kind/namespace/name>", "the object that asks", askerArgument)
    .addOption(timeoutOption())
    .addHelpText(
      "after",
      `\nIt needs only the role view in that namespace.\n${examples("wait configmap/shop/stock --timeout 5m")}`,
    )
    .action(async (name: AskerName, { timeout: timeoutMs }: { timeout: number }, command: Command) => {
      const session = new Session(command);
      session.show(await waitFor(await session.connect(), name, { ...session.manual, timeoutMs }), teamView);
    });
}
