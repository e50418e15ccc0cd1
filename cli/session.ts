import { hostname } from "node:os";
import { isatty } from "node:tty";
import type { Command } from "commander";
import { noticeParagraphs, paragraphs, reportText, type Style } from "./output/text.ts";
import { Progress } from "./output/progress.ts";
import { Client } from "../shared/kubernetes/client/client.ts";
import type { AwsAccess } from "./access/aws.ts";
import { UsageError } from "./errors.ts";
import { kubeconfigConnection } from "./access/kubeconfig.ts";
import type { CommandOptions } from "./operations/exclusively.ts";
import { coloursFor, json } from "./output/terminal.ts";
import type { Report } from "../shared/api/report.ts";
import { reportMarkdown } from "./output/markdown.ts";

export const EXIT = { failed: 1, usage: 2, changesPending: 3 } as const;

export interface GlobalOptions {
  kubeconfig?: string;
  context?: string;
  eks?: string;
  region?: string;
  output: "text" | "json" | "markdown";
}

type AsText<Result> = (result: Result, style: Style) => string;
type AsMarkdown<Result> = (result: Result, now: number) => string;

/** Aborts on Ctrl-C, so that a command can release the Lease before it ends. */
export const interruption = new AbortController();

/** One run of one command: its way to the cluster, its progress line and its output. */
export class Session {
  readonly options: GlobalOptions;
  readonly progress = new Progress();
  readonly #name: string;
  #client: Client | undefined;
  #aws: Promise<AwsAccess> | undefined;

  constructor(command: Command) {
    this.options = command.optsWithGlobals<GlobalOptions>();
    this.#name = command.name();
  }

  /** The AWS SDK is slow to load, so it is imported only when it is used. */
  aws(): Promise<AwsAccess> {
    this.#aws ??= import("./access/aws.ts").then(({ awsAccess }) => awsAccess(this.options.region));
    return this.#aws;
  }

  async connect(): Promise<Client> {
    const { eks, region, kubeconfig, context } = this.options;
    if (eks !== undefined && (kubeconfig ?? context))
      throw new UsageError("--eks does not go with --kubeconfig or --context");
    if (region !== undefined && eks === undefined) throw new UsageError("--region goes with --eks");
    // An unset shell variable must not fall through to whatever cluster is current.
    if ([eks, region, kubeconfig, context].includes(""))
      throw new UsageError("--eks, --region, --kubeconfig and --context need a value");
    const connection = eks
      ? (await import("./access/aws.ts")).eksAccess(eks, await this.aws())
      : kubeconfigConnection({ kubeconfig, context });
    // A person may have to sign in first, which takes longer than a request may. A failure is met again, and reported, later.
    if (isatty(0)) await connection.access().catch(() => {});
    this.progress.update("Reading the cluster");
    this.#client = new Client(connection, { signal: interruption.signal });
    return this.#client;
  }

  /** What every pass and command run by a person has in common. */
  get manual(): CommandOptions & { whenBusy: "wait"; onProgress: (message: string) => void } {
    return {
      holder: `housekeeper ${this.#name} on ${hostname()}`,
      whenBusy: "wait",
      signal: interruption.signal,
      onProgress: (message) => this.progress.update(message),
      onWait: (holder) => this.progress.update(`Waiting for the Lease, held by ${holder}`),
    };
  }

  #style(stream: NodeJS.WriteStream): Style {
    return { colours: coloursFor(stream), now: this.#client?.now() ?? Date.now() };
  }

  print(text: string): void {
    this.progress.stop();
    if (text) process.stdout.write(text.endsWith("\n") ? text : `${text}\n`);
  }

  /** Prints a report in the chosen format, and sets the exit status by it. */
  finish(report: Report, asText?: AsText<Report>, asMarkdown?: AsMarkdown<Report>): void {
    this.finishWith(report, asText ?? reportText, asMarkdown ?? reportMarkdown);
  }

  /** The same for a result that is no report. */
  finishWith<Result extends Pick<Report, "problems">>(
    report: Result,
    asText: AsText<Result>,
    asMarkdown: AsMarkdown<Result>,
  ): void {
    const style = this.#style(process.stdout);
    const formats = {
      text: () => asText(report, style),
      json: () => json(report),
      markdown: () => asMarkdown(report, style.now),
    };
    this.print(formats[this.options.output]());
    if (report.problems.length > 0) process.exitCode = EXIT.failed;
  }

  /** For a command whose result is a document for another program: the report's notices go to stderr. */
  finishWithDocument(document: string, report: Report): void {
    this.print(document);
    const notices = paragraphs(noticeParagraphs(report, this.#style(process.stderr)));
    if (notices) process.stderr.write(`${notices}\n`);
    if (report.problems.length > 0) process.exitCode = EXIT.failed;
  }
}

/** Says how to turn a preview that would change something into the real thing. */
export function withConfirmationHint(report: Report): Report {
  const isPending = report.dryRun && report.changes.some(({ outcome }) => outcome === "planned");
  return isPending
    ? { ...report, notes: [...(report.notes ?? []), "This is a preview; add --yes to carry it out."] }
    : report;
}
