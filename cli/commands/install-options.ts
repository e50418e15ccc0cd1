import { Option, type Command } from "commander";
import type { Choices } from "../operations/catalog/choices.ts";
import type { Contents } from "../operations/files/contents.ts";
import { InputError } from "../../shared/util/errors.ts";
import { type KubeObject, refOf } from "../../shared/kubernetes/objects/object.ts";
import type { Release } from "../../infra/catalog/index.ts";
import type { Report } from "../../shared/api/report.ts";
import { UsageError } from "../process/exit.ts";
import { describeTextProblem } from "../../shared/openapi/document/unreadable.ts";
import { filesOption, repeatable } from "../session/options.ts";
import { isInstallable } from "../operations/catalog/choose-features.ts";
import { locate } from "../operations/files/locate.ts";
import { podTemplatesOf } from "../../shared/kubernetes/objects/workloads.ts";
import { readContents } from "../operations/inspect/preview.ts";

/** What `install` and `fleet enrol` are told to install. */
export interface InstallFlags {
  catalog?: string[];
  file?: string[];
  image?: string[];
  registry?: string;
}

const EMPTY = "it is empty; if a command was to write it, that command may have failed";
const IMAGE_VARIABLE = "HOUSEKEEPER_IMAGE_";

export function withInstallOptions(command: Command): Command {
  return command
    .addOption(
      repeatable(
        "--catalog <name>",
        "install this catalog's features: envoy-gateway, kong, apisix, traefik, kusk, api-docs or mocking",
      ),
    )
    .addOption(filesOption("install your own features and policies from these files or folders"))
    .addOption(repeatable("--image <name=image>", `replace a default image, as does ${IMAGE_VARIABLE}<NAME>`))
    .addOption(
      new Option("--registry <host>", "pull every default image from this mirror").env("HOUSEKEEPER_REGISTRY"),
    );
}

export async function readInstallFiles(options: InstallFlags): Promise<{ contents: Contents; files: KubeObject[] }> {
  const contents = await readContents(options.file);
  const files = contents.objects.filter(isInstallable);
  const workload = contents.objects.find((object) => podTemplatesOf(object).length > 0);
  if (workload && files.length === 0) {
    throw new InputError(
      `the files hold manifests such as ${workload.kind} ${workload.metadata.name}, and no FeatureService; \`housekeeper new NAME -f PATH -n NAMESPACE\` makes one of them`,
    );
  }

  return { contents, files };
}

export function choicesFrom({ catalog = [], image = [], registry }: InstallFlags, release: Release): Choices {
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

export function withFileNotices(report: Report, contents: Contents): Report {
  const message = "passed over: install takes FeatureServices, FlagServices, SleepPolicies and the settings";
  const unreadable = contents.definitions.flatMap((item) => {
    const cause = "problem" in item ? describeTextProblem(item.problem) : contents.empty.includes(item.file) && EMPTY;
    return cause ? { subject: { file: item.file }, reason: "UnreadableFile" as const, message: cause } : [];
  });
  const skipped = [
    ...contents.objects.filter((object) => !isInstallable(object)).map(refOf),
    ...contents.definitions.flatMap((item) =>
      "text" in item && !contents.empty.includes(item.file) ? { file: item.file } : [],
    ),
  ].map((subject) => ({ subject, reason: "SkippedFile" as const, message }));
  return locate(
    { ...report, problems: [...unreadable, ...report.problems], warnings: [...skipped, ...report.warnings] },
    contents,
  );
}
