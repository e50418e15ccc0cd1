import { summarise, unknownSelections, type ReportOptions } from "./report/summary.ts";
import { acquireLease, LeaseLostError, type Lease, type LeaseOptions } from "./execute/lease.ts";
import { observeBeforeDeletes, observeCluster, type ObserveOptions } from "./observe/observe.ts";
import type { Client } from "../kubernetes/client/client.ts";
import {
  CLUSTER_REF,
  emptyReport,
  UNANNOUNCED,
  type Change,
  type Problem,
  type Report,
  type Warning,
} from "../api/report.ts";
import { WriteTracker } from "./execute/write-tracker.ts";
import { snapshotAfter, taskKey, type PassResults } from "./execute/results.ts";
import type { ClusterEvent } from "./features/feature.ts";
import { decide, type Decision, demandsIn } from "./plan/decide.ts";
import { changesObjects, isIdle, wantedTasks, workFor, type Work, removesNow } from "./work.ts";
import { ClusterUnreachable } from "./observe/configuration.ts";
import { capped } from "./report/caps.ts";
import { uniqueBy } from "../util/collections.ts";
import type { Snapshot } from "./observe/snapshot.ts";
import { isPlanned, REMOVING } from "./plan/step.ts";
import { explain } from "./observe/explain.ts";
import { LEASE_NAME, ownRef } from "../api/names.ts";
import type { Round } from "./execute/round.ts";
import { untilOneIsGone } from "./execute/remove.ts";
import { execute } from "./execute/execute.ts";
import { writeEvents, writeStatuses } from "./execute/announce.ts";
import { changeEvents, statusEvents } from "./report/events.ts";
import { SourceCache } from "./observe/source-cache.ts";
import { narrowedWork, narrowingFor, onlyTidies } from "./batches.ts";
import { readinessEvents, unreadableEvents } from "./report/asker-events.ts";
import type { Permit } from "../api/permit.ts";

export interface PassOptions extends ReportOptions, LeaseOptions, ObserveOptions {
  onProgress?: (message: string) => void;
  /** For a fleet's worker. It is asked after each observation, and so before each batch of deletes. */
  readPermits?: () => Promise<Permit[]>;
  /** Is given the pass's last decision, which says more than its report. */
  onDecision?: (decision: Decision) => void;
}

/** A pass that is requeued again and again must still end. The next pass does the rest. */
const MAX_ROUNDS = 100;
const MAX_LEASES = 3;
/** Deletes wait for a round with nothing else to write. On a busy cluster there may be none, so they wait only so long. */
const MAX_ROUNDS_BEFORE_DELETES = 3;
/** If the Lease is taken this quickly, the observation before it is as fresh as one after it would be. */
const PROMPT_LEASE_MS = 1_000;
/** How long a pass waits, in all, for finalizers that stand between it and further deletes. */
export const FINALIZER_WAIT_MS = 5_000;

/** Observes, decides and writes until nothing is left to write. Trouble in the cluster is reported, never thrown. */
export function runPass(client: Client, options: PassOptions): Promise<Report> {
  return new Pass(client, options).run();
}

class Pass {
  readonly #client: Client;
  readonly #tracker = new WriteTracker();
  readonly #done: Change[] = [];
  readonly #results: PassResults = {
    done: this.#done,
    failures: this.#tracker.failures,
    unchanged: this.#tracker.unchanged,
    restless: this.#tracker.restless,
    stalled: this.#tracker.stalled,
  };
  /** Problems and warnings that a later observation would no longer show. */
  readonly #problems: Problem[] = [];
  readonly #warnings: Warning[] = [];
  readonly #events: ClusterEvent[] = [];
  readonly #unannounced: Change[] = [];
  #options: PassOptions;
  #decision: Decision | undefined;
  #deferred: Report["deferred"];
  #narrowTo: ObserveOptions["narrowTo"];
  #hasJustDeleted = false;
  #rounds = 0;
  #roundsBeforeDeletes = 0;
  #waitLeftMs = FINALIZER_WAIT_MS;
  /** How many of the changes done have had their Event. */
  #announced = 0;

  constructor(client: Client, options: PassOptions) {
    this.#client = client.with({ signal: options.signal });
    this.#options = { sourceCache: new SourceCache(), ...options };
  }

  async run(): Promise<Report> {
    const { dryRun = false, signal } = this.#options;
    try {
      // Most passes have nothing to write, and so never take the Lease.
      const { decision, work } = this.#decide(await this.#observe(signal));
      this.#problems.push(...unknownSelections(decision, this.#options));
      if (!dryRun && !isIdle(work)) await this.#writeUnderLease(removesNow(work) ? undefined : decision.snapshot);
    } catch (error) {
      if (signal?.aborted) this.#deferred = "OutOfTime";
      else if (error instanceof ClusterUnreachable) {
        this.#problems.push({ subject: CLUSTER_REF, reason: "ClusterUnreachable", message: error.message });
      } else throw error;
    }
    if (this.#decision) this.#options.onDecision?.(this.#decision);
    const report = this.#decision ? summarise(this.#decision, this.#results, this.#options) : emptyReport(dryRun);
    return {
      ...report,
      problems: capped(uniqueBy([...this.#problems, ...report.problems], (problem) => JSON.stringify(problem))),
      warnings: capped([...report.warnings, ...this.#warnings]),
      ...(this.#unannounced.length > 0 && { [UNANNOUNCED]: this.#unannounced }),
      ...(this.#deferred && { deferred: this.#deferred }),
    };
  }

  async #observe(signal: AbortSignal | undefined): Promise<Snapshot> {
    this.#options.onProgress?.("Reading the cluster");
    const { steps = [], snapshot: previous } = this.#decision ?? {};
    const mayDelete = steps.some((step) => isPlanned(step, ...REMOVING) || step.change.reason === "SlowRead");
    const { dryRun, cleanup, diff } = this.#options;
    // A preview and the start of a cleanup look everywhere, so that they also show what the record does not name.
    const resolveDemands = dryRun || (cleanup && !previous) ? undefined : demandsIn;
    const options = {
      ...this.#options,
      previous,
      resolveDemands,
      narrowTo: this.#narrowTo,
      wholeObjects: diff !== undefined,
    };
    this.#narrowTo = undefined;
    const snapshot = await (mayDelete ? observeBeforeDeletes : observeCluster)(this.#client.with({ signal }), options);
    const permits = await this.#options.readPermits?.().catch(() => []);
    if (permits) this.#options = { ...this.#options, permits };
    // Reads that were cut off say nothing about the cluster.
    signal?.throwIfAborted();
    this.#done.push(...this.#tracker.confirmDeletes(snapshot));
    return snapshot;
  }

  #decide(snapshot: Snapshot): { decision: Decision; work: Work } {
    const decision = this.#decision?.snapshot === snapshot ? this.#decision : decide(snapshot, this.#options);
    this.#decision = decision;
    this.#tracker.keepFailuresOf(wantedTasks(decision, this.#options, this.#done));
    return { decision, work: workFor(decision, this.#options, this.#results) };
  }

  /** `first` may serve for the first round of writes, since each is conditional and none is a delete. */
  async #writeUnderLease(first?: Snapshot): Promise<void> {
    const started = performance.now();
    for (let taken = 0; taken < MAX_LEASES; taken++) {
      let lease: Lease | undefined;
      let isPrompt = taken === 0;
      const onWait = (holder: string): void => {
        isPrompt = false;
        this.#options.onWait?.(holder);
      };
      try {
        lease = await acquireLease(this.#client, { ...this.#options, onWait });
      } catch (error) {
        this.#options.signal?.throwIfAborted();
        return this.#leaseProblem(`it could not be taken: ${explain(error)}`);
      }
      if (!lease) {
        this.#deferred = "LeaseHeld";
        return undefined;
      }
      try {
        isPrompt &&= performance.now() - started < PROMPT_LEASE_MS;
        return await this.#holdLease(lease, isPrompt ? first : undefined);
      } catch (error) {
        if (this.#options.signal?.aborted || !(lease.signal.reason instanceof LeaseLostError)) throw error;
      } finally {
        await lease.abandon();
      }
    }
    return this.#leaseProblem(`it was lost ${MAX_LEASES} times`);
  }

  #leaseProblem(message: string): void {
    const subject = ownRef("Lease", LEASE_NAME, "coordination.k8s.io");
    this.#problems.push({ subject, reason: "LeaseUnavailable", message });
  }

  async #holdLease(lease: Lease, first?: Snapshot): Promise<void> {
    for (let known = first; ; known = undefined) {
      await this.#converge(lease, known);
      await this.#announce();
      if (this.#deferred) return;
      const requeued = await lease.releaseUnlessRequeued().catch((error: unknown) => {
        lease.signal.throwIfAborted();
        this.#leaseProblem(`it could not be released: ${explain(error)}`);
        return false;
      });
      if (!requeued) return;
      // Only an automatic pass asks for a requeue, so from here on this is one too, even if it began as a cleanup.
      this.#options = { ...this.#options, cleanup: undefined };
      this.#tracker.startOver();
    }
  }

  /** Observes and writes in turn, until an observation finds nothing to write. */
  async #converge(lease: Lease, first?: Snapshot): Promise<void> {
    this.#narrowTo = undefined;
    this.#hasJustDeleted = false;
    for (let known = first; this.#rounds < MAX_ROUNDS; this.#rounds++, known = undefined) {
      const snapshot = known ?? (await this.#observe(lease.signal));
      const round = { client: this.#client.with({ signal: lease.signal }), tracker: this.#tracker, lease, snapshot };
      const { decision, work } = this.#decide(snapshot);
      if (snapshot.narrowedTo) {
        await this.#write(round, decision, narrowedWork(decision, work));
        continue;
      }
      if (isIdle(work) && !(await this.#awaitFinalizers(round, decision))) return;
      if (work.record) this.#problems.push(...snapshot.problems.filter(({ reason }) => reason === "InvalidRecord"));
      await this.#write(round, decision, this.#withDeletesInTurn(work, snapshot));
    }
    this.#deferred = "OutOfTime";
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
    const deleted = new Set(this.#done.map(taskKey));
    const terminating = steps.flatMap(({ change, live }) =>
      change.reason === "Terminating" && deleted.has(taskKey(change)) && live ? live : [],
    );
    if (terminating.length === 0 || !steps.some(({ change }) => change.reason === "DependentsRemain")) return false;
    const deadline = performance.now() + this.#waitLeftMs;
    const isGone = await untilOneIsGone(round, terminating, deadline);
    this.#waitLeftMs = deadline - performance.now();
    return isGone;
  }

  async #write(round: Round, decision: Decision, work: Work): Promise<void> {
    this.#options.onProgress?.("Writing");
    round.lease.check();
    const result = await execute(round, work);
    this.#done.push(...result.recorded, ...result.written.map(({ change }) => change));
    if (result.stored !== round.snapshot.stored) this.#unannounced.push(...decision.unannounced);
    this.#events.push(...unreadableEvents(round.snapshot, result.stored));
    const next = changesObjects(work) ? this.#decide(snapshotAfter(round.snapshot, result)) : undefined;
    const { statuses } = next?.work ?? work;
    this.#hasJustDeleted = removesNow(work);
    this.#narrowTo = next && narrowingFor(next.decision, next.work);
    for (const update of await writeStatuses(round, statuses)) {
      this.#events.push(...statusEvents(update), ...readinessEvents(update, decision));
    }
    round.lease.signal.throwIfAborted();
  }

  async #announce(): Promise<void> {
    const changes = changeEvents(this.#done.slice(this.#announced), this.#decision?.snapshot.features ?? []);
    this.#announced = this.#done.length;
    this.#warnings.push(...(await writeEvents(this.#client, [...changes, ...this.#events.splice(0)])));
  }
}
