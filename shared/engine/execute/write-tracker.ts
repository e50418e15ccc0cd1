import type { Change, Problem } from "../../api/report.ts";
import { hasStatus } from "../../kubernetes/client/errors.ts";
import { digest } from "../../util/json.ts";
import { explain } from "../observe/explain.ts";
import type { Inventory } from "../observe/snapshot.ts";
import { taskKey, type Task } from "./results.ts";

const MAX_ATTEMPTS = 5;

/** The snapshot that a write was planned from is too old. Like a conflict, this calls for a new observation. */
export class StaleSnapshotError extends Error {}

/** Keeps count of one pass's writes, so that a failure is tried once and a conflict a bounded number of times. */
export class WriteTracker {
  readonly failures = new Map<string, Problem>();
  readonly unchanged = new Set<string>();
  /** By UID: the digest of the copy of an adopted object that this pass has saved. */
  readonly savedCopies = new Map<string, string>();
  /** By key: DELETE requests that were sent but not confirmed. They may still take effect. */
  readonly unconfirmedDeletes = new Map<string, Change>();
  readonly #attempts = new Map<string, number>();
  readonly #lastWritten = new Map<string, string>();

  hasFailed(task: Task): boolean {
    return this.failures.has(taskKey(task));
  }

  noteUnchanged(task: Task): void {
    this.unchanged.add(taskKey(task));
  }

  fail(task: Task, cause: string): void {
    const { action, object: subject, feature } = task;
    const message = `${action} failed: ${cause}`;
    this.failures.set(taskKey(task), { subject, reason: "WriteFailed", message, ...(feature && { feature }) });
  }

  /** A failure is forgotten once its write is no longer wanted, as when it took effect and only the answer was lost. */
  keepFailuresOf(wanted: readonly Task[]): void {
    const keys = new Set(wanted.map(taskKey));
    for (const key of this.failures.keys()) if (!keys.has(key)) this.failures.delete(key);
  }

  /** Returns, and stops tracking, the unconfirmed deletes whose objects the inventory shows to be gone. */
  confirmDeletes({ scopes, objects }: Inventory): Change[] {
    const gone = [...this.unconfirmedDeletes].filter(
      ([key]) => !objects.has(key) && scopes.get(key.slice(0, key.lastIndexOf("/")))?.state === "listed",
    );
    for (const [key] of gone) this.unconfirmedDeletes.delete(key);
    return gone.map(([, change]) => ({ ...change, outcome: "done" }));
  }

  /** Writing new content is progress, and resets the count. Only repeating the same write counts towards the limit. */
  noteWritten(task: Task, content: unknown): void {
    const written = digest(content);
    if (this.#lastWritten.get(taskKey(task)) !== written) this.#attempts.delete(taskKey(task));
    this.#lastWritten.set(taskKey(task), written);
  }

  /** Something has changed in the cluster, so every write is worth trying again. */
  startOver(): void {
    this.#attempts.clear();
    this.failures.clear();
    this.unchanged.clear();
  }

  /** Runs a write. Undefined if it failed, must be planned again, or was stopped by `signal`. It never throws. */
  async attempt<T>(task: Task, signal: AbortSignal, write: () => Promise<T>): Promise<{ result: T } | undefined> {
    if (signal.aborted) return undefined;
    const attempts = (this.#attempts.get(taskKey(task)) ?? 0) + 1;
    this.#attempts.set(taskKey(task), attempts);
    if (attempts > MAX_ATTEMPTS) {
      this.fail(task, `something else changed it each of the ${MAX_ATTEMPTS} times that this was tried`);
      return undefined;
    }
    try {
      return { result: await write() };
    } catch (error) {
      const isRetried = signal.aborted || error instanceof StaleSnapshotError || hasStatus(error, 409);
      if (!isRetried) this.fail(task, explain(error));
      return undefined;
    }
  }
}
