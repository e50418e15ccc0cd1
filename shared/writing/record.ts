import { MEMORY_KEY } from "../api/memory.ts";
import { ownConfigMap, RECORD_NAME, REPORT_NAME, SERVICE_REPORTS } from "../api/names.ts";
import {
  GARBLED_KEY,
  garbledText,
  packed,
  RECORD_KEY,
  SPARE_KEY,
  type ReadRecord,
  type RecordParts,
} from "../api/record.ts";
import { conditionalOn } from "../kubernetes/client/apply.ts";
import { Client } from "../kubernetes/client/client.ts";
import { CONFIG_MAPS } from "../kubernetes/objects/resources.ts";
import { withReports, readReport, type StoredRecord, type StoredReport } from "../api/stored.ts";
import { MAX_REPORT_BYTES, type ReportMemory, type ReportStatus } from "../api/service-report.ts";
import { bytesOf } from "../api/storage.ts";
import { bareObject, type KubeObject } from "../kubernetes/objects/object.ts";
import { asObject, own } from "../util/json.ts";

/** It must stay the manager that stored the compressed key, since an apply can drop only what its manager owns. */
export const RECORD_MANAGER = "housekeeper-policies";

export async function writeRecord(client: Client, stored: StoredRecord, parts: RecordParts): Promise<ReadRecord> {
  const { record, memory, spare } = parts;
  const data = {
    [RECORD_KEY]: JSON.stringify(record),
    [MEMORY_KEY]: JSON.stringify(memory),
    [GARBLED_KEY]: garbledText(stored),
  };
  const binaryData = spare && { [SPARE_KEY]: packed(spare).toString("base64") };
  const manifest = conditionalOn(stored.configMap, { ...ownConfigMap(RECORD_NAME, data), binaryData });
  const applied = await client.apply(CONFIG_MAPS, manifest, { manager: RECORD_MANAGER });
  // After a restore another manager owns the keys, and an apply leaves those in place.
  const stale = Object.keys(asObject(applied.binaryData)).filter((key) => !own(binaryData, key));
  const removal = { binaryData: Object.fromEntries(stale.map((key) => [key, null])) };
  return {
    ...parts,
    configMap: stale[0] ? await client.patch(CONFIG_MAPS, applied, removal, { manager: RECORD_MANAGER }) : applied,
  };
}

/** Changes the version of a report that was read. One that is left with nothing to say is deleted. */
export async function writeReport(
  client: Client,
  namespace: string,
  live: KubeObject | undefined,
  change: { memory: ReportMemory | undefined } | { status: ReportStatus | undefined },
): Promise<StoredReport | undefined> {
  const report: KubeObject = { ...bareObject(SERVICE_REPORTS, REPORT_NAME, namespace), ...live, ...change };
  // This ends the server's tracking of who wrote which field. Nobody needs it here, and it is a third of what a list costs.
  if (live) report.metadata = { ...live.metadata, managedFields: [{}] };
  // The memory matters more. A status that fits beside it is written next.
  if ("memory" in change && bytesOf(report) > MAX_REPORT_BYTES) report.status = undefined;
  if (report.memory ?? report.status)
    return readReport(await (live ? client.replace(SERVICE_REPORTS, report) : client.create(SERVICE_REPORTS, report)));
  // Someone's finalizer may keep it, and it must not go on saying what it said.
  if (live?.metadata.finalizers?.length) return readReport(await client.replace(SERVICE_REPORTS, report));
  if (live) await client.delete(SERVICE_REPORTS, live);
  return undefined;
}

/** What is stored once these reports, and perhaps the record, have been written. */
export function afterWrites(
  stored: StoredRecord,
  written: Iterable<readonly [string, StoredReport | undefined]>,
  record: ReadRecord = { ...stored, spare: undefined, ...stored.inRecord },
): StoredRecord {
  const reports = new Map(stored.reports);
  for (const [namespace, report] of written) {
    if (report) reports.set(namespace, report);
    else reports.delete(namespace);
  }
  return withReports(record, { ...stored, reports });
}
