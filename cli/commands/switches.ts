import type { Command } from "commander";
import { switchMode } from "../operations/override/switch-mode.ts";
import { durationArgument, examples, timeoutOption } from "../session/options.ts";
import { Session } from "../session/session.ts";

interface Options {
  force?: boolean;
  for?: number;
  wait?: boolean;
  timeout?: number;
}

const SWITCHES = [
  { name: "enable", mode: "Enabled", description: "Keep a feature installed whether or not anything asks for it" },
  { name: "disable", mode: "Disabled", description: "Remove a feature after its grace period, and keep it away" },
  { name: "auto", mode: "Auto", description: "Let a feature follow demand" },
] as const;

export function register(program: Command): void {
  for (const { name, mode, description } of SWITCHES) {
    const switcher = program
      .command(name)
      .description(description)
      .argument("<feature>")
      .addHelpText(
        "after",
        examples(`${name} dashboard`, ...(mode === "Enabled" ? ["enable valkey --for 2h --wait"] : [])),
      )
      .action(async (feature: string, { force, for: forMs, wait, timeout }: Options, command: Command) => {
        const session = new Session(command);
        session.finish(
          await switchMode(await session.connect(), feature, mode, {
            ...session.manual,
            force,
            forMs,
            waitMs: wait ? timeout : undefined,
          }),
        );
      });
    if (mode === "Disabled") switcher.option("--force", "even while something needs it");
    if (mode === "Enabled") {
      switcher
        .option("--for <duration>", "only for this long; then it follows demand again", durationArgument)
        .option("--wait", "go on until it is ready")
        .addOption(timeoutOption());
    }
  }
}
