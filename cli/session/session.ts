import { hostname } from "node:os";
import { isatty } from "node:tty";
import type { Command } from "commander";
import { Progress } from "../output/progress.ts";
import { Client } from "../../shared/kubernetes/client/client.ts";
import type { AwsAccess } from "../access/aws.ts";
import { EXIT, interruption, UsageError } from "../process/exit.ts";
import { kubeconfigConnection } from "../access/kubeconfig.ts";
import type { CommandOptions } from "../access/exclusively.ts";
import { json, plain, tell } from "../output/terminal.ts";
import { NEEDS_LISTED, type Report } from "../../shared/api/report.ts";
import { stamped, VERSION } from "../../shared/api/version.ts";
import { inUtc, linesBlock, type View } from "../output/view.ts";
import { replacerFor, type Destination, withDestination, writtenFor } from "../output/next-steps.ts";
import { asHtml } from "../output/formats/html.ts";
import { asMarkdown } from "../output/formats/markdown.ts";
import { asText, screenOf } from "../output/formats/text.ts";
import { commentView, reportView } from "../output/views/report.ts";
import { fit, widthOf } from "../output/wrap.ts";
import { noticeBlocks } from "../output/views/notices.ts";
import type { FORMATS } from "./options.ts";
import { trafficMeterFor } from "../../shared/aws/traffic-meter.ts";
import type { TrafficMeter } from "../../shared/traffic/meter.ts";
import type { Message } from "../../shared/util/message.ts";
import { type ClusterAddress, parseClusterArn } from "../../shared/aws/fleet/names.ts";

export interface GlobalOptions extends Destination {
  output: (typeof FORMATS)[number];
}

const NEEDS_ON_A_PAGE = 1_000;

type ViewOf<Result> = (result: Result, now: number) => View;

/** One run of one command: its way to the cluster, its progress line and its output. */
export class Session {
  readonly options: GlobalOptions;
  readonly progress = new Progress();
  readonly #name: string;
  /** Set if `--eks` is an ARN. */
  readonly #address: ClusterAddress | undefined;
  #client: Client | undefined;
  #meter: TrafficMeter | undefined;
  #cluster: string | undefined;
  #aws: Promise<AwsAccess> | undefined;

  constructor(command: Command) {
    this.options = command.optsWithGlobals<GlobalOptions>();
    this.#name = command.name();
    this.#address = parseClusterArn(this.options.eks ?? "");
  }

  /** The AWS SDK is slow to load, so it is imported only when it is used. */
  aws(): Promise<AwsAccess> {
    if (this.options.region === "") throw new UsageError("--region needs a value");
    this.#aws ??= this.#reachAws();
    return this.#aws;
  }

  async #reachAws(): Promise<AwsAccess> {
    const address = this.#address;
    const { region = address?.region } = this.options;
    if (address && region !== address.region) throw new UsageError(`--region is not the ARN's, ${address.region}`);
    const aws = await (await import("../access/aws.ts")).awsAccess(region);
    if (address) {
      const { checkAccount, locationOf } = await import("../access/account.ts");
      checkAccount(address, await locationOf(aws));
    }
    return aws;
  }

  /** The name of the cluster that `--eks` gives, by that or by its ARN. */
  get eksName(): string | undefined {
    return this.#address?.name ?? this.options.eks;
  }

  async connect(): Promise<Client> {
    if (this.#client) return this.#client;
    const [eks, { region, kubeconfig, context }] = [this.eksName, this.options];
    if (eks !== undefined && (kubeconfig ?? context))
      throw new UsageError("--eks does not go with --kubeconfig or --context");
    if (region !== undefined && eks === undefined) throw new UsageError("--region goes with --eks");
    // An unset shell variable must not fall through to whatever cluster is current.
    if ([eks, region, kubeconfig, context].includes(""))
      throw new UsageError("--eks, --region, --kubeconfig and --context need a value");
    const connection = eks
      ? (await import("../access/aws.ts")).eksAccess(eks, await this.aws())
      : kubeconfigConnection({ kubeconfig, context });
    this.#cluster = eks ?? ("context" in connection ? (connection.context as string | undefined) : undefined);
    // A person may have to sign in first, which takes longer than a request may. A failure is met again, and reported, later.
    if (isatty(0)) await connection.access().catch(() => {});
    this.progress.update("Reading the cluster");
    this.#client = new Client(connection, { signal: interruption.signal });
    this.#meter = trafficMeterFor(this.options, this.#client, this.#cluster ? { cluster: this.#cluster } : {});
    return this.#client;
  }

  /** The kubeconfig for `--all-contexts`, if one was named. */
  wholeKubeconfig(): string | undefined {
    const { kubeconfig, context, eks, region } = this.options;
    if ((context ?? eks ?? region) === undefined && kubeconfig !== "") return kubeconfig;
    throw new UsageError(
      "--all-contexts reads a whole kubeconfig, so it does not go with --context, --eks or --region",
    );
  }

  /** What every pass and command run by a person has in common. Read it after `connect`. */
  get manual(): CommandOptions & { whenBusy: "wait"; onProgress: (message: string) => void; meter?: TrafficMeter } {
    return {
      // oxlint-disable-next-line commands/quoted -- This names the Lease's holder, and nobody runs it.
      holder: `housekeeper ${this.#name} on ${hostname()}`,
      whenBusy: "wait",
      meter: this.#meter,
      signal: interruption.signal,
      onProgress: (message) => this.progress.update(message),
      onWait: (holder) => this.progress.update(`Waiting for the Lease, held by ${holder}`),
    };
  }

  /** How many of those that ask for one thing the output has room for. */
  get needsListed(): number {
    return this.options.output === "html" ? NEEDS_ON_A_PAGE : NEEDS_LISTED;
  }

  print(text: string): void {
    this.progress.stop();
    if (text) process.stdout.write(text.endsWith("\n") ? text : `${text}\n`);
  }

  warn(message: Message): void {
    tell(`warning: ${plain(writtenFor(this.options, message))}`);
  }

  /** One entry of a command that goes on running: the `news` under a heading, or the `whole` report as a line of JSON. */
  log(heading: string, news: Report, whole: Report): void {
    if (this.options.output === "json") return this.print(this.json(whole, 0));
    if (this.options.output === "markdown") {
      const { title, blocks } = this.#forReader(commentView(news, this.#now()));
      return this.print(`${asMarkdown({ title, blocks: [linesBlock([heading]), ...blocks] })}\n\n`);
    }
    const text = asText(this.#forReader(reportView(news, this.#now())).blocks, screenOf(process.stdout));
    return this.print(`${fit(plain(heading), widthOf(process.stdout))}\n${text}\n\n`);
  }

  /** Prints a report, and sets the exit status by it. In Markdown it is a comment for a pull request. */
  finish(report: Report, viewOf: ViewOf<Report> = reportView): void {
    this.show(report, this.options.output === "markdown" ? commentView : viewOf);
  }

  /** Prints any result in the chosen format. If it has problems, the exit status is 1. */
  show<Result extends object>(result: Result & { problems?: readonly unknown[] }, viewOf: ViewOf<Result>): void {
    const now = this.#now();
    const view = (): View => this.#forReader(viewOf(result, now));
    const subtitle = [this.#cluster, inUtc(new Date(now).toISOString()), `Housekeeper ${VERSION}`]
      .filter(Boolean)
      .join(" · ");
    const formats = {
      text: () => asText(view().blocks, screenOf(process.stdout)),
      json: () => this.json(result),
      markdown: () => asMarkdown(view()),
      html: () => asHtml({ ...view(), subtitle }),
    };
    this.print(formats[this.options.output]());
    if (result.problems?.length) process.exitCode = EXIT.failed;
  }

  /** For a result that a few sentences describe. */
  say(result: object, ...lines: Message[]): void {
    this.show(result, () => ({ title: "Housekeeper", blocks: [linesBlock(lines)] }));
  }

  /** For a command whose result is a document for another program: the report's notices go to stderr. */
  finishWithDocument(document: string, report: Report): void {
    this.print(document);
    const notices = asText(withDestination(noticeBlocks(report), this.options), screenOf(process.stderr));
    if (notices) process.stderr.write(`${notices}\n`);
    if (report.problems.length > 0) process.exitCode = EXIT.failed;
  }

  json(result: object, indent?: number): string {
    return json(stamped(result, this.#cluster, this.#client?.now()), indent, replacerFor(this.options));
  }

  #forReader(view: View): View {
    return { ...view, blocks: withDestination(view.blocks, this.options) };
  }

  #now(): number {
    return this.#client?.now() ?? Date.now();
  }
}

/** Says how to turn a preview that would change something into the real thing. */
export function withConfirmationHint(report: Report): Report {
  const isPending = report.dryRun && report.changes.some(({ outcome }) => outcome === "planned");
  return isPending
    ? { ...report, notes: [...(report.notes ?? []), "This is a preview; add --yes to carry it out."] }
    : report;
}
