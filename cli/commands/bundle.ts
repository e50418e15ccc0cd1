import { InvalidArgumentError, type Command } from "commander";
import { examples, namespaceOption } from "../session/options.ts";
import { Session } from "../session/session.ts";
import { bundleAsConfigMap } from "../operations/files/bundle.ts";
import { json } from "../output/terminal.ts";
import { manifestsYaml } from "../output/manifests.ts";
import { emptyReport } from "../../shared/api/report.ts";

export function register(program: Command): void {
  program
    .command("bundle")
    .description("Print a definition, with the files that it refers to, as one labelled ConfigMap")
    .argument("<file>", "the definition's main file")
    .requiredOption("--name <name>", "the ConfigMap's name", configMapName)
    .addOption(namespaceOption("the ConfigMap's namespace").makeOptionMandatory())
    .addHelpText("after", examples("bundle api/openapi.yaml --name orders -n shop"))
    .action(async (file: string, { name, namespace }: { name: string; namespace: string }, command: Command) => {
      const session = new Session(command);
      const { configMap, notes } = await bundleAsConfigMap(file, name, namespace);
      const document = session.options.output === "json" ? json(configMap) : manifestsYaml([configMap]);
      session.finishWithDocument(document, { ...emptyReport(true), notes });
    });
}

function configMapName(name: string): string {
  if (name.length <= 253 && /^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/.test(name)) return name;
  throw new InvalidArgumentError("It must be a ConfigMap's name: lower-case letters, digits, dashes and dots.");
}
