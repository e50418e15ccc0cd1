import type { Command } from "commander";
import { runPass } from "../../shared/engine/pass.ts";
import { examples } from "../options.ts";
import { Session } from "../session.ts";
import { UsageError } from "../errors.ts";
import { fleetView } from "../output/views/fleet.ts";
import { statusView } from "../output/views/status.ts";
import { surveyContexts } from "../operations/fleet/all-contexts.ts";

export function register(program: Command): void {
  program
    .command("status")
    .description("List the features: demand, readiness, overrides, time to removal and what idle ones save")
    .option("--all-contexts", "show every context of the kubeconfig, as clusters by features")
    .addHelpText("after", examples("status", "status --all-contexts", "status -o html > status.html"))
    .action(async ({ allContexts }: { allContexts?: boolean }, command: Command) => {
      const session = new Session(command);
      const { kubeconfig, context, eks, region } = session.options;
      if (!allContexts)
        return session.show(await runPass(await session.connect(), { ...session.manual, dryRun: true }), statusView);
      if ((context ?? eks ?? region) !== undefined || kubeconfig === "")
        throw new UsageError(
          "--all-contexts reads a whole kubeconfig, so it does not go with --context, --eks or --region",
        );
      return session.show(await surveyContexts(kubeconfig, session.manual), fleetView);
    });
}
