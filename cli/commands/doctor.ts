import type { Command } from "commander";
import { examples } from "../session/options.ts";
import { Session } from "../session/session.ts";
import { EXIT } from "../process/exit.ts";
import { anyFailed } from "../operations/doctor/finding.ts";
import { findingsView } from "../output/views/notices.ts";

export function register(program: Command): void {
  program
    .command("doctor")
    .description("Check the installation, the functions' rights and, with --eks, the stack; and say how to fix them")
    .addHelpText("after", examples("doctor", "doctor --eks prod"))
    .action(async (_options: unknown, command: Command) => {
      const session = new Session(command);
      const eks = session.eksName;
      const client = await session.connect();
      const stack = eks
        ? await (await import("../operations/doctor/stack.ts")).diagnoseStack(eks, await session.aws())
        : undefined;
      const { diagnoseInstallation } = await import("../operations/doctor/installation.ts");
      const findings = [...(stack?.findings ?? []), ...(await diagnoseInstallation(client, stack))];
      session.show({ findings }, () => findingsView(findings));
      if (anyFailed(findings)) process.exitCode = EXIT.failed;
    });
}
