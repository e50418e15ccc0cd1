import type { RecordContent } from "../../shared/api/record.ts";
import { planStorage } from "../../shared/api/storage.ts";
import type { StoredRecord } from "../../shared/api/stored.ts";
import { Client } from "../../shared/kubernetes/client/client.ts";
import { mapInParallel } from "../../shared/util/collections.ts";
import { afterWrites, writeRecord, writeReport } from "../../shared/writing/record.ts";

/** Stores what a command has changed. The reports come first, so that a stop in between loses nothing. */
export async function writeStored(client: Client, stored: StoredRecord, content: RecordContent): Promise<StoredRecord> {
  const { reports, record } = planStorage(content, stored);
  const written = await mapInParallel(reports, async ([namespace, memory]) => {
    const live = stored.reports.get(namespace)?.object;
    return [namespace, await writeReport(client, namespace, live, { memory })] as const;
  });
  return afterWrites(stored, written, record && (await writeRecord(client, stored, record)));
}
