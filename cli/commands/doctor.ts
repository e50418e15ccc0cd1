import type { Command } from "commander";
import { examples } from "../options.ts";
import { EXIT, Session } from "../session.ts";
import { anyFailed, type Finding } from "../operations/doctor/finding.ts";
import { coloursFor, columns, counted, json, plain, type Colours } from "../output/terminal.ts";

export function register(program: Command): void {
  program
    .command("doctor")
    .description("Check the installation, the functions' rights and, with --eks, the stack; and say how to fix them")
    .addHelpText("after", examples("doctor", "doctor --eks prod"))
    .action(async (_options: unknown, command: Command) => {
      const session = new Session(command);
      const { eks, output } = session.options;
      const client = await session.connect();
      const stack = eks
        ? await (await import("../operations/doctor/stack.ts")).diagnoseStack(eks, await session.aws())
        : undefined;
      const { diagnoseInstallation } = await import("../operations/doctor/installation.ts");
      const findings = [...(stack?.findings ?? []), ...(await diagnoseInstallation(client, stack))];

      const count = (wanted: Finding["status"]): number => findings.filter(({ status }) => status === wanted).length;
      const totals = `${counted(count("failed"), "failure")}, ${counted(count("warning"), "warning")}.`;
      const formats = {
        text: () => `${findingsText(findings, coloursFor(process.stdout))}\n\n${totals}`,
        json: () => json({ findings }),
        // No line begins with a user's text, so none can close the fence.
        markdown: () => ["```text", findingsText(findings, coloursFor({}, {})), "```", "", totals].join("\n"),
      };
      session.print(formats[output]());
      if (anyFailed(findings)) process.exitCode = EXIT.failed;
    });
}

export function findingsText(findings: readonly Finding[], { green, yellow, red }: Colours): string {
  const rows = findings.flatMap(({ status, check, message, fix }) => [
    [status, check, plain(message)],
    ...(fix ? [["", "", `fix: ${plain(fix)}`]] : []),
  ]);
  const paints = new Map(Object.entries({ ok: green, warning: yellow, failed: red }));
  return columns(rows, (cell, _row, column) => (column === 0 && paints.get(cell)?.(cell)) || cell).join("\n");
}
