import { Option, type Command } from "commander";
import { previewFor, readContents, type PreviewOptions } from "../operations/inspect/preview.ts";
import {
  examples,
  filesOption,
  namespaceOption,
  offlineCatalogOption,
  withPrometheusOptions,
} from "../session/options.ts";
import { Session } from "../session/session.ts";
import { EXIT } from "../process/exit.ts";
import type { Report } from "../../shared/api/report.ts";
import { runPass } from "../../shared/engine/index.ts";
import { diffOfApply } from "../operations/inspect/diff.ts";
import { proposalOf } from "../operations/files/overlay-reader.ts";
import { locate } from "../operations/files/locate.ts";
import { lostDemandWarnings } from "../operations/inspect/lost-demand.ts";
import { namespaceWarnings } from "../operations/files/assumed-namespace.ts";
import { holdsOnlyPolicies } from "../operations/files/contents.ts";
import { previewPolicies } from "../operations/inspect/policy-preview.ts";
import { isPolicy } from "../operations/catalog/choose-features.ts";
import { readPolicy } from "../../shared/features/policy.ts";
import { overDeployed } from "../operations/files/deployed.ts";
import { ClusterUnreachable } from "../../shared/reading/configuration.ts";

interface Options extends PreviewOptions {
  with?: string[];
  check?: boolean;
}

export function register(program: Command): void {
  withPrometheusOptions(program.command("plan"))
    .description("Preview a pass: what would change, why, and when")
    .addOption(filesOption("use these files or folders and no cluster; SleepPolicies alone are tried on the cluster"))
    .addOption(offlineCatalogOption())
    .addOption(new Option("--with <path...>", "lay these files over the cluster, as if applied").conflicts("file"))
    .addOption(namespaceOption("the namespace of objects in the files that name none, and of plain definitions"))
    .option("--diff", "show the fields that would change, with secret values masked")
    .option("--check", "exit 3 if changes are pending")
    .addHelpText(
      "after",
      examples("plan", "plan -f apis/", "plan -f policy.yaml", "plan --with apis/orders.yaml --diff -o markdown"),
    )
    .action(async (options: Options, command: Command) => {
      const session = new Session(command);
      const report = await ((options.file ?? options.catalog) ? planFiles : planLive)(session, options);
      session.finish(report);
      const isPending = report.changes.some(({ outcome }) => outcome === "planned");
      if (options.check && isPending) process.exitCode ||= EXIT.changesPending;
    });
}

async function planFiles(session: Session, options: Options): Promise<Report> {
  const contents = options.file && (await readContents(options.file, options.namespace));
  // An invalid policy is named with no cluster, as any other bad file is.
  const isValid = contents?.objects.every((object) => !isPolicy(object) || !readPolicy(object).fault);
  if (!contents || !isValid || options.catalog || !holdsOnlyPolicies(contents))
    return (await previewFor(session, options, contents)).report;
  return previewPolicies(await session.connect(), contents, session.manual);
}

async function planLive(session: Session, options: Options): Promise<Report> {
  const read = await readContents(options.with, options.namespace);
  const client = await session.connect();
  // The pass says so if the cluster cannot be reached.
  const { contents: files, notes } = await overDeployed(client, read, options.namespace).catch((error: unknown) => {
    if (!(error instanceof ClusterUnreachable)) throw error;
    return { contents: read, notes: [] };
  });
  const { report } = await runPass(client, {
    ...session.manual,
    dryRun: true,
    diff: options.diff ? diffOfApply : undefined,
    proposed: proposalOf(files),
  });
  if (!options.with || report.problems.some(({ reason }) => reason === "ClusterUnreachable"))
    return locate(report, files);
  const warnings = [
    ...(await lostDemandWarnings(client, report.features)),
    ...(await namespaceWarnings(client, files)),
  ];
  return locate({ ...report, warnings: [...report.warnings, ...warnings], ...(notes[0] && { notes }) }, files);
}
