import { setTimeout as sleep } from "node:timers/promises";
import { CRDS } from "../../kubernetes/objects/resources.ts";
import { Client } from "../../kubernetes/client/client.ts";
import { ClusterReader } from "../../reading/cluster-reader.ts";
import { ClusterUnreachable, observeConfiguration } from "../../reading/configuration.ts";
import { OWN_RESOURCES, SERVICE_REPORTS } from "../../api/names.ts";
import { MAX_WATCHES, OWN_TARGETS, type Target, nextRemoval, targetKey, targetsOf } from "./targets.ts";
import type { Query } from "../../reading/reader.ts";
import type { ObjectChange } from "./follow.ts";
import { Watches } from "./watches.ts";
import { groupOf, keyOf } from "../../kubernetes/objects/object.ts";
import { own } from "../../util/json.ts";
import { uniqueBy } from "../../util/collections.ts";
import type { Configuration } from "../../reading/state.ts";
import type { PassOptions } from "../pass/pass.ts";
import { SourceCache } from "../../reading/source-cache.ts";
import { sleepersOf, urgencyOf, type Sleepers } from "./urgency.ts";

export interface WatchOptions {
  signal: AbortSignal;
  /** Runs a pass, or has one run. If it resolves with false, it is called again after a while. `changed` aborts if another is due. */
  wake: (
    cause: string,
    changed: AbortSignal,
    hint: Pick<PassOptions, "installsFirst" | "wakesFirst">,
  ) => Promise<boolean>;
  onTrouble: (message: string) => void;
  /** Wake this long after the last pass even if nothing has changed. */
  resyncMs?: number;
}

/** A burst is over after this much quiet, or at the latest this long after it began. */
const QUIET_MS = 20;
const MAX_BURST_MS = 1_000;
/**
 * In a rush, callers come up in more namespaces than are looked at one by one. A read of the whole cluster that began
 * before the last of them would have to be made again, so a rush gets longer to end.
 */
const RUSH_QUIET_MS = 250;
const MAX_RUSH_MS = 5_000;
/** A cluster that never rests gets this many passes at once, and then one in each interval. */
const PROMPT_WAKES = 20;
const WAKE_INTERVAL_MS = 5_000;
/** A cluster's pods come and go all day, and each may be the last of some caller. So those passes are spaced out. */
const SETTLE_MS = 2_000;
const SETTLE_INTERVAL_MS = 30_000;
/** Looking at more namespaces than this one by one is no quicker than looking at all. */
const MAX_STIRRED = 4;
const FIRST_RETRY_MS = 2_000;
const MAX_RETRY_MS = 300_000;
/** Clocks that agree within this still agree that a grace period is over. */
const CLOCK_MARGIN_MS = 250;
/** Timers do not count the time for which a laptop sleeps. */
const MAX_SLEEP_MS = 30_000;

/**
 * Wakes a pass whenever something that features read or hold changes, or a grace period ends, until `signal` aborts.
 * An event only wakes: the pass reads everything itself. Each watch that begins wakes one too, so no change is lost
 * between two watchers.
 */
export function watchCluster(client: Client, options: WatchOptions): Promise<void> {
  return new Watcher(client, options).run();
}

class Watcher {
  readonly #client: Client;
  readonly #options: WatchOptions;
  readonly #watches: Watches;
  readonly #cache = new SourceCache();
  #configuration: Configuration | undefined;
  #interrupt = new AbortController();
  #changed = new AbortController();
  #burst: { cause: string; first: number; last: number; installsFirst?: boolean } | undefined;
  #sleepers: Sleepers = { asleep: new Set(), waking: new Set() };
  /** Those in which something sleeps, and something has changed since the last pass began. */
  readonly #stirred = new Set<string>();
  /** When the configuration is to be read again, a pass retried, a grace period over, and the next resync due. */
  #refreshAt = 0;
  #retryAt = Infinity;
  #removalAt = Infinity;
  #resyncAt = Infinity;
  #settledAt = Infinity;
  #retryMs = FIRST_RETRY_MS;
  /** The rate limit. Each wake adds one interval to this time, and wakes wait while it is too far ahead. */
  #paidUntil = 0;
  #lastWakeAt = 0;
  #isPassing = false;

  constructor(client: Client, options: WatchOptions) {
    this.#client = client.with({ signal: options.signal });
    this.#options = options;
    this.#watches = new Watches(client, {
      onChange: (target, cause, change) => this.#onChange(target, cause, change),
      onStarted: () => this.#interrupt.abort(),
      onTrouble: options.onTrouble,
    });
  }

  async run(): Promise<void> {
    const { signal } = this.#options;
    const onAbort = (): void => this.#interrupt.abort();
    signal.addEventListener("abort", onAbort);
    this.#lastWakeAt = this.#client.now();
    try {
      await this.#watches.setTargets(OWN_TARGETS);
      while (!signal.aborted) await this.#step();
    } finally {
      signal.removeEventListener("abort", onAbort);
      await this.#watches.setTargets([]);
    }
  }

  async #step(): Promise<void> {
    const now = this.#client.now();
    if (now >= this.#refreshAt) return this.#refresh();
    const [due] = this.#reasonsToWake().toSorted((a, b) => a.at - b.at);
    if (due && now >= due.at) return this.#wake(due.cause);
    this.#interrupt = new AbortController();
    const waitMs = Math.min(MAX_SLEEP_MS, this.#refreshAt - now, (due?.at ?? Infinity) - now);
    return sleep(waitMs, undefined, { signal: this.#interrupt.signal }).catch(() => {});
  }

  get #isRush(): boolean {
    return this.#stirred.size > MAX_STIRRED;
  }

  #reasonsToWake(): { at: number; cause: string }[] {
    const { cause = "", first = Infinity, last = Infinity } = this.#burst ?? {};
    const [quietMs, maxMs] = this.#isRush ? [RUSH_QUIET_MS, MAX_RUSH_MS] : [QUIET_MS, MAX_BURST_MS];
    const settled = Math.min(this.#watches.isStarting ? Infinity : last + quietMs, first + maxMs);
    return [
      { at: Math.max(settled, this.#paidUntil - PROMPT_WAKES * WAKE_INTERVAL_MS), cause },
      { at: this.#removalAt + CLOCK_MARGIN_MS, cause: "a grace period ended" },
      { at: this.#settledAt, cause: "pods have come or gone" },
      { at: this.#retryAt, cause: "the last pass did not finish" },
      { at: this.#resyncAt, cause: "nothing has woken a pass for a while" },
    ];
  }

  #onChange({ isConfiguration, asks, query }: Target, cause: string, change?: ObjectChange): void {
    if (isConfiguration) this.#refreshAt = 0;
    const [now, urgency] = [this.#client.now(), change && urgencyOf(change, this.#sleepers)];
    if (urgency === "never") return;
    if (urgency === "later") {
      const isBusy = this.#paidUntil > now + SETTLE_INTERVAL_MS;
      this.#settledAt = Math.min(this.#settledAt, now + (isBusy ? SETTLE_INTERVAL_MS : SETTLE_MS));
    } else if (!change || urgency || this.#matters(query, change)) {
      const { namespace = "" } = change?.object.metadata ?? {};
      if (this.#sleepers.asleep.has(namespace) && change?.type !== "DELETED") this.#stirred.add(namespace);
      this.#burst = { cause, first: now, ...this.#burst, last: now };
      this.#burst.installsFirst ||= asks && change !== undefined && change.type !== "DELETED";
      this.#changed.abort();
    }
    this.#interrupt.abort();
  }

  #matters({ type }: Query, { type: event, object, isOurWrite: isOwn, wasTerminating }: ObjectChange): boolean {
    // A command such as `enable` writes under our name too, and may be stopped before its own pass.
    if (OWN_RESOURCES.some((resource) => resource === type)) return true;
    // Only passes write a report. One that someone has deleted must be made again.
    if (type === SERVICE_REPORTS) return event === "DELETED" && !this.#isPassing;
    if (type === CRDS) {
      // A new kind may hold a caller, or be one that the passes may not list.
      if (this.#configuration?.stored.memory?.sleeping) return true;
      const group = object.metadata.name.slice(object.metadata.name.indexOf(".") + 1);
      const declared = this.#configuration?.features.flatMap(({ templates }) =>
        templates.map(({ manifest }) => manifest),
      );
      const types = [...this.#watches.targets.map(({ query }) => query.type), ...(declared ?? [])];
      return types.some(({ apiVersion }) => groupOf(apiVersion) === group);
    }
    if (event !== "DELETED") return !isOwn;
    // A deletion names no author. We assume that we deleted a marked object, but still wake when its finalizers end.
    return wasTerminating || own(this.#configuration?.stored.record.marks, keyOf(object))?.uid !== object.metadata.uid;
  }

  async #refresh(): Promise<void> {
    this.#refreshAt = Infinity;
    const read = await observeConfiguration(new ClusterReader(this.#client), this.#cache).catch((error: unknown) => {
      if (!(error instanceof ClusterUnreachable)) throw error;
    });
    const isPartial =
      !read || read.stored.fault?.kind === "unusable" || read.problems.some(({ reason }) => reason === "ReadFailed");
    if (isPartial) this.#refreshAt = Math.min(this.#refreshAt, this.#client.now() + WAKE_INTERVAL_MS);
    if (!read) return;
    [this.#configuration, this.#sleepers] = [read, sleepersOf(read)];
    this.#removalAt = nextRemoval(read, this.#lastWakeAt - CLOCK_MARGIN_MS);
    // What could not be read may still name the kinds that are being watched.
    const targets = uniqueBy([...targetsOf(read), ...(isPartial ? this.#watches.targets : [])], targetKey);
    if (targets.length > MAX_WATCHES && this.#watches.targets.length < MAX_WATCHES) {
      this.#options.onTrouble(
        `there is more to watch than the limit of ${MAX_WATCHES} watches; changes to the rest wait for the next pass`,
      );
    }
    await this.#watches.setTargets(targets.slice(0, MAX_WATCHES));
  }

  async #wake(cause: string): Promise<void> {
    const now = this.#client.now();
    const { installsFirst } = this.#burst ?? {};
    const wakesFirst = this.#stirred.size > 0 && !this.#isRush ? [...this.#stirred] : undefined;
    this.#stirred.clear();
    [this.#burst, this.#lastWakeAt, this.#settledAt] = [undefined, now, Infinity];
    this.#paidUntil = Math.max(this.#paidUntil, now) + WAKE_INTERVAL_MS;
    if (this.#configuration) this.#removalAt = nextRemoval(this.#configuration, now - CLOCK_MARGIN_MS);
    this.#changed = new AbortController();
    this.#isPassing = true;
    const isDone = await this.#options.wake(cause, this.#changed.signal, { installsFirst, wakesFirst });
    this.#isPassing = false;
    this.#retryAt = isDone ? Infinity : this.#client.now() + this.#retryMs;
    this.#retryMs = isDone ? FIRST_RETRY_MS : Math.min(2 * this.#retryMs, MAX_RETRY_MS);
    this.#resyncAt = this.#client.now() + (this.#options.resyncMs ?? Infinity);
  }
}
