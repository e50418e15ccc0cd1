import { LEASE_NAME, ownRef } from "../api/names.ts";
import { CLUSTER_REF, emptyReport, type Problem, type Report } from "../api/report.ts";
import type { Client } from "../kubernetes/client/client.ts";
import { uniqueBy } from "../util/collections.ts";
import { writeEvents } from "./execute/announce.ts";
import { Journal } from "./execute/journal.ts";
import { acquireLease, LeaseLost, type Lease, type LeaseOptions } from "./execute/lease.ts";
import { isIdle, workFor, type Work } from "./execute/work.ts";
import { observeCluster } from "./observe/cluster.ts";
import { ClusterUnreachable } from "./observe/configuration.ts";
import { explain } from "./observe/explain.ts";
import type { ObserveOptions } from "./observe/observe.ts";
import { decide, type Decision } from "./plan/decide.ts";
import { isPlanned, type PlanOptions } from "./plan/step.ts";
import { changeEvents } from "./report/events.ts";
import { summarise, unknownSelections } from "./report/summary.ts";
import { runRound } from "./rounds.ts";

export interface PassOptions extends PlanOptions, LeaseOptions, ObserveOptions {
  diff?: boolean;
  onProgress?: (message: string) => void;
}

/** A pass that is woken again and again must still end. The next one goes on. */
const MAX_ROUNDS = 100;
const MAX_LEASES = 3;

/** One pass. Trouble in the cluster is never thrown: it is in the report. */
export function runPass(client: Client, options: PassOptions): Promise<Report> {
  return new Pass(client, options).run();
}

class Pass {
  readonly #client: Client;
  readonly #journal = new Journal();
  /** Problems that a later look would no longer show. */
  readonly #problems: Problem[] = [];
  #options: PassOptions;
  #decision: Decision | undefined;
  #deferred: Report["deferred"];
  #rounds = 0;
  #announced = 0;

  constructor(client: Client, options: PassOptions) {
    this.#client = client.with({ signal: options.signal });
    this.#options = options;
  }

  async run(): Promise<Report> {
    const { dryRun = false, signal } = this.#options;
    try {
      const { decision, work } = await this.#observe(this.#client, signal);
      this.#problems.push(...unknownSelections(decision, this.#options));
      if (!dryRun && !isIdle(work)) await this.#writeUnderLease();
    } catch (error) {
      if (signal?.aborted) this.#deferred = "OutOfTime";
      else if (error instanceof ClusterUnreachable) {
        this.#problems.push({ subject: CLUSTER_REF, reason: "ClusterUnreachable", message: error.message });
      } else throw error;
    }
    const report = this.#decision ? summarise(this.#decision, this.#journal, this.#options) : emptyReport(dryRun);
    const problems = uniqueBy([...this.#problems, ...report.problems], (problem) => JSON.stringify(problem));
    return { ...report, problems, ...(this.#deferred && { deferred: this.#deferred }) };
  }

  async #observe(client: Client, signal: AbortSignal | undefined): Promise<{ decision: Decision; work: Work }> {
    this.#options.onProgress?.("Reading the cluster");
    const snapshot = await observeCluster(client, {
      ...this.#options,
      demandLast: this.#decision?.steps.some((step) => isPlanned(step, "delete")),
    });
    // Reads that were cut off say nothing about the cluster.
    signal?.throwIfAborted();
    this.#journal.confirmDeletes(snapshot.inventory);
    const decision = decide(snapshot, this.#options);
    this.#decision = decision;
    return { decision, work: workFor(decision, this.#options, this.#journal) };
  }

  async #writeUnderLease(): Promise<void> {
    const unavailable = (message: string): void =>
      void this.#problems.push({
        subject: ownRef("Lease", LEASE_NAME, "coordination.k8s.io"),
        reason: "LeaseUnavailable",
        message,
      });

    for (let taken = 0; taken < MAX_LEASES; taken++) {
      let lease: Lease | undefined;
      try {
        lease = await acquireLease(this.#client, this.#options);
      } catch (error) {
        this.#options.signal?.throwIfAborted();
        return unavailable(`it could not be taken: ${explain(error)}`);
      }
      if (!lease) {
        this.#deferred = "LeaseHeld";
        return undefined;
      }
      try {
        await this.#hold(lease, unavailable);
        return undefined;
      } catch (error) {
        if (this.#options.signal?.aborted || !(lease.signal.reason instanceof LeaseLost)) throw error;
      } finally {
        await lease.abandon();
      }
    }
    return unavailable(`it was lost ${MAX_LEASES} times`);
  }

  async #hold(lease: Lease, unavailable: (message: string) => void): Promise<void> {
    for (;;) {
      await this.#converge(lease);
      await this.#announce();
      if (this.#deferred) return;
      const requeued = await lease.releaseUnlessRequeued().catch((error: unknown) => {
        lease.signal.throwIfAborted();
        unavailable(`it could not be released: ${explain(error)}`);
        return false;
      });
      if (!requeued) return;
      // Word comes from an automatic pass, and we now do its work, by its rules.
      this.#options = { ...this.#options, cleanup: undefined };
      this.#journal.startOver();
    }
  }

  /** Looks and writes in turn, until a look finds nothing to write. */
  async #converge(lease: Lease): Promise<void> {
    const client = this.#client.with({ signal: lease.signal });
    for (; this.#rounds < MAX_ROUNDS; this.#rounds++) {
      const { decision, work } = await this.#observe(client, lease.signal);
      if (isIdle(work)) return;
      const { snapshot } = decision;
      if (work.record) this.#problems.push(...snapshot.problems.filter(({ reason }) => reason === "InvalidRecord"));
      this.#options.onProgress?.("Writing");
      await runRound({ client, journal: this.#journal, lease, snapshot }, decision, work, this.#options);
    }
    this.#deferred = "OutOfTime";
  }

  async #announce(): Promise<void> {
    const { done, events, warnings } = this.#journal;
    const changes = changeEvents(done.slice(this.#announced), this.#decision?.snapshot.features ?? []);
    this.#announced = done.length;
    warnings.push(...(await writeEvents(this.#client, [...changes, ...events.splice(0)])));
  }
}
