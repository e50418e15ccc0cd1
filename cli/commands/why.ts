import type { Command } from "commander";
import type { Rule } from "../../shared/api/rule.ts";
import type { Feature } from "../../shared/engine/features/feature.ts";
import { findFeature } from "../operations/find-feature.ts";
import { examples, filesOption, offlineCatalogOption } from "../options.ts";
import { reportOn, whyText } from "../output/why.ts";
import { preview, type PreviewOptions } from "../preview.ts";
import { Session } from "../session.ts";

export function register(program: Command): void {
  program
    .command("why")
    .description("Show who needs a feature, or why it is unused, held or kept")
    .argument("<feature>")
    .addOption(filesOption())
    .addOption(offlineCatalogOption())
    .addHelpText("after", examples("why kusk-api", "why cloudentity-auth -f apis/"))
    .action(async (name: string, options: PreviewOptions, command: Command) => {
      const session = new Session(command);
      const { decision, report } = await preview(session, options);
      const { snapshot, instances } = decision;
      const id = instances.some(({ feature }) => feature === name) ? name : findFeature(snapshot, name).id;
      session.finish(reportOn(report, id), (part, style) => whyText(part, id, waysToAsk(id, snapshot.features), style));
    });
}

function waysToAsk(id: string, features: readonly Feature[]): string[] {
  const feature = features.find((one) => one.id === id);
  const dependents = features.filter(({ spec }) => spec.dependsOn?.includes(id));
  return [
    ...(feature?.spec.neededWhen ?? []).map(describeRule),
    `a definition with x-housekeeper: { features: [${feature?.object.metadata.name}] }`,
    ...dependents.map((dependent) => `a need for ${dependent.id}, which depends on it`),
  ];
}

function describeRule({ operation, document, object }: Rule): string {
  const { path, equals, unless } = operation ?? document ?? object ?? {};
  const subject = object ? `any ${object.kind}` : operation ? "an operation" : "a definition";
  const value = equals === undefined ? "" : ` equal to ${JSON.stringify(equals)}`;
  return `${subject} with ${path}${value}${unless === undefined ? "" : `, unless it is ${JSON.stringify(unless)}`}`;
}
