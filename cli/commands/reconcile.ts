import { Option, type Command } from "commander";
import { runPass } from "../../shared/engine/index.ts";
import { passUntilReady } from "../operations/run/wait.ts";
import { examples, timeoutOption, withPrometheusOptions } from "../session/options.ts";
import { Session } from "../session/session.ts";
import { askerArgument, findAsker, reportForAsker, type AskerName } from "../operations/run/needs-of.ts";
import { capYoungHeap } from "../process/heap.ts";

interface Options {
  wait?: boolean;
  timeout: number;
  for?: AskerName;
}

export function register(program: Command): void {
  withPrometheusOptions(program.command("reconcile"))
    .description("Run one pass, as the schedule does")
    .option("--wait", "go on until every needed feature is ready")
    .addOption(timeoutOption())
    .addOption(
      new Option("--for <kind/namespace/name>", "wait only for what this object needs, and exit by that alone")
        .argParser(askerArgument)
        .implies({ wait: true }),
    )
    .addHelpText(
      "after",
      examples("reconcile", "reconcile --wait --timeout 2m", "reconcile --wait --for configmap/shop/orders"),
    )
    .action(async ({ wait, timeout, for: name }: Options, command: Command) => {
      capYoungHeap();
      const session = new Session(command);
      const client = await session.connect();
      const asker = name && (await findAsker(client, name));
      session.finish(
        wait
          ? await passUntilReady(
              client,
              session.manual,
              timeout,
              asker && ((report, decision) => reportForAsker(report, decision, asker)),
            )
          : (await runPass(client, session.manual)).report,
      );
    });
}
