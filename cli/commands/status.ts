import type { Command } from "commander";
import { runPass } from "../../shared/engine/index.ts";
import { examples, namespaceOption, withPrometheusOptions } from "../session/options.ts";
import { Session } from "../session/session.ts";
import { fleetView } from "../output/views/fleet.ts";
import { askerOf, statusView } from "../output/views/status.ts";
import { surveyContexts } from "../operations/fleet/overview.ts";
import { teamStatus } from "../operations/team/report.ts";
import { teamView } from "../output/views/team.ts";
import { uniqueBy } from "../../shared/util/collections.ts";

export function register(program: Command): void {
  withPrometheusOptions(program.command("status"))
    .description("List the features: demand, readiness, overrides, what is next and what is saved")
    .addOption(
      namespaceOption("show only this namespace, by its ServiceReport; that needs only the role view there").conflicts(
        "allContexts",
      ),
    )
    .option("--all-contexts", "show every context of the kubeconfig, as clusters by features")
    .addHelpText("after", examples("status", "status -n shop", "status --all-contexts", "status -o html > status.html"))
    .action(async ({ allContexts, namespace }: { allContexts?: boolean; namespace?: string }, command: Command) => {
      const session = new Session(command);
      if (namespace) return session.show(await teamStatus(await session.connect(), namespace), teamView);
      if (allContexts) return session.show(await surveyContexts(session.wholeKubeconfig(), session.manual), fleetView);
      const { report, decision } = await runPass(await session.connect(), { ...session.manual, dryRun: true });
      // A page has room for every asker, and its filter must find each.
      const features = report.features.map((feature) => ({
        ...feature,
        ...(session.options.output === "html" && {
          neededBy: uniqueBy(decision?.verdicts.get(feature.name)?.needs ?? [], askerOf).slice(0, session.needsListed),
        }),
      }));
      const notes = decision?.snapshot.featuresUnread
        ? ["With rights in one namespace only, add -n NAMESPACE."]
        : undefined;
      return session.show({ ...report, features, notes }, statusView);
    });
}
