import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "../../kubernetes/client/client.ts";
import { ClusterReader, listOptionsOf } from "../../reading/cluster-reader.ts";
import type { Target } from "./targets.ts";
import { type WatchEvent, watchMetadata } from "../../kubernetes/client/watch.ts";
import { explain } from "../../reading/explain.ts";
import { failureOf } from "../../reading/reader.ts";
import { hasStatus } from "../../kubernetes/client/errors.ts";
import { isOurWrite, fingerprintOf } from "./fingerprint.ts";
import { keyOf } from "../../kubernetes/objects/object.ts";

export interface ObjectChange extends WatchEvent {
  isOurWrite: boolean;
  /** Set if it was waiting for a finalizer before this event. */
  wasTerminating: boolean;
  /** Set if only its status has changed: how long ago the rest did. */
  settlingMs?: number;
}

export interface FollowListener {
  /** The watch has begun or begun again, and anything may have changed before it did. */
  onListed(): void;
  onChange(change: ObjectChange): void;
  /** There is nothing to watch for now: the kind is not served, or `failure` says why. */
  onIdle(failure?: string): void;
  /** Resolves when a kind that is absent may have appeared. */
  nextCrdChange(): Promise<unknown>;
}

const FIRST_RETRY_MS = 200;
const MAX_RETRY_MS = 15_000;
/** A server or a proxy that ends each watch at once must not be asked in a tight loop. */
const MIN_WATCH_MS = 1_000;

/** Lists a target and then watches it, and starts over whenever a change may have been lost. It ends only by `signal`. */
export async function follow(
  base: Client,
  target: Target,
  listener: FollowListener,
  signal: AbortSignal,
): Promise<void> {
  const client = base.with({ signal });
  for (let retryMs = FIRST_RETRY_MS; !signal.aborted; retryMs = Math.min(2 * retryMs, MAX_RETRY_MS)) {
    const started = Date.now();
    try {
      // Asked for first, so that a CRD that appears during the list is not missed.
      const crdChange = listener.nextCrdChange();
      await listAndWatch(client, target, listener, signal);
      listener.onIdle();
      await crdChange;
      retryMs = FIRST_RETRY_MS / 2;
    } catch (error) {
      if (signal.aborted) return;
      // An expired version is routine, and the next list mends it.
      if (!hasStatus(error, 410)) listener.onIdle(explain(error));
      if (Date.now() - started > MAX_RETRY_MS) retryMs = FIRST_RETRY_MS;
      await sleep(retryMs, undefined, { signal }).catch(() => {});
    }
  }
}

/** Returns only if the kind is not served. */
async function listAndWatch(
  client: Client,
  { query, followsStatus, tellsOfStatus }: Target,
  listener: FollowListener,
  signal: AbortSignal,
): Promise<void> {
  // Pages are kept small, because `kubectl apply` copies a whole definition into an annotation.
  const toList = { ...query, metadataOnly: true, listOnly: true, large: true };
  const listing = await new ClusterReader(client).list(
    toList,
    (object) => [keyOf(object), fingerprintOf(object, followsStatus)] as const,
  );
  if (listing.state === "absent") return;
  if (listing.state !== "complete") throw new Error(failureOf(listing, query.type));

  const seen = new Map(listing.items);
  const onEvent = ({ type, object }: WatchEvent): void => {
    const [before, now] = [seen.get(keyOf(object)), fingerprintOf(object, followsStatus)];
    const isGone = type === "DELETED";
    const isSame = !isGone && before?.signature === now.signature;
    const changedAt = isSame ? before.changedAt : Date.now();
    if (isGone) seen.delete(keyOf(object));
    else seen.set(keyOf(object), { ...now, changedAt });
    if (isSame && !tellsOfStatus) return;
    listener.onChange({
      type,
      object,
      isOurWrite: !isGone && isOurWrite(object, now, before),
      wasTerminating: before?.isTerminating === true,
      settlingMs: isSame ? Date.now() - (changedAt ?? 0) : undefined,
    });
  };

  // The right to list does not show the right to watch, and a refused watch must not wake a pass on every try.
  let isTold = false;
  const tell = (): void => {
    if (!isTold) listener.onListed();
    isTold = true;
  };
  for (let resourceVersion = listing.resourceVersion ?? ""; ;) {
    const started = Date.now();
    resourceVersion = await watchMetadata(
      client,
      listing.resource,
      { ...listOptionsOf(query), resourceVersion, onOpen: tell },
      onEvent,
    );
    await sleep(Math.max(0, MIN_WATCH_MS - (Date.now() - started)), undefined, { signal });
  }
}
