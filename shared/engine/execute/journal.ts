import type { Change, Problem, Warning } from "../../api/report.ts";
import { hasStatus } from "../../kubernetes/client/errors.ts";
import { refKey, type ObjectRef } from "../../kubernetes/objects/object.ts";
import { digest } from "../../util/json.ts";
import { explain } from "../observe/explain.ts";
import type { Inventory } from "../observe/snapshot.ts";
import type { FeatureEvent } from "../report/events.ts";

export const MAX_ATTEMPTS = 5;

/** What a write was judged on no longer holds. Like a conflict, it calls for another look. */
export class StaleJudgement extends Error {}

/** A write, as far as the journal knows it. */
export interface Task {
  action: string;
  object: ObjectRef;
  feature?: string;
}

/** What one pass has tried and done, so that a failure is tried once and a conflict a bounded number of times. */
export class Journal {
  readonly done: Change[] = [];
  readonly events: FeatureEvent[] = [];
  readonly warnings: Warning[] = [];
  /** By UID: the digest of the copy that this pass has saved. */
  readonly saved = new Map<string, string>();
  /** By key: deletes that left, and were not answered with a yes. */
  readonly unconfirmed = new Map<string, Change>();
  readonly #attempts = new Map<string, number>();
  readonly #lastWritten = new Map<string, string>();
  readonly #failures = new Map<string, Problem>();
  readonly #settled = new Set<string>();

  get problems(): Problem[] {
    return [...this.#failures.entries()].toSorted(([a], [b]) => a.localeCompare(b)).map(([, problem]) => problem);
  }

  failureOf(task: Task): Problem | undefined {
    return this.#failures.get(keyOf(task));
  }

  isSettled(task: Task): boolean {
    return this.#settled.has(keyOf(task));
  }

  isOpen(task: Task): boolean {
    return !this.failureOf(task) && !this.isSettled(task);
  }

  /** The write changed nothing, so there is no point in making it again. */
  settle(task: Task): void {
    this.#settled.add(keyOf(task));
  }

  fail(task: Task, cause: string): void {
    const { action, object: subject, feature } = task;
    const message = `${action} failed: ${cause}`;
    this.#failures.set(keyOf(task), { subject, reason: "WriteFailed", message, ...(feature && { feature }) });
  }

  /** A failure is forgotten once the write is no longer wanted, as when its answer was lost but it landed. */
  keepFailuresOf(wanted: readonly Task[]): void {
    const keys = new Set(wanted.map(keyOf));
    for (const key of this.#failures.keys()) if (!keys.has(key)) this.#failures.delete(key);
  }

  /** A delete whose answer was lost counts as done once the object is seen to be gone. */
  confirmDeletes({ scopes, objects }: Inventory): void {
    for (const [key, change] of this.unconfirmed) {
      const scope = scopes.get(key.slice(0, key.lastIndexOf("/")));
      if (objects.has(key) || scope?.state !== "listed") continue;
      this.unconfirmed.delete(key);
      this.done.push({ ...change, outcome: "done" });
    }
  }

  /** A write of something new is progress. Only the same write, made again and again, is a fight. */
  noteWritten(task: Task, content: unknown): void {
    const written = digest(content);
    if (this.#lastWritten.get(keyOf(task)) !== written) this.#attempts.delete(keyOf(task));
    this.#lastWritten.set(keyOf(task), written);
  }

  /** Something has changed in the cluster, so all is worth trying again. */
  startOver(): void {
    this.#attempts.clear();
    this.#failures.clear();
    this.#settled.clear();
  }

  /** Runs a write. Undefined if it failed, or must be judged again. It throws only if the pass must stop. */
  async attempt<T>(task: Task, signal: AbortSignal, write: () => Promise<T>): Promise<{ result: T } | undefined> {
    const attempts = (this.#attempts.get(keyOf(task)) ?? 0) + 1;
    this.#attempts.set(keyOf(task), attempts);
    if (attempts > MAX_ATTEMPTS) {
      this.fail(task, `something else changed it each of the ${MAX_ATTEMPTS} times that this was tried`);
      return undefined;
    }
    try {
      return { result: await write() };
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof StaleJudgement || hasStatus(error, 409))) this.fail(task, explain(error));
      return undefined;
    }
  }
}

function keyOf({ action, object }: Task): string {
  return `${refKey(object)} ${action}`;
}
