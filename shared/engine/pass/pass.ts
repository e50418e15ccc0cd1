import { CLUSTER_REF, type Report } from "../../api/report.ts";
import type { Client } from "../../kubernetes/client/client.ts";
import type { LeaseOptions } from "../../writing/lease.ts";
import { NO_RESULTS } from "../execute/results.ts";
import { ClusterReader } from "../../reading/cluster-reader.ts";
import { ClusterUnreachable } from "../../reading/configuration.ts";
import type { Reader } from "../../reading/reader.ts";
import type { Decision } from "../plan/decide.ts";
import type { PassRequest } from "../judge/mode.ts";
import { summarise, unknownSelections } from "../report/summary.ts";
import { Journal, type PassResult } from "./journal.ts";
import { Observer, type PassInputs } from "./observer.ts";
import { onceAnswered, Rounds, type Hint } from "./rounds.ts";
import { underLease } from "./under-lease.ts";
import { writeEvents } from "../../writing/events.ts";

/** A pass that is stopped still says what it did, if the server answers within this. */
const LAST_EVENTS_MS = 1_000;

export interface PassOptions extends PassRequest, PassInputs, LeaseOptions, Hint {
  onProgress?: (message: string) => void;
}

export interface Preview {
  report: Report;
  decision: Decision;
}

/** What a pass would do, in a cluster or among files. It throws `ClusterUnreachable` if nothing can be read. */
export async function preview(from: Client | Reader, options: PassRequest & PassInputs = {}): Promise<Preview> {
  const observer = new Observer(() => ("list" in from ? from : new ClusterReader(from)), options);
  const decision = await observer.decide({ ...options, dryRun: true });
  return { decision, report: summarise(decision, NO_RESULTS, options) };
}

/** Observes, decides and writes until nothing is left to write. Trouble in the cluster is reported, never thrown. */
export async function runPass(base: Client, options: PassOptions): Promise<PassResult> {
  const { signal, onProgress } = options;
  const client = base.with({ signal });
  const journal = new Journal();
  try {
    if (options.dryRun) {
      onProgress?.("Reading the cluster");
      const { decision } = await preview(client, options);
      signal?.throwIfAborted();
      journal.decision = decision;
      journal.problems.push(...unknownSelections(decision));
    } else await reconcile(client, options, journal);
  } catch (error) {
    if (signal?.aborted) {
      journal.deferred = "OutOfTime";
      await writeEvents(base.with({ signal: AbortSignal.timeout(LAST_EVENTS_MS) }), journal.takeEvents());
    } else if (error instanceof ClusterUnreachable) {
      journal.problems.push({ subject: CLUSTER_REF, reason: "ClusterUnreachable", message: error.message });
    } else throw error;
  }
  return journal.result(options);
}

async function reconcile(client: Client, options: PassOptions, journal: Journal): Promise<void> {
  const observer = new Observer((signal) => new ClusterReader(client.with({ signal })), options);
  const rounds = new Rounds(client, observer, journal, options);
  let request: PassRequest = options;
  // Most passes have nothing to write, and so never take the Lease.
  if (!(await rounds.begin(request, options))) return;

  await underLease(client, options, journal, async (lease, turn) => {
    if (turn === "requeued") {
      // Only an automatic pass asks for a requeue, so from here on this is one too.
      request = { announces: options.announces };
      journal.tracker.startOver();
    }
    await rounds.converge(request, lease, turn === "prompt");
    journal.warnings.push(...(await writeEvents(client.with({ signal: onceAnswered(lease) }), journal.takeEvents())));
  });
}
