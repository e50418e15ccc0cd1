import { setMaxListeners } from "node:events";
import http from "node:http";
import https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { createGunzip } from "node:zlib";
import { ApiError, TooLargeError, UnreachableError } from "./errors.ts";
import type { Access, Connection } from "./connection.ts";
import { messageOf } from "../../util/errors.ts";
import { clip, unicodeEscape } from "../../util/text.ts";

export interface Request {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  query?: Record<string, string | undefined>;
  body?: unknown;
  contentType?: string;
  accept?: string;
  /** Set if `accept` allows Protobuf. */
  decodeProtobuf?: (bytes: Buffer) => unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
  timeoutMs?: number;
  /** Runs just before each attempt leaves, and stops it by throwing. */
  beforeSend?: () => void;
  /** A longer answer is dropped with a `TooLargeError`. */
  maxCharacters?: number;
  onAnswer?: (characters: number) => void;
  /** Set for a watch. It is given each line as it comes, and stops the request by throwing. */
  onLine?: (line: string) => void;
  /** Is called once the server has accepted the request. */
  onOpen?: () => void;
}

interface Answer {
  status: number;
  headers: http.IncomingHttpHeaders;
  text: string;
}

export const PROTOBUF = "application/vnd.kubernetes.protobuf";

const DEFAULT_TIMEOUT_MS = 30_000;
const MAX_SOCKETS = 16;
const MAX_THROTTLED_ATTEMPTS = 5;
const MAX_RETRY_AFTER_SECONDS = 32;
/** A frozen function's sockets may have been dropped on the way, and would hang rather than fail. */
const MAX_IDLE_MS = 30_000;
/** The `Date` header counts whole seconds, and several servers may stand behind one address. */
const SKEW_TOLERANCE_MS = 2_000;

/** Each chunk is a trip to the thread pool, so the default of 16 KB makes a large list slow. */
const INFLATED_CHUNK_BYTES = 256 * 1024;

class TimeoutError extends UnreachableError {}

/** Requests over kept-alive connections, with the retries that are safe because every write is conditional. */
export class Transport {
  readonly #connection: Connection;
  readonly #timeoutMs: number;
  readonly #agents = {
    http: new http.Agent({ keepAlive: true, maxSockets: MAX_SOCKETS }),
    https: new https.Agent({ keepAlive: true, maxSockets: MAX_SOCKETS }),
  };
  #lastUsed = Date.now();
  #skewMs = 0;
  #renewals = 0;

  constructor(connection: Connection, timeoutMs = DEFAULT_TIMEOUT_MS) {
    this.#connection = connection;
    this.#timeoutMs = timeoutMs;
  }

  /** The time by the API server's clock, so that a laptop set wrong cannot cut a grace period short. */
  now(): number {
    return Date.now() + this.#skewMs;
  }

  async send(request: Request): Promise<unknown> {
    // Every request under way listens to the signal, and Node 20 takes more than ten for a leak.
    if (request.signal) setMaxListeners(Infinity, request.signal);
    let retried = false;
    for (let attempt = 1; ; attempt++) {
      request.signal?.throwIfAborted();
      const renewals = this.#renewals;
      try {
        const answer = await this.#attempt(request);
        request.onAnswer?.(answer.text.length);
        if (answer.status < 300) return parseBody(answer, request);
        if (answer.status !== 429 || attempt >= MAX_THROTTLED_ATTEMPTS) throw new ApiError(answer.status, answer.text);
        await sleep(retryAfterMs(answer), undefined, { signal: request.signal });
      } catch (error) {
        const stale = error instanceof UnreachableError || (error instanceof ApiError && error.status === 401);
        const passing = error instanceof ApiError && error.status >= 500 && request.method === "GET";
        // Requests side by side are refused together, and one renewal serves them all.
        if (stale && !request.signal?.aborted && renewals === this.#renewals) this.#startAfresh();
        if (retried || error instanceof TimeoutError || !(stale || passing)) throw error;
        retried = true;
      }
    }
  }

  /** Holds a request open until the server ends it. It is sent once, since only the caller knows where to resume. */
  async stream(request: Request): Promise<void> {
    if (request.signal) setMaxListeners(Infinity, request.signal);
    const access = await this.#access(this.#timeoutMs, request.signal);
    const answer = await this.#exchange(access, request, request.timeoutMs ?? this.#timeoutMs);
    if (answer.status >= 300) throw new ApiError(answer.status, answer.text);
  }

  /** Frees the sockets. A process that visits many clusters would otherwise run out of descriptors. */
  close(): void {
    for (const agent of Object.values(this.#agents)) agent.destroy();
  }

  #startAfresh(): void {
    this.#renewals++;
    this.#connection.invalidate();
    this.#dropIdleSockets();
  }

  #dropIdleSockets(): void {
    for (const agent of Object.values(this.#agents)) {
      for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
    }
  }

  async #attempt(request: Request): Promise<Answer> {
    const timeoutMs = Math.min(request.timeoutMs ?? Infinity, this.#timeoutMs);
    const access = await this.#access(timeoutMs, request.signal);
    if (Date.now() - this.#lastUsed > MAX_IDLE_MS) this.#dropIdleSockets();
    this.#lastUsed = Date.now();
    request.beforeSend?.();
    return this.#exchange(access, request, timeoutMs);
  }

  /** Credentials may come from a program or from AWS, and either can hang. */
  #access(timeoutMs: number, signal: AbortSignal | undefined): Promise<Access> {
    const access = this.#connection.access();
    return new Promise((resolve, reject) => {
      const giveUp = (error: unknown): void => {
        stopWaiting();
        reject(error);
      };
      const onAbort = (): void => giveUp(signal?.reason);
      const timer = setTimeout(
        () => giveUp(new TimeoutError(`no credentials came within ${timeoutMs / 1000} s`)),
        timeoutMs,
      );
      const stopWaiting = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", onAbort);
      };
      signal?.addEventListener("abort", onAbort);
      access
        .finally(stopWaiting)
        .then(resolve, (error: unknown) => reject(new UnreachableError(messageOf(error), { cause: error })));
    });
  }

  #exchange({ server, options }: Access, request: Request, timeoutMs: number): Promise<Answer> {
    const url = new URL(server.replace(/\/$/, "") + request.path);
    for (const [key, value] of Object.entries(request.query ?? {})) if (value) url.searchParams.set(key, value);
    const body = request.body === undefined ? undefined : Buffer.from(serialise(request.body));
    const secure = url.protocol === "https:";
    const sentAt = Date.now();

    return new Promise((resolve, reject) => {
      const outgoing = (secure ? https : http).request(url, {
        ...options,
        // A watch has a socket of its own, or a few of them would use up the pool.
        agent: options.agent ?? (request.onLine ? false : this.#agents[secure ? "https" : "http"]),
        method: request.method,
        signal: request.signal,
        headers: Object.assign(
          { Accept: request.accept ?? "application/json", "User-Agent": "housekeeper" },
          options.headers,
          request.headers,
          !request.onLine && { "Accept-Encoding": "gzip" },
          body && { "Content-Type": request.contentType ?? "application/json", "Content-Length": body.length },
        ),
      });
      const timer = setTimeout(() => {
        reject(new TimeoutError(`${url.origin} gave no answer within ${timeoutMs / 1000} s`));
        outgoing.destroy();
      }, timeoutMs);
      const fail = (error: unknown): void => {
        clearTimeout(timer);
        reject(new UnreachableError(`cannot reach ${url.origin}: ${messageOf(error)}`, { cause: error }));
      };
      outgoing.on("error", fail);
      outgoing.on("response", (response) => {
        this.#noteClock(response.headers.date, sentAt);
        response.on("error", () => fail("the answer was cut short"));
        const status = response.statusCode ?? 0;
        if (status < 300) request.onOpen?.();
        const isGzipped = response.headers["content-encoding"] === "gzip";
        const content = isGzipped ? response.pipe(createGunzip({ chunkSize: INFLATED_CHUNK_BYTES })) : response;
        const stop = (error: unknown): void => {
          clearTimeout(timer);
          reject(error);
          content.destroy();
          outgoing.destroy();
        };
        if (isGzipped) content.on("error", () => stop(new UnreachableError("the answer is not whole gzip")));
        // Decoded as it comes: buffers are freed only by a full collection, so kept ones pile up over many pages.
        let text = "";
        content.setEncoding(isProtobuf(response) ? "latin1" : "utf8").on("data", (chunk: string) => {
          text += chunk;
          try {
            if (request.onLine && status < 300 && chunk.includes("\n")) text = afterWholeLines(text, request.onLine);
            if (text.length > (request.maxCharacters ?? Infinity))
              throw new TooLargeError(`the answer has more than ${request.maxCharacters} characters`);
          } catch (error) {
            stop(error);
          }
        });
        content.on("end", () => {
          clearTimeout(timer);
          resolve({ status, headers: response.headers, text });
        });
      });
      outgoing.end(body);
    });
  }

  #noteClock(header: string | undefined, sentAt: number): void {
    // The header was written at some moment of the exchange, so a slow one gives only wide bounds.
    const written = Date.parse(header ?? "");
    const [least, most] = [written - Date.now(), written - sentAt];
    const isRuledOut = (skew: number): boolean => skew < least - SKEW_TOLERANCE_MS || skew > most + SKEW_TOLERANCE_MS;
    if (isRuledOut(this.#skewMs)) this.#skewMs = isRuledOut(0) ? least : 0;
  }
}

/** Hands over each whole line, and returns the rest. */
function afterWholeLines(text: string, onLine: (line: string) => void): string {
  const lines = text.split("\n");
  const rest = lines.pop() ?? "";
  for (const line of lines) onLine(line);
  return rest;
}

/** The server reads an apply's JSON as YAML, which takes some of these for line breaks and refuses the others. */
function serialise(body: unknown): string {
  return JSON.stringify(body).replace(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, unicodeEscape);
}

function isProtobuf({ headers }: Pick<Answer, "headers">): boolean {
  return headers["content-type"]?.startsWith(PROTOBUF) === true;
}

function parseBody({ status, headers, text }: Answer, { decodeProtobuf }: Request): unknown {
  const decode = isProtobuf({ headers }) && decodeProtobuf;
  try {
    return decode ? decode(Buffer.from(text, "latin1")) : JSON.parse(text);
  } catch {
    const type = clip(headers["content-type"] ?? "no content type", 60);
    throw new UnreachableError(`the answer (HTTP ${status}, ${type}) is not whole ${decode ? "Protobuf" : "JSON"}`);
  }
}

function retryAfterMs({ headers }: Answer): number {
  const seconds = Number(headers["retry-after"] ?? 1);
  return 1000 * Math.min(seconds >= 0 ? seconds : 1, MAX_RETRY_AFTER_SECONDS);
}
