import { InvalidArgumentError, Option, type Command } from "commander";
import { plain, tell } from "../output/terminal.ts";
import { isDnsLabel } from "../../shared/kubernetes/objects/object.ts";
import { parseDuration } from "../../shared/util/duration.ts";
import { parseLabel, parseTarget } from "../../shared/traffic/target.ts";
import { messageOf } from "../../shared/util/errors.ts";
import { UsageError } from "../process/exit.ts";

/** Options and help that several commands share. */

export const FORMATS = ["text", "json", "markdown", "html"] as const;

class RepeatableOption extends Option {}

export function repeatable(flags: string, description: string): Option {
  return new RepeatableOption(flags, `${description}; may be repeated`).argParser((value, earlier?: string[]) => [
    ...(earlier ?? []),
    value,
  ]);
}

/** Commander keeps the last of two values in silence, and `--cluster prod --cluster stage` looks as if it meant both. */
export function warnOfRepeats(command: Command): void {
  for (const option of command.options.filter(
    (one) => one.required && !one.variadic && !(one instanceof RepeatableOption),
  )) {
    let earlier: string | undefined;
    command.on(`option:${option.name()}`, (value: string) => {
      const message = `warning: ${option.long} takes one value, so ${value} is used and ${earlier} is not`;
      // A URL may hold a password, which is refused only later.
      if (earlier !== undefined && earlier !== value)
        tell(plain(message.replace(/(?<=:\/\/)\S*@|(?<=:\/\/\S*)[?#]\S*/g, "")));
      earlier = value;
    });
  }
  command.commands.forEach(warnOfRepeats);
}

export function filesOption(description = "use these files or folders and no cluster"): Option {
  return repeatable("-f, --file <path>", description);
}

export function offlineCatalogOption(): Option {
  return repeatable("--catalog <name>", "with no cluster: use this catalog's features too");
}

export function namespaceOption(description: string): Option {
  return new Option("-n, --namespace <name>", description).argParser((name) => {
    if (isDnsLabel(name)) return name;
    throw new InvalidArgumentError("It must be the name of a namespace.");
  });
}

export function yesOption(): Option {
  return new Option("-y, --yes", "carry it out; without this it is a preview");
}

export function dryRunOption(): Option {
  return new Option("--dry-run", "show what would change, and change nothing");
}

export function timeoutOption(): Option {
  return new Option("--timeout <duration>", "how long to wait")
    .argParser(durationArgument)
    .default(durationArgument("5m"), "5m")
    .implies({ wait: true });
}

export function durationArgument(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError("It must be a duration such as 90s or 5m.");
  return ms;
}

export function examples(...lines: string[]): string {
  // oxlint-disable-next-line commands/quoted -- These lines are our own text.
  return `\nExamples:\n${lines.map((line) => `  housekeeper ${line}`).join("\n")}`;
}

/** The flags of every command that runs or previews a pass. */
export function withPrometheusOptions(command: Command): Command {
  return command
    .addOption(
      new Option(
        "--prometheus <where>",
        "ask this Prometheus about traffic: a URL, or NAMESPACE/SERVICE:PORT through the API server",
      ).env("HOUSEKEEPER_PROMETHEUS"),
    )
    .addOption(repeatable("--prometheus-label <name=value>", "in a store of several clusters: this one's label"))
    .option("--prometheus-allow-http", "send its token or password even to an http:// address on another machine")
    .hook("preAction", () => {
      // Checked here, because Commander's own message would quote a password in the URL.
      const { prometheus, prometheusLabel = [] } = command.opts<{ prometheus?: string; prometheusLabel?: string[] }>();
      asUsage(() => [prometheus === undefined || parseTarget(prometheus), prometheusLabel.map(parseLabel)]);
    });
}

export function asUsage(check: () => unknown): void {
  try {
    check();
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
}
