import type { Command } from "commander";
import { consolidate } from "../operations/consolidate/consolidate.ts";
import { examples } from "../session/options.ts";
import { manifestsYaml } from "../output/manifests.ts";
import { Session } from "../session/session.ts";
import { ClusterReader } from "../../shared/reading/cluster-reader.ts";

export function register(program: Command): void {
  program
    .command("consolidate")
    .description("Print the one multi-port Service that can replace several with the same selector")
    .argument("[service...]", "only these Services")
    .requiredOption("-n, --namespace <name>", "the Services' namespace")
    .option("--name <name>", "the new Service's name; by default that of the one whose port comes first")
    .addHelpText("after", `\nIt changes nothing.\n${examples("consolidate -n kusk-system > merged.yaml")}`)
    .action(async (only: string[], options: { namespace: string; name?: string }, command: Command) => {
      const session = new Session(command);
      const result = await consolidate(new ClusterReader(await session.connect()), { ...options, only });
      if (session.options.output === "json") session.finish(result);
      else session.finishWithDocument(manifestsYaml(result.services), result);
    });
}
