import { CRDS } from "../../kubernetes/objects/resources.ts";
import { Client } from "../../kubernetes/client/client.ts";
import { type FollowListener, type ObjectChange, follow } from "./follow.ts";
import { type Target, targetKey } from "./targets.ts";
import { describeObject, kindRef } from "../../kubernetes/objects/object.ts";
import { describeSubject } from "../../api/describe.ts";

export interface WatchesListener {
  /** `cause` is for the log. */
  onChange(target: Target, cause: string, change?: ObjectChange): void;
  /** A watch has had its first answer. */
  onStarted(): void;
  onTrouble(message: string): void;
}

interface Running {
  target: Target;
  stop: AbortController;
  ended: Promise<void>;
}

/** The set of open watches, which follows the set of targets. */
export class Watches {
  readonly #client: Client;
  readonly #listener: WatchesListener;
  readonly #running = new Map<string, Running>();
  readonly #starting = new Set<string>();
  readonly #waitingForCrd = new Map<string, () => void>();

  constructor(client: Client, listener: WatchesListener) {
    this.#client = client;
    this.#listener = listener;
  }

  get targets(): Target[] {
    return [...this.#running.values()].map(({ target }) => target);
  }

  /** Whether some watch has not had its first answer yet. */
  get isStarting(): boolean {
    return this.#starting.size > 0;
  }

  async setTargets(targets: readonly Target[]): Promise<void> {
    const wanted = new Map(targets.map((target) => [targetKey(target), target]));
    for (const [key, target] of wanted) if (!this.#running.has(key)) this.#start(key, target);
    const dropped = [...this.#running].filter(([key]) => !wanted.has(key));
    for (const [key, { stop }] of dropped) {
      stop.abort();
      this.#waitingForCrd.get(key)?.();
      for (const keyed of [this.#running, this.#starting, this.#waitingForCrd]) keyed.delete(key);
    }
    await Promise.all(dropped.map(([, { ended }]) => ended));
  }

  #start(key: string, target: Target): void {
    const { type, namespace, name = "" } = target.query;
    const subject = describeSubject({ ...kindRef(type, namespace), name });
    const stop = new AbortController();
    let lastFailure: string | undefined;
    let wasListed = false;
    const answered = (): void => {
      if (this.#starting.delete(key)) this.#listener.onStarted();
    };
    const changed = (cause: string, change?: ObjectChange): void => {
      if (type === CRDS) for (const resume of this.#waitingForCrd.values()) resume();
      this.#listener.onChange(target, cause, change);
    };
    const listener: FollowListener = {
      onListed() {
        [lastFailure, wasListed] = [undefined, true];
        changed(`the watch on ${subject} began`);
        answered();
      },
      onChange: (change) => changed(`${describeObject(change.object)} was ${change.type.toLowerCase()}`, change),
      onIdle: (failure) => {
        if (failure !== undefined && lastFailure === undefined)
          this.#listener.onTrouble(`cannot watch ${subject}: ${failure}`);
        if (failure === undefined && wasListed) changed(`${subject} is no longer served`);
        lastFailure = failure;
        wasListed &&= failure !== undefined;
        answered();
      },
      nextCrdChange: () => new Promise<void>((resume) => this.#waitingForCrd.set(key, resume)),
    };
    this.#starting.add(key);
    this.#running.set(key, { target, stop, ended: follow(this.#client, target, listener, stop.signal) });
  }
}
