import { INSTALL_AGAIN, REPORT_NAME, SERVICE_REPORTS } from "../api/names.ts";
import { readRecord, type ReadRecord } from "../api/record.ts";
import type { Problem } from "../api/report.ts";
import { NO_REPORTS, readReport, type StoredReport, type StoredReports } from "../api/stored.ts";
import { kindRef, refOf, versionOf, type KubeObject } from "../kubernetes/objects/object.ts";
import { CONFIG_MAPS } from "../kubernetes/objects/resources.ts";
import { failureOf, type Listing, type Reader } from "./reader.ts";
import { SourceCache, type Evaluated } from "./source-cache.ts";
import { advice } from "../util/message.ts";

const NOT_SERVED = advice`the CRD of ServiceReports is not in the cluster; ${INSTALL_AGAIN}`;

export type ObservedReports = StoredReports & { isAbsent?: boolean };

/** With a `cache`, only the reports that have changed are read whole, and none if it has a list since `trustedSince`. */
export async function observeReports(
  reader: Reader,
  cache = new SourceCache(Infinity),
  trustedSince?: number,
): Promise<ObservedReports> {
  const evaluate = (object: KubeObject): Evaluated & { report?: StoredReport } => ({
    version: versionOf(object),
    // A metadata list saves the server little on these. What it saves is the checking.
    characters: 1000,
    report: object.metadata.name === REPORT_NAME ? readReport(object) : undefined,
  });
  const listing = await cache.list(
    reader,
    { type: SERVICE_REPORTS },
    { purpose: "reports", fingerprint: "", evaluate, trustedSince },
  );
  if (listing.state === "failed")
    return { ...NO_REPORTS, reportsUnread: `the ServiceReports could not be read: ${listing.message}` };
  if (listing.state !== "complete") return { ...NO_REPORTS, reportsUnread: NOT_SERVED, isAbsent: true };
  const reports = listing.items.flatMap(({ report }) =>
    report ? [[report.object.metadata.namespace ?? "", report] as const] : [],
  );
  return { reports: new Map(reports) };
}

export function reportProblems({ reports, reportsUnread, isAbsent }: ObservedReports): Problem[] {
  const reason = isAbsent ? "NotInstalled" : "ReadFailed";
  if (reportsUnread)
    return [
      {
        subject: kindRef(SERVICE_REPORTS),
        reason,
        message: advice`no team is told anything and nothing new sleeps, since ${reportsUnread}`,
      },
    ];
  return [...reports.values()].flatMap(({ object, fault }) =>
    fault
      ? {
          subject: refOf(object),
          reason: "InvalidReport" as const,
          message: `its memory cannot be read: ${fault.message}`,
        }
      : [],
  );
}

/** The last one that was read. Most passes find it unchanged, and checking it takes a while. */
let last: { version: string; read: ReadRecord } | undefined;

export function recordFrom(listing: Listing<KubeObject>): ReadRecord {
  const [failure, configMap] = [failureOf(listing, CONFIG_MAPS), listing.items[0]];
  if (failure)
    return { ...readRecord(undefined), fault: { kind: "unusable", message: `it could not be read: ${failure}` } };
  if (!configMap?.metadata.resourceVersion) return readRecord(configMap);
  if (last?.version !== versionOf(configMap)) last = { version: versionOf(configMap), read: readRecord(configMap) };
  return last.read;
}
