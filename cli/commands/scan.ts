import { InvalidArgumentError, type Command } from "commander";
import { asUsage, examples, namespaceOption, repeatable, withPrometheusOptions } from "../session/options.ts";
import { Session } from "../session/session.ts";
import { interruption, UsageError } from "../process/exit.ts";
import { scanContexts } from "../operations/scan/all-contexts.ts";
import { pricesFrom } from "../operations/scan/cost.ts";
import { scan } from "../operations/scan/scan.ts";
import { contextsScanView, scanView } from "../output/views/scan.ts";
import type { PrometheusOptions } from "../../shared/aws/traffic-meter.ts";
import { keepHeapSmall } from "../process/heap.ts";
import { checkSharedTarget } from "../../infra/stack/shared-prometheus.ts";
import { DEFAULT_UNCHANGED_FOR } from "../operations/scan/savings.ts";
import { parseDuration } from "../../shared/util/duration.ts";
import { windowOption } from "../session/window-option.ts";

interface Options extends PrometheusOptions {
  window?: string;
  unchangedFor?: string;
  all?: boolean;
  price?: string[];
  namespace?: string;
  allContexts?: boolean;
  readSecrets?: boolean;
}

export function register(program: Command): void {
  withPrometheusOptions(program.command("scan"))
    .description("Find the add-ons that run here, who calls each, and what the idle ones cost")
    .addOption(namespaceOption("list only the add-ons of this namespace; callers are still looked for everywhere"))
    .addOption(windowOption())
    .option("--all", "list every add-on with its evidence, however many there are")
    .option(
      "--unchanged-for <duration>",
      "after how long a preview counts as abandoned",
      unchangedForArgument,
      DEFAULT_UNCHANGED_FOR,
    )
    .option("--all-contexts", "scan every context of the kubeconfig")
    .option("--read-secrets", "search Secrets for addresses too, with your own rights; no value is ever printed")
    .addOption(
      repeatable("--price <name=price>", "a month's price of one cpu, GiB of memory or storage, or loadBalancer"),
    )
    .addHelpText(
      "after",
      `\nIt only reads, and needs no installation.\n${examples("scan", "scan --all", "scan -n shop --read-secrets", "scan --prometheus http://localhost:9090", "scan --price cpu=20 --price memory=2.5", "scan -o html > scan.html")}`,
    )
    .action(async ({ price = [], allContexts, ...flags }: Options, command: Command) => {
      keepHeapSmall(100);
      const session = new Session(command);
      const { prometheus, prometheusLabel, window } = flags;
      if (window && !prometheus) throw new UsageError("--window goes with --prometheus");
      const options = { ...flags, prices: pricesFrom(price), listed: session.needsListed };
      if (allContexts) {
        asUsage(() => prometheus && checkSharedTarget(prometheus, prometheusLabel));
        return session.show(
          await scanContexts(session.wholeKubeconfig(), { ...session.manual, ...options }),
          (result) => contextsScanView(result, flags),
        );
      }
      const result = await scan(await session.connect(), { ...session.manual, ...options });
      interruption.signal.throwIfAborted();
      return session.show(result, () => scanView(result, flags));
    });
}

function unchangedForArgument(text: string): string {
  if (parseDuration(text)) return text;
  throw new InvalidArgumentError("It must be a duration such as 12h or 3d.");
}
