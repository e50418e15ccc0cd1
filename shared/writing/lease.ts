import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { ANNOTATION, LEASE_NAME, SYSTEM_NAMESPACE } from "../api/names.ts";
import { CREATE_ONLY, type Client } from "../kubernetes/client/client.ts";
import type { KubeObject } from "../kubernetes/objects/object.ts";
import { asObject, getIn, withValue, type JsonObject } from "../util/json.ts";
import { LEASES } from "../kubernetes/objects/resources.ts";
import { hasStatus, isConflict } from "../kubernetes/client/errors.ts";

export interface LeaseOptions {
  /** Shown to whoever finds the Lease taken. */
  holder: string;
  whenBusy: "requeue" | "wait";
  signal?: AbortSignal;
  leaseSeconds?: number;
  onWait?: (holder: string) => void;
}

const ADDRESS = { namespace: SYSTEM_NAMESPACE, name: LEASE_NAME };
const REQUEUE = ["metadata", "annotations", ANNOTATION.wake];
/** Set by a holder whose DELETE got no answer, to tell the next holder that it may still take effect. */
const FENCE = ["metadata", "annotations", ANNOTATION.fenced];
const DEFAULT_SECONDS = 20;
/** As shares of the duration: how often it is renewed, and how long after a renewal we still trust it. */
const RENEW_EVERY = 0.2;
const TRUST_FOR = 0.75;
const MAX_WAIT_MS = 180_000;
const POLL_MS = 200;
const MAX_CONFLICTS = 30;
/** Releasing must fit into what is left after the deadline or Ctrl-C. */
const RELEASE_TIMEOUT_MS = 1_400;

export class LeaseLostError extends Error {}

/** The right to write, for as long as the Lease is held. */
export interface LeaseGuard {
  /** Aborts when the pass must stop, or the Lease is lost. */
  signal: AbortSignal;
  /** Throws, and aborts the signal, if another process may have taken the Lease. */
  check(): void;
  /** Whether an earlier DELETE may still take effect: one that got no answer, or one from a holder that froze. */
  readonly mustFence: boolean;
  noteUnansweredDelete(): void;
}

/**
 * Allows one writer at a time. Every write to the Lease is conditional, so a requeue request on it is never
 * overwritten.
 */
export class Lease implements LeaseGuard {
  readonly signal: AbortSignal;
  mustFence: boolean;
  readonly #client: Client;
  readonly #identity: unknown;
  readonly #durationMs: number;
  readonly #lost = new AbortController();
  readonly #timer: NodeJS.Timeout;
  #object: KubeObject;
  #renewedAt: { wall: number; steady: number };
  #queue: Promise<unknown> = Promise.resolve();
  #leavesDelete = false;

  constructor(client: Client, object: KubeObject, taken: { at: number; mustFence: boolean; signal?: AbortSignal }) {
    this.#client = client;
    this.#object = object;
    this.#identity = getIn(object, ["spec", "holderIdentity"]);
    this.#durationMs = Number(getIn(object, ["spec", "leaseDurationSeconds"])) * 1000;
    this.#renewedAt = { wall: taken.at, steady: performance.now() - (Date.now() - taken.at) };
    this.mustFence = taken.mustFence;
    this.signal = AbortSignal.any(taken.signal ? [taken.signal, this.#lost.signal] : [this.#lost.signal]);
    // A failed renewal needs no answer here: `check` stops trusting the Lease in time.
    this.#timer = setInterval(() => void this.#renew().catch(() => {}), this.#durationMs * RENEW_EVERY).unref();
  }

  check(): void {
    // Either clock can stand still while the process is frozen.
    const age = Math.max(Date.now() - this.#renewedAt.wall, performance.now() - this.#renewedAt.steady);
    if (age > this.#durationMs * TRUST_FOR) this.#lose();
    this.signal.throwIfAborted();
  }

  noteUnansweredDelete(): void {
    this.mustFence = true;
    this.#leavesDelete = true;
  }

  /**
   * Releases the Lease. If a requeue was requested, it clears the request instead, keeps the Lease and returns true.
   */
  async releaseUnlessRequeued(): Promise<boolean> {
    let requeued = false;
    await this.#update(this.#client, (lease) => {
      // Remembered across attempts: if clearing the request works but its answer is lost, the retry no longer sees it.
      requeued ||= getIn(lease, REQUEUE) !== undefined;
      return requeued ? withValue(lease, REQUEUE, undefined) : this.#released(lease);
    });
    if (!requeued) this.#lose();
    return requeued;
  }

  /** Releases the Lease without serving a requeue request. If even that fails, the Lease expires. */
  async abandon(): Promise<void> {
    clearInterval(this.#timer);
    if (getIn(this.#object, ["spec", "holderIdentity"]) !== this.#identity) return;
    this.#queue = Promise.resolve();
    const client = this.#client.with({ timeoutMs: RELEASE_TIMEOUT_MS });
    await this.#update(client, (lease) => this.#released(lease)).catch(() => {});
  }

  #released(lease: KubeObject): KubeObject {
    const noted = withValue(lease, FENCE, this.#leavesDelete ? "pending" : undefined);
    return withValue(noted, ["spec", "holderIdentity"], undefined);
  }

  #lose(): void {
    clearInterval(this.#timer);
    this.#lost.abort(new LeaseLostError("the Lease was lost"));
  }

  async #renew(): Promise<void> {
    this.check();
    const at = { wall: Date.now(), steady: performance.now() };
    const client = this.#client.with({ signal: this.signal, timeoutMs: this.#durationMs * RENEW_EVERY });
    await this.#update(client, (lease) => withValue(lease, ["spec", "renewTime"], microTime(client.now())));
    this.#renewedAt = at;
  }

  #update(client: Client, change: (lease: KubeObject) => KubeObject): Promise<void> {
    const run = async (): Promise<void> => {
      for (let conflicts = 0; getIn(this.#object, ["spec", "holderIdentity"]) === this.#identity; conflicts++) {
        try {
          this.#object = await client.replace(LEASES, change(this.#object));
          return;
        } catch (error) {
          if (!hasStatus(error, 404, 409) || conflicts === MAX_CONFLICTS) throw error;
          this.#object = (await client.get(LEASES, ADDRESS)) ?? this.#released(this.#object);
        }
      }
      this.#lose();
      throw this.#lost.signal.reason;
    };
    const next = this.#queue.then(run, run);
    this.#queue = next;
    return next;
  }
}

/** Undefined if the Lease is taken and its holder has been asked to run another pass. */
export async function acquireLease(client: Client, options: LeaseOptions): Promise<Lease | undefined> {
  const { signal, leaseSeconds = DEFAULT_SECONDS } = options;
  const identity = `${options.holder.slice(0, 200)} ${randomBytes(4).toString("hex")}`;
  const started = Date.now();
  for (let conflicts = 0; ;) {
    const at = Date.now();
    const lease = await client.get(LEASES, ADDRESS);
    const spec = asObject(lease?.spec);
    const holder = typeof spec.holderIdentity === "string" ? spec.holderIdentity : "";
    const silentFor = client.now() - Date.parse(String(spec.renewTime));
    const durationMs = Number(spec.leaseDurationSeconds) * 1000;
    try {
      // It is ours already if the answer to our own write was lost.
      if (!lease || !holder || holder === identity || !(Math.abs(silentFor) < durationMs)) {
        const taken = await take(client, lease, { holderIdentity: identity, leaseDurationSeconds: leaseSeconds });
        const mustFence = !lease || Boolean(holder) || getIn(lease, FENCE) !== undefined;
        return new Lease(client, taken, { at, mustFence, signal });
      }
      // A dead holder would not serve a requeue request, so wait for its Lease to expire instead.
      const seemsDead = silentFor > durationMs / 2 && durationMs <= DEFAULT_SECONDS * 1000;
      if (options.whenBusy === "requeue" && !seemsDead) {
        if (getIn(lease, REQUEUE) === undefined) await client.replace(LEASES, withValue(lease, REQUEUE, "true"));
        return undefined;
      }
    } catch (error) {
      if (!isConflict(error) || ++conflicts > MAX_CONFLICTS) throw error;
      continue;
    }
    if (Date.now() - started > MAX_WAIT_MS) throw new Error(`${holder} has held it for over ${MAX_WAIT_MS / 1000} s`);
    options.onWait?.(holder);
    await sleep(POLL_MS * (0.5 + Math.random()), undefined, { signal });
  }
}

function take(client: Client, lease: KubeObject | undefined, holding: JsonObject): Promise<KubeObject> {
  const now = microTime(client.now());
  const spec = { ...holding, acquireTime: now, renewTime: now };
  // Keep a requeue request that the previous holder did not serve. The new holder may be a cleanup, which installs
  // nothing by itself.
  if (lease) return client.replace(LEASES, { ...lease, spec });
  // By apply, because RBAC cannot limit a POST to one name.
  const metadata = { ...ADDRESS, resourceVersion: CREATE_ONLY };
  return client.apply(LEASES, { apiVersion: LEASES.apiVersion, kind: LEASES.kind, metadata, spec });
}

/** A Lease's times must have six fractional digits. */
function microTime(ms: number): string {
  return new Date(ms).toISOString().replace("Z", "000Z");
}
