import type { Client } from "../../kubernetes/client/client.ts";
import { execute, writeReportStatuses, writeStatuses } from "../execute/execute.ts";
import { LeaseLostError, type Lease } from "../../writing/lease.ts";
import { untilOneIsGone } from "../execute/remove.ts";
import { snapshotAfter, taskKey } from "../execute/results.ts";
import type { Round } from "../execute/round.ts";
import type { ObserveOptions } from "../observe/observe.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { decide, type Decision } from "../plan/decide.ts";
import type { PassRequest } from "../judge/mode.ts";
import { scaleEvents, statusEvents } from "../report/events.ts";
import { narrowedWork, narrowingFor, onlyTidies } from "./batches.ts";
import type { Journal } from "./journal.ts";
import type { Observer } from "./observer.ts";
import { changesObjects, earlyWork, isIdle, removesNow, reportsAfter, wakesBeforeAll, type Work } from "./work.ts";
import type { Change } from "../../api/report.ts";
import { writeEvents } from "../../writing/events.ts";
import { askerEvents } from "../report/asker-events.ts";
import { unknownSelections } from "../report/summary.ts";

/** A pass that is requeued again and again must still end. The next pass does the rest. */
const MAX_ROUNDS = 100;
/** Deletes wait for a round with nothing else to write. On a busy cluster there may be none, so they wait only so long. */
const MAX_ROUNDS_BEFORE_DELETES = 3;
/** So do the reports, for a round with nothing to wake. */
const MAX_ROUNDS_OF_WAKES = 20;
/** How long a pass waits, in all, for finalizers that stand between it and further deletes. */
export const FINALIZER_WAIT_MS = 5_000;

/** How long the writes that are under way may take to be answered, once a pass is told to stop. */
const LAST_ANSWERS_MS = 800;

/** What a round leaves to the next. With a `decision`, that one need not observe. */
type NextRound = Pick<ObserveOptions, "narrowTo" | "followsWrites"> & { decision?: Decision };

type Writer = Omit<Round, "snapshot">;

/** What a watcher knows of the change that it starts a pass for. It affects only the order of the work. */
export interface Hint {
  /** Set if a definition has just changed. What that needs is then installed before the search for callers, which takes longer. */
  installsFirst?: boolean;
  /** Namespaces in which something sleeps, and something has just changed. They are looked at, and woken, first. */
  wakesFirst?: readonly string[];
}

export interface RoundOptions {
  holder: string;
  onProgress?: (message: string) => void;
}

/** A write that is cut off may take effect unreported. No new one begins once the Lease's own signal has aborted. */
export function onceAnswered({ signal }: Lease): AbortSignal {
  const cutOff = new AbortController();
  const abort = (): void => cutOff.abort(signal.reason);
  if (signal.aborted) return signal;
  // While a combined signal has a listener, Node keeps it, and through its reason the whole pass.
  signal.addEventListener(
    "abort",
    () => (signal.reason instanceof LeaseLostError ? abort() : setTimeout(abort, LAST_ANSWERS_MS).unref()),
    { once: true },
  );
  return cutOff.signal;
}

/** Observes and writes in turn, until an observation finds nothing to write. */
export class Rounds {
  readonly #client: Client;
  readonly #observer: Observer;
  readonly #journal: Journal;
  readonly #options: RoundOptions;
  /** It may serve for the first round of writes, since each is conditional and none is a delete. */
  #first: Decision | undefined;
  #hasJustDeleted = false;
  #rounds = 0;
  #roundsBeforeDeletes = 0;
  #roundsOfWakes = 0;
  #waitLeftMs = FINALIZER_WAIT_MS;

  constructor(client: Client, observer: Observer, journal: Journal, options: RoundOptions) {
    this.#client = client;
    this.#observer = observer;
    this.#journal = journal;
    this.#options = options;
  }

  /** Looks without the Lease, and says whether there is anything to write. */
  async begin(request: PassRequest, hint: Hint & { signal?: AbortSignal }): Promise<boolean> {
    const first = (await this.#glance(request, hint)) ?? (await this.#observe(request, hint.signal));
    const work = first.snapshot.isPartial ? earlyWork(first) : this.#journal.workFor(first);
    this.#journal.problems.push(...unknownSelections(first));
    this.#first = removesNow(work) ? undefined : first;
    return !isIdle(work);
  }

  async #observe(request: PassRequest, signal?: AbortSignal, next: NextRound = {}): Promise<Decision> {
    const { decision: last, done, events, tracker } = this.#journal;
    // What still stands after one round of trying has failed or is waiting, and must not put off the evidence for ever.
    const tried = new Set(last?.steps.map(({ change }) => taskKey(change)));
    const isUntried = (change: Change): boolean => !tried.has(taskKey(change));
    this.#options.onProgress?.("Reading the cluster");
    const decision = await this.#observer.decide(request, { ...next, last, signal, isUntried });
    const confirmed = tracker.confirmDeletes(decision.snapshot);
    done.push(...confirmed);
    events.push(...scaleEvents(confirmed, decision, this.#options.holder));
    return decision;
  }

  /** A decision that may rest on a partial snapshot. Undefined if that shows nothing to do. */
  async #glance(
    request: PassRequest,
    { signal, installsFirst, wakesFirst }: Hint & { signal?: AbortSignal },
  ): Promise<Decision | undefined> {
    const views = [
      ...(installsFirst ? [{ skipsCallers: true }] : []),
      ...(wakesFirst?.[0] ? [{ within: wakesFirst }] : []),
    ];
    for (const view of views) {
      const decision = await this.#observer.decide(request, { signal, ...view });
      if (!decision.snapshot.isPartial || !isIdle(earlyWork(decision))) return decision;
    }
    return undefined;
  }

  /** A decision about a large cluster takes tens of megabytes, so none is held here beyond its round. */
  async converge(request: PassRequest, lease: Lease, isPrompt: boolean): Promise<void> {
    const writer = {
      client: this.#client.with({ signal: onceAnswered(lease) }),
      tracker: this.#journal.tracker,
      lease,
    };
    this.#hasJustDeleted = false;
    let next: NextRound | undefined = await this.#fromFirst(writer, isPrompt);
    for (; this.#rounds < MAX_ROUNDS; this.#rounds++) {
      next = await this.#round(request, writer, next);
      if (!next) return;
    }
    this.#journal.deferred = "OutOfTime";
  }

  async #fromFirst(writer: Writer, isPrompt: boolean): Promise<NextRound> {
    const first = isPrompt ? this.#first : undefined;
    this.#first = undefined;
    if (!first?.snapshot.isPartial) return { decision: first };
    await this.#writeAhead({ ...writer, snapshot: first.snapshot }, first, earlyWork(first));
    return {};
  }

  /** Undefined if there was nothing left to write. */
  async #round(request: PassRequest, writer: Writer, given: NextRound): Promise<NextRound | undefined> {
    const journal = this.#journal;
    const decision = given.decision ?? (await this.#observe(request, writer.lease.signal, given));
    const { snapshot } = decision;
    const round = { ...writer, snapshot };
    let work = journal.workFor(decision);
    if (snapshot.narrowedTo) work = narrowedWork(decision, work);
    else {
      if (isIdle(work) && !(await this.#awaitFinalizers(round, decision))) return undefined;
      const wakes = this.#roundsOfWakes < MAX_ROUNDS_OF_WAKES ? wakesBeforeAll(work) : undefined;
      if (wakes) {
        this.#roundsOfWakes++;
        await this.#writeAhead(round, decision, wakes);
        return { followsWrites: true };
      }
      if (work.record) journal.noteWhatIsMended(decision);
      work = this.#withDeletesInTurn(work, snapshot);
    }
    this.#hasJustDeleted = removesNow(work);
    return this.#write(request, round, decision, work);
  }

  /** Writes what someone is waiting for, and leaves the telling for later. */
  async #writeAhead(round: Round, decision: Decision, work: Work): Promise<void> {
    const changes = (await execute(round, work)).written.map(({ change }) => change);
    this.#journal.done.push(...changes);
    this.#journal.events.push(...scaleEvents(changes, decision, this.#options.holder));
    if (!decision.snapshot.isPartial) this.#journal.noteWhatIsMended(decision);
  }

  #withDeletesInTurn(wanted: Work, snapshot: Snapshot): Work {
    const canWait =
      this.#hasJustDeleted && wanted.deletes.length > 0 && wanted.record && onlyTidies(wanted.record, snapshot);
    const work = canWait ? { ...wanted, record: undefined } : wanted;
    const isWaiting = work.deletes.length > 0 && (work.record !== undefined || work.applies.length > 0);
    this.#roundsBeforeDeletes = isWaiting ? this.#roundsBeforeDeletes + 1 : 0;
    if (this.#roundsBeforeDeletes <= MAX_ROUNDS_BEFORE_DELETES) return work;
    this.#roundsBeforeDeletes = 0;
    return { ...work, record: undefined, applies: [] };
  }

  /** Whether an object that this pass deleted, and that others are waiting for, has gone after a short wait. */
  async #awaitFinalizers(round: Round, { steps }: Decision): Promise<boolean> {
    const deleted = new Set(this.#journal.done.map(taskKey));
    const terminating = steps.flatMap(({ change, live }) =>
      change.reason === "Terminating" && deleted.has(taskKey(change)) && live ? live : [],
    );
    if (terminating.length === 0 || !steps.some(({ change }) => change.reason === "DependentsRemain")) return false;
    const deadline = performance.now() + this.#waitLeftMs;
    const isGone = await untilOneIsGone(round, terminating, deadline);
    this.#waitLeftMs = deadline - performance.now();
    return isGone;
  }

  async #write(request: PassRequest, round: Round, decision: Decision, work: Work): Promise<NextRound> {
    const journal = this.#journal;
    this.#options.onProgress?.("Writing");
    round.lease.check();
    const result = await execute(round, work);
    journal.done.push(...result.recorded, ...result.written.map(({ change }) => change));
    if (result.stored !== round.snapshot.stored) journal.unannounced.push(...decision.unannounced);

    // A pass that scales thousands may be stopped long before its end.
    const scaled = scaleEvents(
      result.written.map(({ change }) => change),
      decision,
      this.#options.holder,
    );
    journal.warnings.push(...(await writeEvents(round.client, scaled)));

    const next = changesObjects(work) ? decide(snapshotAfter(round.snapshot, result), request) : undefined;
    const left = next ? journal.workFor(next) : work;
    journal.events.push(...(await writeStatuses(round, left.statuses)).flatMap(statusEvents));
    const told = await writeReportStatuses(round, round.snapshot.narrowedTo ? [] : reportsAfter(work, left));
    // The report is what keeps an Event from being repeated, so one that is put off might never be written.
    journal.warnings.push(...(await writeEvents(round.client, told.flatMap(askerEvents))));
    round.lease.signal.throwIfAborted();
    // Tidying the record changes no object, so there is nothing new to see.
    const hasTidied =
      work.record && onlyTidies(work.record, round.snapshot) && !changesObjects({ ...work, record: undefined });
    if (next && hasTidied && isIdle(left)) return { decision: next };
    return { narrowTo: next && narrowingFor(next, left), followsWrites: true };
  }
}
