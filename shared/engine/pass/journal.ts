import { emptyReport, type Change, type Problem, type Report, type Warning } from "../../api/report.ts";
import { uniqueBy } from "../../util/collections.ts";
import type { PassResults } from "../execute/results.ts";
import { WriteTracker } from "../execute/write-tracker.ts";
import type { Decision } from "../plan/decide.ts";
import { capped, summarise, type ReportOptions } from "../report/summary.ts";
import { changeEvents } from "../report/events.ts";
import { wantedTasks, workFor, type Work } from "./work.ts";
import type { ClusterEvent } from "../../features/events.ts";

export interface PassResult {
  report: Report;
  /** The last decision, which says more than the report. Unset if the cluster could not be read. */
  decision?: Decision;
  /** With `announces`: the marks that earlier passes made without telling anyone. */
  unannounced: readonly Change[];
}

/** What a pass has decided, done and met so far. */
export class Journal {
  readonly tracker = new WriteTracker();
  readonly done: Change[] = [];
  /** Problems and warnings that a later observation would no longer show. */
  readonly problems: Problem[] = [];
  readonly warnings: Warning[] = [];
  readonly events: ClusterEvent[] = [];
  readonly unannounced: Change[] = [];
  decision: Decision | undefined;
  deferred: Report["deferred"];
  /** How many of the changes done have had their Event. */
  #announced = 0;

  /** Notes the latest decision, and gives the writes that it still calls for. */
  workFor(decision: Decision): Work {
    this.decision = decision;
    this.tracker.keepFailuresOf(wantedTasks(decision, this.#results));
    return workFor(decision, this.#results);
  }

  /** What was lost is about to be stored again, and no later observation will show that it was lost. */
  noteWhatIsMended({ snapshot, warnings }: Decision): void {
    this.problems.push(
      ...snapshot.problems.filter(({ reason }) => reason === "InvalidRecord" || reason === "InvalidReport"),
    );
    this.warnings.push(...warnings.filter(({ reason }) => reason === "CountRecovered"));
  }

  /** The Events that have not been written yet. */
  takeEvents(): ClusterEvent[] {
    const { features = [], policies = [] } = this.decision?.snapshot ?? {};
    const changes = changeEvents(this.done.slice(this.#announced), [...features, ...policies]);
    this.#announced = this.done.length;
    return [...changes, ...this.events.splice(0)];
  }

  result(options: ReportOptions & { dryRun?: boolean }): PassResult {
    const { decision, deferred, unannounced } = this;
    const summary = decision ? summarise(decision, this.#results, options) : emptyReport(options.dryRun === true);
    const report = {
      ...summary,
      problems: capped(uniqueBy([...this.problems, ...summary.problems], (problem) => JSON.stringify(problem))),
      warnings: capped(uniqueBy([...summary.warnings, ...this.warnings], (warning) => JSON.stringify(warning))),
      ...(deferred && { deferred }),
    };
    return { report, decision, unannounced };
  }

  get #results(): PassResults {
    const { failures, unchanged, deferredWrites, stalled } = this.tracker;
    return { done: this.done, failures, unchanged, deferredWrites, stalled };
  }
}
