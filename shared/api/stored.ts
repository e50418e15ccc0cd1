import * as v from "./validation.ts";
import { EMPTY_MEMORY, type InstanceMemory } from "./memory.ts";
import { whyTooNew, type ReadRecord, type RecordParts } from "./record.ts";
import { asReportMemory, REPORT_MEMORY_VERSION, reportMemorySchema, type ReportMemory } from "./service-report.ts";
import { afterStaleSync, sleeperOfKey, workloadKey, type Sleep } from "./sleep.ts";
import { namespaceOfUnit, parseUnitKey } from "./unit-id.ts";
import { refKey, refOfKey, versionOf, withoutManagedFields, type KubeObject } from "../kubernetes/objects/object.ts";
import { uniqueBy } from "../util/collections.ts";
import { own } from "../util/json.ts";
import type { Message } from "../util/message.ts";

/** What passes store is in the record, and in a ServiceReport for each namespace. This reads it as one. */

export interface StoredReport {
  object: KubeObject;
  /** Only what is about its own namespace. */
  memory?: ReportMemory;
  /** Garbled memory is replaced. That of a newer release is never overwritten. */
  fault?: { kind: "garbled" | "unusable"; message: string };
}

export interface StoredReports {
  /** By namespace. */
  reports: ReadonlyMap<string, StoredReport>;
  /** Why they could not be listed. */
  reportsUnread?: Message;
}

/** `record` and `memory` are the whole. `inRecord` is what the ConfigMap has of it. */
export interface StoredRecord extends Omit<ReadRecord, "spare">, StoredReports {
  inRecord: RecordParts;
}

export const NO_REPORTS: StoredReports = { reports: new Map() };

export function readReport(object: KubeObject): StoredReport {
  const kept = withoutManagedFields(object);
  if (object.memory === undefined) return { object: kept };
  const message = whyTooNew(object.memory, REPORT_MEMORY_VERSION);
  if (message) return { object: kept, fault: { kind: "unusable", message } };
  const result = v.validate(reportMemorySchema, object.memory);
  if ("issues" in result) return { object: kept, fault: { kind: "garbled", message: v.describeIssues(result.issues) } };
  return { object: kept, memory: trusted(result.value, object.metadata.namespace ?? "") };
}

/** Whoever has every right in a namespace can write its report. So what it says of any other is left out. */
function trusted({ version, marks, instances, sleeping }: ReportMemory, namespace: string): ReportMemory {
  const isHere = (key: string): boolean => refOfKey(key).namespace === namespace;
  const mayOwn = (unit: string): boolean => (namespaceOfUnit(parseUnitKey(unit)) ?? namespace) === namespace;
  const isLocal = (unit: string, { askers, workloads, ...rest }: InstanceMemory): boolean =>
    mayOwn(unit) &&
    (workloads ?? []).every(isHere) &&
    (askers ?? []).every(({ source }) => source.namespace === namespace) &&
    (namespaceOfUnit(parseUnitKey(unit)) !== undefined ||
      (!askers && Object.keys(rest).every((field) => field === "callers")));
  return {
    version,
    marks: marks?.filter(([key, { instance }]) => isHere(key) && sleeperOfKey(key) !== undefined && mayOwn(instance)),
    instances: instances?.filter(([unit, memory]) => isLocal(unit, memory)),
    sleeping: sleeping?.filter(([key, one]) => isHere(key) && workloadKey(one.workload) === key && mayOwn(one.feature)),
  };
}

/** Undefined if no entry is left. */
export function picked<T>(
  entries: Record<string, T> = {},
  isWanted: (key: string, value: T) => boolean,
): Record<string, T> | undefined {
  const kept = Object.entries(entries).filter(([key, value]) => isWanted(key, value));
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

export function withReports(
  { spare, ...read }: ReadRecord,
  { reports, reportsUnread }: StoredReports = NO_REPORTS,
): StoredRecord {
  const { record, memory } = read;
  const [marks, sleeping] = [new Map(Object.entries(record.marks)), new Map(Object.entries(memory?.sleeping ?? {}))];
  const instances = new Map(Object.entries(memory?.instances ?? {}));
  const unmoved = Object.entries(spare?.unmoved ?? {}).flatMap(([namespace, part]) =>
    reports.get(namespace)?.memory ? [] : [[namespace, asReportMemory(part)] as const],
  );
  const moved = [...reports].map(([namespace, report]) => [namespace, report.memory] as const);
  for (const [namespace, part] of [...moved, ...unmoved]) {
    for (const [key, mark] of part?.marks ?? []) marks.set(key, mark);
    for (const [key, sleep] of part?.sleeping ?? []) sleeping.set(key, sleep);
    for (const [key, local] of part?.instances ?? []) {
      const rest = instances.get(key);
      if (!rest || (homeOf(key, rest) ?? namespace) === namespace)
        instances.set(key, rest ? united(local, rest) : local);
    }
  }
  for (const [key, count] of Object.entries(spare?.counts ?? {})) {
    const workload = sleeping.has(key) ? undefined : sleeperOfKey(key);
    if (workload) sleeping.set(key, { ...count, workload, uid: "", returns: 0 });
  }
  const whole = (memory !== undefined || instances.size + sleeping.size > 0) && {
    ...EMPTY_MEMORY,
    settings: memory?.settings,
    instances: Object.fromEntries(instances),
    sleeping: sleeping.size > 0 ? Object.fromEntries(sleeping) : undefined,
  };
  return {
    ...read,
    record: { ...record, marks: Object.fromEntries(marks) },
    memory: whole || undefined,
    inRecord: { record, memory, spare },
    reports,
    reportsUnread,
  };
}

/** A pass that was stopped during the move may have left an asker in both places. */
function united(local: InstanceMemory, rest: InstanceMemory): InstanceMemory {
  const askers = uniqueBy([...(local.askers ?? []), ...(rest.askers ?? [])], ({ source }) => refKey(source));
  return { ...rest, ...local, workloads: rest.workloads ?? local.workloads, askers: askers[0] && askers };
}

/** The namespace whose report holds a unit's memory. Undefined for a unit that scales nothing. */
export function homeOf(unit: string, { workloads: [first] = [] }: InstanceMemory): string | undefined {
  return first ? refOfKey(first).namespace : namespaceOfUnit(parseUnitKey(unit));
}

export function storedSleep(
  { stored, workloads }: { stored: Pick<StoredRecord, "memory">; workloads?: ReadonlyMap<string, KubeObject | null> },
  key: string,
): Sleep | undefined {
  const [sleep, live] = [own(stored.memory?.sleeping, key), workloads?.get(key)];
  return sleep && live ? afterStaleSync(sleep, live) : sleep;
}

/** Why nothing can be stored about this namespace's workloads. */
export function whyUnstorable({ reports, reportsUnread }: StoredReports, namespace: string): Message | undefined {
  const { fault } = reports.get(namespace) ?? {};
  return (
    reportsUnread ?? (fault?.kind === "unusable" ? `the ServiceReport of ${namespace}: ${fault.message}` : undefined)
  );
}

/** Equal only if nothing has been stored in between. Undefined if that cannot be told. */
export function storedVersionOf({ configMap, reports, reportsUnread }: StoredRecord): string | undefined {
  if (!configMap || reportsUnread) return undefined;
  return [configMap, ...[...reports.values()].map(({ object }) => object)].map(versionOf).join();
}
