import { LEASE_NAME, ownRef } from "../../api/names.ts";
import type { Client } from "../../kubernetes/client/client.ts";
import { acquireLease, LeaseLostError, type Lease, type LeaseOptions } from "../../writing/lease.ts";
import { explain } from "../../reading/explain.ts";
import type { Journal } from "./journal.ts";

const MAX_LEASES = 3;
/** If the Lease is taken this quickly, an observation before it is as fresh as one after it would be. */
const PROMPT_LEASE_MS = 1_000;

/** Why the work is done: the Lease was taken at once, or after a wait, or another pass has asked its holder for more. */
export type Turn = "prompt" | "late" | "requeued";

/** Does `work` while holding the Lease: again if the Lease is lost, and once more for each request to requeue. */
export async function underLease(
  client: Client,
  options: LeaseOptions,
  journal: Journal,
  work: (lease: Lease, turn: Turn) => Promise<void>,
): Promise<void> {
  const fail = (message: string): void => {
    const subject = ownRef("Lease", LEASE_NAME, "coordination.k8s.io");
    journal.problems.push({ subject, reason: "LeaseUnavailable", message });
  };
  const hold = async (lease: Lease, first: Turn): Promise<void> => {
    for (let turn = first; ; turn = "requeued") {
      await work(lease, turn);
      if (journal.deferred) return;
      const requeued = await lease.releaseUnlessRequeued().catch((error: unknown) => {
        lease.signal.throwIfAborted();
        fail(`it could not be released: ${explain(error)}`);
        return false;
      });
      if (!requeued) return;
    }
  };

  const started = performance.now();
  for (let taken = 0; taken < MAX_LEASES; taken++) {
    let lease: Lease | undefined;
    let isPrompt = taken === 0;
    const onWait = (holder: string): void => {
      isPrompt = false;
      options.onWait?.(holder);
    };
    try {
      lease = await acquireLease(client, { ...options, onWait });
    } catch (error) {
      options.signal?.throwIfAborted();
      return fail(`it could not be taken: ${explain(error)}`);
    }
    if (!lease) {
      journal.deferred = "LeaseHeld";
      return undefined;
    }
    try {
      return await hold(lease, isPrompt && performance.now() - started < PROMPT_LEASE_MS ? "prompt" : "late");
    } catch (error) {
      if (options.signal?.aborted || !(lease.signal.reason instanceof LeaseLostError)) throw error;
    } finally {
      await lease.abandon();
    }
  }
  return fail(`it was lost ${MAX_LEASES} times`);
}
