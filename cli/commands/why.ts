import type { Command } from "commander";
import { examples, filesOption, offlineCatalogOption, withPrometheusOptions } from "../session/options.ts";
import { previewFor, type PreviewOptions } from "../operations/inspect/preview.ts";
import { Session } from "../session/session.ts";
import { findFeature } from "../operations/inspect/find-feature.ts";
import { parseWorkloadName } from "../operations/inspect/find-workloads.ts";
import { trailsOf } from "../operations/inspect/trail.ts";
import { reportView } from "../output/views/report.ts";
import { trailView } from "../output/views/trail.ts";
import { reportOn, whyView } from "../output/views/why.ts";
import { waysToAsk } from "../output/views/ways-to-ask.ts";
import { ClusterReader } from "../../shared/reading/cluster-reader.ts";
import { reportStatusOf, teamStatus } from "../operations/team/report.ts";
import { teamView } from "../output/views/team.ts";
import { reportOnNamespace } from "../operations/inspect/namespace.ts";
import { isDnsLabel } from "../../shared/kubernetes/objects/object.ts";

export function register(program: Command): void {
  withPrometheusOptions(program.command("why"))
    .description("Show why a feature or a workload is needed, unused, held or asleep")
    .argument("<name>", "a feature, a policy, a namespace, or a workload or an asker as NAMESPACE/NAME")
    .addOption(filesOption())
    .addOption(offlineCatalogOption())
    .addHelpText("after", examples("why kusk-api", "why shop/redis", "why preview-12", "why cloudentity-auth -f apis/"))
    .action(async (name: string, options: PreviewOptions, command: Command) => {
      const session = new Session(command);
      const workload = options.file ? undefined : parseWorkloadName(name);
      const reported =
        workload && (await reportStatusOf(await session.connect(), workload.namespace).catch(() => undefined));
      const askers = reported?.askers?.filter((one) => one.name === workload?.name) ?? [];
      const isCovered = reported?.workloads?.some((one) => one.name === workload?.name);
      if (workload && askers.length > 0 && !isCovered && !askers.some(({ apiVersion }) => apiVersion === "apps/v1"))
        return session.show({ namespace: workload.namespace, askers, problems: [], notes: [] }, teamView);

      const { decision, report } = await previewFor(session, options);
      const { snapshot, units } = decision;
      if (workload) {
        const workloads = await trailsOf(
          new ClusterReader(await session.connect()),
          workload,
          snapshot,
          reported?.workloads,
        );
        const part = reportOn(report, ...workloads.flatMap(({ feature }) => feature ?? []));
        // What a team may not read elsewhere is no failure of a question about its own workload.
        const problems = part.problems.filter(({ feature }) => feature);
        const warnings = workloads.some((trail) => trail.reported) ? [] : part.warnings;
        return session.show({ ...part, problems, warnings, workloads }, trailView);
      }
      const isNamed = [...snapshot.features, ...snapshot.policies].some(({ object }) => object.metadata.name === name);
      if (!options.file && !isNamed && isDnsLabel(name) && !units.some(({ feature }) => feature === name)) {
        const client = await session.connect();
        // A team can read its report, and nothing else of ours.
        if (snapshot.featuresUnread && (await reportStatusOf(client, name).catch(() => undefined)))
          return session.show(await teamStatus(client, name), teamView);
        const part = await reportOnNamespace(client, name, { report, decision });
        if (part) return session.show(part, reportView);
      }
      const id = units.some(({ feature }) => feature === name) ? name : findFeature(snapshot, name).id;
      const policy = report.policies?.find((one) => one.name === id);
      if (policy) {
        const addOns = report.features.flatMap((feature) => (feature.policy === id ? feature.name : []));
        return session.show({ ...reportOn(report, id, ...addOns), policies: [policy] }, reportView);
      }
      return session.show(reportOn(report, id), (part, now) =>
        whyView(part, id, waysToAsk(id, snapshot.declared), now),
      );
    });
}
