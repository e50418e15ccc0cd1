import { InvalidArgumentError, type Command } from "commander";
import { examples, filesOption, namespaceOption, withPrometheusOptions } from "../session/options.ts";
import { Session } from "../session/session.ts";
import { interruption, UsageError } from "../process/exit.ts";
import { featureServiceOf, TRAFFIC_COMMENT, type Draft } from "../operations/new/draft.ts";
import { InputError } from "../../shared/util/errors.ts";
import { json } from "../output/terminal.ts";
import { draftYaml } from "../output/manifests.ts";
import { emptyReport } from "../../shared/api/report.ts";
import { SERVICE_ADDRESS } from "../../shared/api/rule.ts";
import { draftFromServices } from "../operations/new/from-services.ts";
import { readContents } from "../operations/inspect/preview.ts";
import { draftFromManifests } from "../operations/new/from-manifests.ts";
import { dnsLabel } from "../../shared/api/validation.ts";
import { DEFAULT_WINDOW } from "../../shared/api/traffic.ts";
import { readFeatureService } from "../../shared/features/parse.ts";
import { windowOption } from "../session/window-option.ts";
import { advice } from "../../shared/util/message.ts";

interface Options {
  prometheus?: string;
  window?: string;
  service?: string[];
  file?: string[];
  namespace?: string;
}

export function register(program: Command): void {
  withPrometheusOptions(program.command("new"))
    .description("Print a FeatureService for an add-on that already runs, or for a set of manifests")
    .argument("<name>", "the feature's name", featureName)
    .option("--service <namespace/name...>", "put the workloads behind these Services to sleep while they are unused")
    .addOption(filesOption("own the manifests in these files or folders; - is standard input").conflicts("service"))
    .addOption(namespaceOption("with -f: the namespace of the manifests that name none").conflicts("service"))
    .addOption(windowOption())
    .addHelpText("after", examples("new sessions --service ratelimit/valkey", "new login -f rendered.yaml -n auth"))
    .action(async (name: string, options: Options, command: Command) => {
      const session = new Session(command);
      if (options.window && !options.prometheus) throw new UsageError("--window goes with --prometheus");
      const draft = await (options.service ? forServices(session, name, options) : forManifests(name, options));
      interruption.signal.throwIfAborted();
      const featureService = featureServiceOf(draft);
      const { fault } = readFeatureService(featureService);
      if (fault) throw new InputError(advice`these manifests do not make a valid feature: ${fault.message}`);
      const document = session.options.output === "json" ? json(featureService) : draftYaml(draft);
      session.finishWithDocument(document, { ...emptyReport(true), warnings: draft.warnings, notes: draft.notes });
    });
}

async function forServices(session: Session, name: string, { service = [], window }: Options): Promise<Draft> {
  const malformed = service.find((address) => !SERVICE_ADDRESS.test(address));
  if (malformed !== undefined) throw new UsageError(`--service takes NAMESPACE/NAME, and "${malformed}" is not that`);
  return draftFromServices(await session.connect(), name, service, { ...session.manual, window });
}

async function forManifests(
  name: string,
  { file, namespace, prometheus, window = DEFAULT_WINDOW }: Options,
): Promise<Draft> {
  if (!file) throw new UsageError("give --service for an add-on that runs, or -f for manifests");
  const contents = await readContents(file, namespace);
  const homeless = [...contents.origins.values()].find(({ isNamespaceAssumed }) => isNamespaceAssumed)?.object;
  if (homeless) throw new UsageError(`${homeless.kind} ${homeless.metadata.name} names no namespace; give one with -n`);
  const draft = draftFromManifests(name, contents);
  if (!prometheus) return draft;
  return {
    ...draft,
    spec: { traffic: { quietFor: window }, ...draft.spec },
    comments: { ...draft.comments, traffic: TRAFFIC_COMMENT },
  };
}

function featureName(name: string): string {
  if (dnsLabel.safeParse(name).success) return name;
  throw new InvalidArgumentError("It must be at most 63 lower-case letters, digits and dashes.");
}
