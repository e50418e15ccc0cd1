import type { Permit } from "../../api/permit.ts";
import { formatDuration } from "../../util/duration.ts";
import { observe, type ObserveInputs, type ObserveOptions } from "../observe/observe.ts";
import type { Reader } from "../../reading/reader.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { SourceCache } from "../../reading/source-cache.ts";
import { decide, type Decision } from "../plan/decide.ts";
import { modeOf, type PassRequest } from "../judge/mode.ts";
import { isPlanned, isRemoval } from "../drivers/driver.ts";
import type { ReportOptions } from "../report/summary.ts";
import { observeAheadOfReports } from "./ahead.ts";
import { observeAllButDormant } from "./dormant.ts";
import { INSTALLING, type Change } from "../../api/report.ts";
import { once } from "node:events";
import { gatherEvidence } from "../sources/verdicts.ts";
import { TrafficMeter } from "../../traffic/meter.ts";

/** What a pass reads from, besides the cluster. */
export interface PassInputs extends ObserveInputs, ReportOptions {
  /** Unset if whoever runs the pass has named no Prometheus. */
  meter?: TrafficMeter;
  /** Aborts when something more urgent is waiting, such as a wake. Slow evidence is then left for later. */
  hurry?: AbortSignal;
  /** For a fleet's worker. They are read with each observation, and so before each batch of deletes. */
  permits?: { read(): Promise<Permit[]> };
}

interface Circumstances extends Pick<ObserveOptions, "narrowTo" | "followsWrites" | "skipsCallers" | "within"> {
  /** This pass's decision before this one. */
  last?: Decision;
  signal?: AbortSignal;
  /** Whether the pass will still make this change. If it will install or wake something, slow evidence waits. */
  isUntried?: (change: Change) => boolean;
}

/** A read that took longer is made again before deletes. That one may take up to the second, which leaves time to send them. */
const QUICK_READ_MS = 5_000;
const MAX_CATCHING_UP_MS = 8_000;

/** Reads what a decision rests on, as freshly and as fully as that decision needs, and makes it. */
export class Observer {
  readonly #newReader: (signal?: AbortSignal) => Reader;
  readonly #inputs: PassInputs;
  readonly #sourceCache: SourceCache;

  constructor(newReader: (signal?: AbortSignal) => Reader, inputs: PassInputs) {
    this.#newReader = newReader;
    this.#inputs = inputs;
    this.#sourceCache = inputs.sourceCache ?? new SourceCache();
  }

  async decide(request: PassRequest, circumstances: Circumstances = {}): Promise<Decision> {
    const followsWrites = circumstances.followsWrites && !removesIn(circumstances.last);
    const decision = await this.#decide(request, { ...circumstances, followsWrites });
    // A removal rests on a fresh read of every kind.
    return followsWrites && removesIn(decision) ? this.decide(request, { ...circumstances, last: decision }) : decision;
  }

  async #decide(
    request: PassRequest,
    { last, narrowTo, followsWrites, skipsCallers, within, signal, isUntried = () => true }: Circumstances,
  ): Promise<Decision> {
    const { isPreview, removesOrphans, looksAhead } = modeOf(request);
    // A preview and the start of a cleanup look everywhere, so that they also show what the record does not name.
    const observeWith = isPreview || within || (removesOrphans && !last) ? observe : observeAllButDormant;
    const options: ObserveOptions = {
      ...this.#inputs,
      sourceCache: this.#sourceCache,
      wholeObjects: this.#inputs.diff !== undefined,
      previous: last?.snapshot,
      precedesDeletes: removesIn(last),
      followsWrites,
      narrowTo,
      skipsCallers,
      within,
      looksAhead,
    };
    let reader = this.#newReader(signal);
    const read = (more?: ObserveOptions): Promise<Snapshot> =>
      observeWith((reader = this.#newReader(signal)), { ...options, ...more });
    const readOnce = (): Promise<Snapshot> =>
      (last ?? within) || isPreview ? read() : observeAheadOfReports(reader, this.#sourceCache, read);
    const observed = await (options.precedesDeletes ? this.#freshEnoughToDelete(read) : readOnce());
    const snapshot = { ...observed, permits: await this.#inputs.permits?.read().catch(() => []) };
    // Reads that were cut off say nothing about the cluster.
    signal?.throwIfAborted();

    const decision = decide(snapshot, request);
    if (snapshot.isPartial) return decision;
    const { meter, hurry } = this.#inputs;
    const isUrgent =
      !isPreview &&
      decision.mode.installs &&
      decision.steps.some((step) => isPlanned(step, ...INSTALLING) && isUntried(step.change));
    const urgency = isUrgent ? AbortSignal.abort() : AbortSignal.any([hurry ?? [], signal ?? []].flat());
    const evidence = await gatherEvidence(decision.inQuestion, {
      snapshot,
      reader,
      mode: decision.mode,
      // The meter goes on, and keeps its answer for the next pass.
      measure:
        meter &&
        (async (subjects) =>
          urgency.aborted ? undefined : unlessAborted(meter.measure(subjects, snapshot.now), urgency)),
    });
    signal?.throwIfAborted();
    return evidence.length > 0 ? decide({ ...snapshot, evidence }, request) : decision;
  }

  /** If even a second read is too slow, the snapshot says so. */
  async #freshEnoughToDelete(read: (more?: ObserveOptions) => Promise<Snapshot>): Promise<Snapshot> {
    const slow = await read();
    const tookMs = slow.now - slow.readAt;
    if (tookMs <= QUICK_READ_MS) return slow;

    // A busy cluster is never still, so what has changed is read again. Our own objects are not, since each delete is
    // conditional on the version that was read.
    const narrowTo = { snapshot: slow, features: new Set<string>() };
    const again = await read({ sourceCache: this.#sourceCache.catchingUp(), previous: slow, narrowTo });
    const snapshot = { ...again, narrowedTo: again.narrowedTo && slow.narrowedTo };
    const catchingUpMs = snapshot.now - snapshot.readAt;
    if (catchingUpMs <= MAX_CATCHING_UP_MS) return snapshot;
    const staleBecause = `reading demand took ${formatDuration(tookMs)}, and reading its changes ${formatDuration(catchingUpMs)}`;
    return { ...snapshot, staleBecause };
  }
}

function removesIn(decision: Decision | undefined): boolean {
  return decision?.steps.some((step) => isRemoval(step) || step.change.reason === "SlowRead") === true;
}

/** It leaves no listener behind, which would keep a combined signal for good. */
function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  const ended = new AbortController();
  const aborted = once(signal, "abort", { signal: ended.signal }).then(() => undefined);
  return Promise.race([work, aborted]).finally(() => ended.abort());
}
