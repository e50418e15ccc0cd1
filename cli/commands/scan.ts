import type { Command } from "commander";
import { examples, repeatable } from "../options.ts";
import { interruption, Session } from "../session.ts";
import { pricesFrom } from "../operations/scan/cost.ts";
import { scan } from "../operations/scan/scan.ts";
import { scanView } from "../output/views/scan.ts";

export function register(program: Command): void {
  program
    .command("scan")
    .description("Find the companion services that run here, who points at each, and what the idle ones cost")
    .addOption(
      repeatable("--price <name=price>", "a month's price of one cpu, GiB of memory or storage, or loadBalancer"),
    )
    .addHelpText(
      "after",
      `\nIt only reads, and needs no installation.\n${examples("scan", "scan --price cpu=20 --price memory=2.5", "scan -o html > scan.html")}`,
    )
    .action(async ({ price = [] }: { price?: string[] }, command: Command) => {
      const session = new Session(command);
      const prices = pricesFrom(price);
      const result = await scan(await session.connect(), prices, session.manual.onProgress);
      interruption.signal.throwIfAborted();
      session.show(result, scanView);
    });
}
