import { Client } from "../kubernetes/client/client.ts";
import { ApiError, TooLargeError } from "../kubernetes/client/errors.ts";
import { InputError, messageOf } from "../util/errors.ts";
import { asObject, type JsonObject } from "../util/json.ts";
import { connectionTo, setting, VARIABLE, type CredentialOptions } from "./credentials.ts";
import { timesOf, type Grid } from "./grid.ts";
import { answerIn, withClock, type Answer } from "./reply.ts";
import { Secrets } from "./secrets.ts";
import type { Target } from "./target.ts";

/** Gives the headers that sign one GET request. */
export type Signer = (url: URL, query: Record<string, string>) => Promise<Record<string, string>>;

const MAX_CHARACTERS = 16 * 2 ** 20;
/**
 * Thanos and VictoriaMetrics would otherwise answer from the stores that happen to be up. Thanos could also use
 * downsampled data, and VictoriaMetrics move the times to suit its cache.
 */
const WHOLE_ANSWERS = {
  partial_response: "false",
  deny_partial_response: "1",
  max_source_resolution: "0s",
  nocache: "1",
};

/** Prometheus's query API, or that of a store which speaks it. No request follows a redirect. */
export class Prometheus {
  readonly #target: Target;
  readonly #client: Client;
  readonly #sign: Signer | undefined;
  readonly #tokenName: string;
  readonly #secrets = new Secrets();

  /** `cluster` is used only for a Prometheus that is reached through its API server. */
  constructor(target: Target, cluster: Client, sign?: Signer, credentials: CredentialOptions = {}) {
    this.#target = target;
    this.#sign = sign;
    this.#tokenName = credentials.token ? "the token in its secret" : `${VARIABLE}TOKEN`;
    this.#client = "url" in target ? new Client(connectionTo(target.url, this.#secrets, credentials)) : cluster;
  }

  close(): void {
    if ("url" in this.#target) this.#client.close();
  }

  /** It never throws: a failure is an answer with a doubt. Without `byPeriod`, it asks once, at the window's end. */
  async ask(
    query: string,
    grid: Grid,
    { byPeriod, signal }: { byPeriod: boolean; signal: AbortSignal },
  ): Promise<Answer> {
    const times = timesOf(grid, byPeriod);
    const [first, last] = [String(times[0]), String(times.at(-1))];
    const when: Record<string, string> = byPeriod
      ? { start: first, end: last, step: String(grid.period) }
      : { time: last };
    try {
      const parameters = { query: withClock(query), ...when, ...WHOLE_ANSWERS };
      const body = await this.#get(byPeriod ? "query_range" : "query", parameters, signal);
      return { query, ...answerIn(body, times, (text) => this.#secrets.quote(text)) };
    } catch (error) {
      const cause = signal.aborted
        ? "it did not answer in time; check it, or shorten the window"
        : this.#explain(error);
      return { query, series: new Map(), hasFailed: true, doubt: `Prometheus could not be asked: ${cause}` };
    }
  }

  async #get(endpoint: string, query: Record<string, string>, signal: AbortSignal): Promise<JsonObject> {
    const target = this.#target;
    const base =
      "url" in target ? "" : `/api/v1/namespaces/${target.namespace}/services/${target.service}:${target.port}/proxy`;
    const path = `${base}/api/v1/${endpoint}`;
    const signed = "url" in target ? await this.#sign?.(new URL(target.url.href.replace(/\/$/, "") + path), query) : {};
    this.#secrets.add(signed?.["x-amz-security-token"]);
    const tenant = setting("TENANT");
    // A signature covers a space as %20, and never as a plus.
    const search = new URLSearchParams(query).toString().replaceAll("+", "%20");
    const answer = await this.#client.request({
      method: "GET",
      path: `${path}?${search}`,
      headers: { ...(tenant && { "X-Scope-OrgID": tenant }), ...signed },
      maxCharacters: MAX_CHARACTERS,
      signal,
    });
    return asObject(answer);
  }

  #explain(error: unknown): string {
    const target = this.#target;
    if (error instanceof TooLargeError) return `${error.message}; ask about fewer add-ons, as with scan -n`;
    // These are our own words, from before anything was sent.
    const refusal = [error, error instanceof Error && error.cause].find((one) => one instanceof InputError);
    if (refusal) return refusal.message;
    if (!(error instanceof ApiError)) {
      const advice = messageOf(error).includes("JSON")
        ? "it may be a login page, or another program"
        : "check its address";
      return `${this.#secrets.quote(messageOf(error))}; ${advice}`;
    }
    if (error.status < 400) return `it redirects (HTTP ${error.status}), perhaps to a login page; give its final URL`;
    if (error.status !== 401 && error.status !== 403)
      return `${this.#secrets.quote(error.message)}; check it, or shorten the window`;
    if (!("url" in target))
      return `HTTP ${error.status}; grant get on services/proxy for ${target.service}:${target.port} in ${target.namespace}`;
    return `HTTP ${error.status}; ${target.workspace ? "grant aps:QueryMetrics on the workspace" : `check ${this.#tokenName}, or the user and password`}`;
  }
}
