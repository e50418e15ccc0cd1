import type { Change, Problem } from "../../api/report.ts";
import { failureGroup, taskKey, type Task } from "./results.ts";
import { groupBy } from "../../util/collections.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { isConflict, isInTerminatingNamespace, isRefusedByRbac } from "../../kubernetes/client/errors.ts";
import { explain } from "../../reading/explain.ts";
import { countOf } from "../../api/sleep.ts";
import type { KubeObject } from "../../kubernetes/objects/object.ts";

const MAX_ATTEMPTS = 5;
/** How often one pass follows an input that keeps changing. */
const MAX_REWRITES = 4;
/** How long a group of writes may spend failing before the rest of it is left for the next pass. */
export const MAX_FAILING_MS = 5_000;
/** Fewer failures than this say nothing about the other writes of their group. */
const MIN_FAILURES = 3;

/** The snapshot that a write was planned from is too old. Like a conflict, this calls for a new observation. */
export class StaleSnapshotError extends Error {}

/** Keeps count of one pass's writes, so that a failure is tried once and a conflict a bounded number of times. */
export class WriteTracker {
  readonly failures = new Map<string, Problem>();
  readonly unchanged = new Set<string>();
  readonly deferredWrites = new Set<string>();
  readonly stalled = new Set<string>();
  /** By UID: the digest of the copy of an adopted object that this pass has saved. */
  readonly savedCopies = new Map<string, string>();
  /** By key: DELETE requests that were sent but not confirmed. They may still take effect. */
  readonly unconfirmedDeletes = new Map<string, Change>();
  readonly #attempts = new Map<string, number>();
  readonly #contents = new Map<string, string>();
  readonly #rewrites = new Map<string, number>();
  readonly #timeFailing = new Map<string, { group: string; ms: number }>();

  hasFailed(task: Task): boolean {
    return this.failures.has(taskKey(task));
  }

  noteUnchanged(task: Task): void {
    this.unchanged.add(taskKey(task));
  }

  fail(task: Task, cause: string, reason = task.failsAs ?? "WriteFailed"): void {
    const { action, object: subject, feature } = task;
    const message = `${action} failed: ${cause}`;
    this.failures.set(taskKey(task), { subject, reason, message, ...(feature && { feature }) });
  }

  /** A failure is forgotten once its write is no longer wanted, as when it took effect and only the answer was lost. */
  keepFailuresOf(wanted: readonly Task[]): void {
    const keys = new Set(wanted.map(taskKey));
    for (const key of this.failures.keys()) if (!keys.has(key)) this.failures.delete(key);
    this.#findStalls();
  }

  #findStalls(): void {
    const standing = [...this.#timeFailing].flatMap(([key, time]) => (this.failures.has(key) ? time : []));
    this.stalled.clear();
    for (const [group, times] of groupBy(standing, (time) => time.group)) {
      if (times.length >= MIN_FAILURES && times.reduce((total, { ms }) => total + ms, 0) >= MAX_FAILING_MS)
        this.stalled.add(group);
    }
  }

  /** Returns, and stops tracking, the unconfirmed deletes and sleeps that the snapshot shows to have taken effect. */
  confirmDeletes({ inventory: { scopes, objects }, workloads }: Snapshot): Change[] {
    const isAtZero = (live: KubeObject | null | undefined): boolean => !!live && countOf(live) === 0;
    const gone = [...this.unconfirmedDeletes].filter(([key, { action }]) =>
      action === "sleep"
        ? isAtZero(workloads.get(key))
        : !objects.has(key) && scopes.get(key.slice(0, key.lastIndexOf("/")))?.state === "listed",
    );
    for (const [key] of gone) this.unconfirmedDeletes.delete(key);
    return gone.map(([, change]) => ({ ...change, outcome: "done" }));
  }

  /** New content resets the count, since only repeating the same write is a fight. Returns whether it is new. */
  noteContent(task: Task, contentDigest: string): boolean {
    const isNew = this.#contents.get(taskKey(task)) !== contentDigest;
    if (isNew) this.#attempts.delete(taskKey(task));
    this.#contents.set(taskKey(task), contentDigest);
    return isNew;
  }

  noteRewrite(task: Task): void {
    const rewrites = (this.#rewrites.get(taskKey(task)) ?? 0) + 1;
    this.#rewrites.set(taskKey(task), rewrites);
    if (rewrites >= MAX_REWRITES) this.deferredWrites.add(taskKey(task));
  }

  /** Something has changed in the cluster, so every write is worth trying again. */
  startOver(): void {
    this.#attempts.clear();
    this.failures.clear();
    this.unchanged.clear();
    this.deferredWrites.clear();
    this.#rewrites.clear();
    this.#findStalls();
  }

  /** Runs a write. Undefined if it failed, must be planned again, or was stopped by `signal`. It never throws. */
  async attempt<T>(task: Task, signal: AbortSignal, write: () => Promise<T>): Promise<{ result: T } | undefined> {
    if (signal.aborted || this.stalled.has(failureGroup(task))) return undefined;
    const attempts = (this.#attempts.get(taskKey(task)) ?? 0) + 1;
    this.#attempts.set(taskKey(task), attempts);
    if (attempts > MAX_ATTEMPTS) {
      this.fail(task, `something else changed it each of the ${MAX_ATTEMPTS} times that this was tried`);
      return undefined;
    }
    const started = performance.now();
    try {
      return { result: await write() };
    } catch (error) {
      const isRetried = signal.aborted || error instanceof StaleSnapshotError || isConflict(error);
      if (isRetried) return undefined;
      // A namespace that is on its way out takes no new objects, and needs none.
      if (task.failsAs && isInTerminatingNamespace(error)) this.noteUnchanged(task);
      else this.fail(task, explain(error), isRefusedByRbac(error) ? "WriteFailed" : task.failsAs);
      if (task.feature)
        this.#timeFailing.set(taskKey(task), { group: failureGroup(task), ms: performance.now() - started });
      this.#findStalls();
      return undefined;
    }
  }
}
