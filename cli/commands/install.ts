import { Option, type Command } from "commander";
import { dryRunOption, examples, filesOption, repeatable } from "../options.ts";
import { Session } from "../session.ts";
import { thisRelease, type Release } from "../../infra/catalog/index.ts";
import { readContents } from "../preview.ts";
import { isInstallable } from "../operations/install/choose-features.ts";
import { podTemplatesOf } from "../../shared/kubernetes/objects/workloads.ts";
import { InputError } from "../../shared/util/errors.ts";
import { install } from "../operations/install/install.ts";
import { printInstallation } from "../operations/install/print.ts";
import { emptyReport, type Report } from "../../shared/api/report.ts";
import { json } from "../output/terminal.ts";
import { manifestsYaml } from "../output/manifests.ts";
import type { Choices } from "../operations/install/choices.ts";
import { UsageError } from "../errors.ts";
import type { Contents } from "../operations/files/contents.ts";
import { describeTextProblem } from "../../shared/openapi/unreadable.ts";
import { refOf } from "../../shared/kubernetes/objects/object.ts";
import { locate } from "../operations/files/locate.ts";

interface Options {
  catalog?: string[];
  file?: string[];
  image?: string[];
  registry?: string;
  print?: boolean;
  dryRun?: boolean;
  force?: boolean;
}

const IMAGE_VARIABLE = "HOUSEKEEPER_IMAGE_";

export function register(program: Command): void {
  program
    .command("install")
    .description("Set up or upgrade: the namespace, CRDs, settings, features and the functions' rights")
    .addOption(
      repeatable(
        "--catalog <name>",
        "install this catalog's features: envoy-gateway, kong, apisix, traefik, kusk, api-docs or mocking",
      ),
    )
    .addOption(filesOption("install your own features from these files or folders"))
    .addOption(repeatable("--image <name=image>", `replace a default image, as does ${IMAGE_VARIABLE}<NAME>`))
    .addOption(new Option("--registry <host>", "pull every default image from this mirror").env("HOUSEKEEPER_REGISTRY"))
    .addOption(new Option("--print", "write the manifests for GitOps, with no cluster").conflicts("dryRun"))
    .addOption(dryRunOption())
    .option("--force", "go ahead even if it is a downgrade")
    .addHelpText(
      "after",
      `\nCatalogs, images and the registry are remembered. An empty image or registry takes that choice back.\n` +
        examples("install --catalog kusk", "install -f features/ --dry-run", "install --catalog kusk --print"),
    )
    .action(async (options: Options, command: Command) => {
      const session = new Session(command);
      const release = thisRelease();
      const choices = choicesFrom(options, release);
      const contents = await readContents(options.file);
      const files = contents.objects.filter(isInstallable);
      const workload = contents.objects.find((object) => podTemplatesOf(object).length > 0);
      if (workload && files.length === 0) {
        throw new InputError(
          `the files hold manifests such as ${workload.kind} ${workload.metadata.name}, and no FeatureService; \`housekeeper new NAME -f PATH -n NAMESPACE\` makes one of them`,
        );
      }

      if (!options.print) {
        const client = await session.connect();
        session.progress.update("Installing");
        session.finish(withFileNotices(await install(client, release, { ...options, choices, files }), contents));
        return;
      }
      const { manifests, presumed, problems } = await printInstallation(release, choices, files);
      const report = withFileNotices(emptyReport(true, problems), contents);
      const header = presumed.length > 0 ? `# These namespaces must exist: ${presumed.join(", ")}\n` : "";
      const isJson = session.options.output === "json";
      const document = isJson
        ? json({ apiVersion: "v1", kind: "List", items: manifests })
        : header + manifestsYaml(manifests);
      // A GitOps tool would prune whatever a partial list leaves out.
      session.finishWithDocument(report.problems.length > 0 ? "" : document, report);
    });
}

function choicesFrom({ catalog = [], image = [], registry }: Options, release: Release): Choices {
  const nameOf = (variable: string): string => variable.slice(IMAGE_VARIABLE.length).toLowerCase().replaceAll("_", "-");
  const fromEnvironment = Object.entries(process.env)
    .filter(([variable, value]) => variable.startsWith(IMAGE_VARIABLE) && value)
    .map(([variable, value]) => [nameOf(variable), value]);
  const fromFlags = image.map((pair) => {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (!name)
      throw new UsageError(`--image takes NAME=IMAGE, where NAME is one of ${Object.keys(release.images).join(", ")}`);
    return [name, value];
  });
  return { catalogs: catalog, images: Object.fromEntries([...fromEnvironment, ...fromFlags]), registry };
}

function withFileNotices(report: Report, contents: Contents): Report {
  const message = "passed over: install takes FeatureServices, FlagServices and the settings";
  const unreadable = contents.definitions.flatMap((item) =>
    "problem" in item
      ? { subject: { file: item.file }, reason: "UnreadableFile" as const, message: describeTextProblem(item.problem) }
      : [],
  );
  const skipped = [
    ...contents.objects.filter((object) => !isInstallable(object)).map(refOf),
    ...contents.definitions.flatMap((item) => ("text" in item ? { file: item.file } : [])),
  ].map((subject) => ({ subject, reason: "SkippedFile" as const, message }));
  return locate(
    { ...report, problems: [...unreadable, ...report.problems], warnings: [...skipped, ...report.warnings] },
    contents,
  );
}
