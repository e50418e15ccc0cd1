import { Option, type Command } from "commander";
import { dryRunOption, examples } from "../session/options.ts";
import { Session } from "../session/session.ts";
import { thisRelease } from "../../infra/catalog/index.ts";
import { install } from "../operations/install/install.ts";
import { printInstallation } from "../operations/install/print.ts";
import { emptyReport } from "../../shared/api/report.ts";
import { json, tell } from "../output/terminal.ts";
import { manifestsYaml } from "../output/manifests.ts";
import {
  type InstallFlags,
  choicesFrom,
  readInstallFiles,
  withFileNotices,
  withInstallOptions,
} from "./install-options.ts";
import { UsageError } from "../process/exit.ts";

interface Options extends InstallFlags {
  print?: boolean;
  forChart?: boolean;
  dryRun?: boolean;
  force?: boolean;
}

export function register(program: Command): void {
  withInstallOptions(program.command("install"))
    .description("Set up or upgrade: the namespace, CRDs, settings, features and the functions' rights")
    .addOption(new Option("--print", "write the manifests for GitOps, with no cluster").conflicts("dryRun"))
    .option(
      "--for-chart",
      "with --print: write only what the Helm chart lacks, such as your own features and their rights",
    )
    .addOption(dryRunOption())
    .option("--force", "go ahead even if it is a downgrade")
    .addHelpText(
      "after",
      `\nCatalogs, images and the registry are remembered. An empty image or registry takes that choice back.\n` +
        examples("install --catalog kusk", "install -f features/ --dry-run", "install --catalog kusk --print"),
    )
    .action(async (options: Options, command: Command) => {
      if (options.forChart && !options.print) throw new UsageError("--for-chart goes with --print");
      const session = new Session(command);
      const release = thisRelease();
      const choices = choicesFrom(options, release);
      const { contents, files } = await readInstallFiles(options);
      if (!options.print) {
        const client = await session.connect();
        session.progress.update("Installing");
        session.finish(
          withFileNotices(await install(client, release, { ...options, choices, files, onNotice: tell }), contents),
        );
        return;
      }
      const { manifests, presumed, problems, notes } = await printInstallation(
        release,
        choices,
        files,
        options.forChart,
      );
      const report = withFileNotices({ ...emptyReport(true, problems), notes }, contents);
      const header = presumed.length > 0 ? `# These namespaces must exist: ${presumed.join(", ")}\n` : "";
      const isJson = session.options.output === "json";
      const document = isJson
        ? json({ apiVersion: "v1", kind: "List", items: manifests })
        : header + manifestsYaml(manifests);
      // A GitOps tool would prune whatever a partial list leaves out.
      session.finishWithDocument(report.problems.length > 0 ? "" : document, report);
    });
}
