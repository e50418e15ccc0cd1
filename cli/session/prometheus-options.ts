import { InvalidArgumentError, Option, type Command } from "commander";
import { isWindow, MAX_WINDOW } from "../../shared/api/traffic.ts";
import { parseLabel, parseTarget } from "../../shared/traffic/target.ts";
import { messageOf } from "../../shared/util/errors.ts";
import { UsageError } from "../process/errors.ts";
import { repeatable } from "./options.ts";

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

export function windowOption(): Option {
  return new Option("--window <duration>", "with --prometheus: how far back to look (default: 7d)").argParser(
    (text) => {
      if (isWindow(text)) return text;
      throw new InvalidArgumentError(`It must be a duration from 1s to ${MAX_WINDOW}, such as 7d.`);
    },
  );
}
