import { setTimeout as sleep } from "node:timers/promises";
import type { Reader } from "../../reading/reader.ts";
import type { SourceCache } from "../../reading/source-cache.ts";
import { observeReports, type ObservedReports } from "../../reading/stored.ts";
import type { ObserveOptions } from "../observe/observe.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";

/** A server that lists from its own memory has answered by then, so nothing is assumed of it. */
const PATIENCE_MS = 50;

/**
 * A server that lists many ServiceReports from etcd takes longer over those than over all the rest. In a quiet cluster
 * the observation goes on meanwhile with the reports that it knows. It counts only if the list then shows the same.
 */
export async function observeAheadOfReports(
  reader: Reader,
  cache: SourceCache,
  read: (more?: ObserveOptions) => Promise<Snapshot>,
): Promise<Snapshot> {
  if (!cache.hasSettledReports) return read();
  const [known, listed] = [observeReports(reader, cache, 0), observeReports(reader, cache)];
  const reports = Promise.race([listed, sleep(PATIENCE_MS, known)]);
  const snapshot = await read({ reports });
  return areSame(await reports, await listed) ? { ...snapshot, now: reader.now() } : read();
}

/** The cache gives the very same object for a report that has not changed. */
function areSame(a: ObservedReports, b: ObservedReports): boolean {
  return (
    a.reportsUnread === b.reportsUnread &&
    a.reports.size === b.reports.size &&
    [...a.reports].every(([namespace, report]) => b.reports.get(namespace) === report)
  );
}
