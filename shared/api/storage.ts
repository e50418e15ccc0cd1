import {
  EMPTY_MEMORY,
  UNREMEMBERED,
  withCallerIds,
  type InstanceMemory,
  type Memory,
  type RememberedNeed,
} from "./memory.ts";
import {
  garbledText,
  packed,
  SPARE_KEY,
  type PassRecord,
  type RecordContent,
  type RecordParts,
  type Spare,
  type WorkloadMemory,
} from "./record.ts";
import { asReportMemory, REPORT_MEMORY_VERSION, type ReportMemory } from "./service-report.ts";
import type { Sleep } from "./sleep.ts";
import { homeOf, picked, whyUnstorable, type StoredRecord } from "./stored.ts";
import { namespaceOfUnit, parseUnitKey } from "./unit-id.ts";
import { refOfKey, type KubeObject } from "../kubernetes/objects/object.ts";
import { getOrInsert, groupBy, sortedBy } from "../util/collections.ts";
import { getIn, own, sameJson, textOf } from "../util/json.ts";

/** Divides what must be stored between the record and the ServiceReports, and keeps each within its size. */

export const MAX_MEMORY_BYTES = 400_000;
/** It leaves the rest of a report to its status. */
const MAX_REPORT_MEMORY_BYTES = 190_000;
const MAX_SPARE_BYTES = 500_000;
/** A ConfigMap holds 1 MiB. The record comes first, since nothing is created or removed without it. */
const MAX_CONFIG_MAP_BYTES = 1_000_000;

/** The writes that it takes to store something. */
export interface StorageWrites {
  /** By namespace: the memory of each report in which that changes. */
  reports: ReadonlyMap<string, ReportMemory | undefined>;
  /** Unset if the ConfigMap says so already. */
  record?: RecordParts;
}

type Entry = [unit: string, memory: InstanceMemory];

export function planStorage(content: RecordContent, stored: StoredRecord): StorageWrites {
  const { parts, marks, entries } = divided(content);
  const reports = new Map<string, ReportMemory | undefined>();
  for (const namespace of new Set([...parts.keys(), ...stored.reports.keys()])) {
    const [part, live] = [parts.get(namespace), stored.reports.get(namespace)?.object.memory];
    if (whyUnstorable(stored, namespace) || sameJson(part, live)) continue;
    const fitting = part && withinReport(part);
    if (!sameJson(fitting, live)) reports.set(namespace, fitting);
  }

  const record = { ...content.record, marks };
  const { spare, bytes } = spareOf(content.memory?.sleeping ?? {}, parts, stored);
  const room = MAX_CONFIG_MAP_BYTES - bytesOf(record) - bytesOf(garbledText(stored) ?? "") - bytes;
  const instances = Object.fromEntries(
    sortedBy(withinBudget(entries, Math.min(MAX_MEMORY_BYTES, room)), ([key]) => key),
  );
  const memory = { ...EMPTY_MEMORY, settings: content.memory?.settings, instances };
  const before = stored.inRecord;
  const stands = sameJson(
    [record, memory, spare],
    [before.record, { ...EMPTY_MEMORY, ...before.memory, version: memory.version }, before.spare],
  );
  return { reports, record: stands && stored.configMap && !stored.fault ? undefined : { record, memory, spare } };
}

export function bytesOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/** Whether a mark is stored in the report of its object's namespace. */
export function isMarkOfWorkload(key: string, unit: string, memory: Memory | undefined): boolean {
  return (
    namespaceOfUnit(parseUnitKey(unit)) !== undefined || own(memory?.instances, unit)?.workloads?.includes(key) === true
  );
}

function divided({ record, memory }: RecordContent): {
  parts: Map<string, ReportMemory>;
  marks: PassRecord["marks"];
  entries: Entry[];
} {
  const parts = new Map<string, ReportMemory>();
  const partFor = (namespace: string): ReportMemory =>
    getOrInsert(parts, namespace, () => ({ version: REPORT_MEMORY_VERSION }));
  const marks: PassRecord["marks"] = {};
  for (const [key, mark] of inOrder(record.marks)) {
    if (!isMarkOfWorkload(key, mark.instance, memory)) marks[key] = mark;
    else (partFor(refOfKey(key).namespace).marks ??= []).push([key, mark]);
  }
  for (const [key, sleep] of inOrder(memory?.sleeping))
    (partFor(sleep.workload.namespace).sleeping ??= []).push([key, sleep]);
  const entries = inOrder(memory?.instances).flatMap(([key, whole]): Entry[] => {
    const home = homeOf(key, whole);
    const [local, rest] = home === undefined ? [undefined, whole] : parted(key, whole, home);
    if (local && home) (partFor(home).instances ??= []).push([key, local]);
    return rest ? [[key, rest]] : [];
  });
  return { parts, marks, entries };
}

function inOrder<T>(map: Record<string, T> = {}): [string, T][] {
  return sortedBy(Object.entries(map), ([key]) => key);
}

/** What goes into the report, and what stays in the record because it names something elsewhere. */
function parted(unit: string, whole: InstanceMemory, home: string): [InstanceMemory?, InstanceMemory?] {
  const callers = whole.callers && withCallerIds(whole.callers);
  if (!namespaceOfUnit(parseUnitKey(unit))) {
    const workloads = whole.workloads?.filter((key) => refOfKey(key).namespace === home);
    return [callers && { callers, workloads }, { ...whole, callers: undefined }];
  }
  const isHere = ({ source }: RememberedNeed): boolean => source.namespace === home;
  const [near, far] = [true, false].map((wanted) => whole.askers?.filter((one) => isHere(one) === wanted));
  const isNeededFromAfar = whole.lastNeededBy?.some((one) => !isHere(one));
  const [local, rest] = [
    { ...whole, callers, askers: near?.[0] && near, lastNeededBy: isNeededFromAfar ? undefined : whole.lastNeededBy },
    { askers: far?.[0] && far, lastNeededBy: isNeededFromAfar ? whole.lastNeededBy : undefined },
  ];
  return [local, (rest.askers ?? rest.lastNeededBy) ? rest : undefined];
}

/** Counts and marks are never left out, and a policy covers no more than leaves room for those. */
function withinReport(part: ReportMemory): ReportMemory {
  const excess = bytesOf(part) - MAX_REPORT_MEMORY_BYTES;
  if (excess <= 0) return part;
  const shrink = ({ workloads, idleSince, announced }: InstanceMemory): InstanceMemory => ({
    workloads,
    idleSince,
    announced,
    callers: OVERFLOWED,
  });
  return { ...part, instances: sortedBy(shrunkBy(excess, part.instances ?? [], shrink), ([key]) => key) };
}

/** A unit whose callers cannot be remembered is held once they have gone. */
const OVERFLOWED = { [UNREMEMBERED]: [] };

/** Shrinks the largest entries that have callers, until that many bytes are saved. */
function shrunkBy(excess: number, entries: Entry[], shrink: (memory: InstanceMemory) => InstanceMemory): Entry[] {
  let left = excess;
  const sized = entries.map(([key, memory]) => ({ key, memory, bytes: bytesOf(memory) }));
  return sortedBy(sized, ({ key }) => key)
    .toSorted((a, b) => b.bytes - a.bytes)
    .map(({ key, memory, bytes }) => {
      if (left <= 0 || !memory.callers) return [key, memory];
      left -= bytes - bytesOf(shrink(memory));
      return [key, shrink(memory)];
    });
}

/** Holds come first, then plain features, then the rest in turn by namespace. One that is left out has no memory. */
function withinBudget(entries: Entry[], budget: number): Entry[] {
  const excess = bytesOf(entries) - budget;
  if (excess <= 0) return entries;
  const shrunk = shrunkBy(excess, entries, (memory) => ({ ...memory, callers: OVERFLOWED }));
  const rank = ([id, { askers, seen }]: Entry): string =>
    `${Number(id.includes("/") && !seen)}${Number(!askers?.some(({ unheard }) => unheard))}${Number(!askers)}${id}`;
  const tenantOf = ([id, { askers }]: Entry): string => {
    const unit = parseUnitKey(id);
    return namespaceOfUnit(unit) ?? (unit.instance && askers?.[0]?.source.namespace) ?? "";
  };
  const [ours, tenants] = [true, false].map((isOurs) =>
    sortedBy(shrunk, rank).filter((one) => !tenantOf(one) === isOurs),
  );
  let used = 0;
  return [...(ours ?? []), ...takingTurns(tenants ?? [], tenantOf)].filter(
    (entry) => (used += bytesOf(entry)) <= budget,
  );
}

/** The first of each group, then the second of each, and so on. So one large group cannot push the others to the end. */
function takingTurns<T>(items: readonly T[], groupOf: (item: T) => string): T[] {
  const placed = [...groupBy(items, groupOf).values()].flatMap((group) => group.map((item, turn) => ({ item, turn })));
  return placed.toSorted((a, b) => a.turn - b.turn).map(({ item }) => item);
}

function spareOf(
  sleeping: Record<string, Sleep>,
  parts: ReadonlyMap<string, ReportMemory>,
  { inRecord, reports, configMap }: StoredRecord,
): { spare?: Spare; bytes: number } {
  const isUnmoved = (namespace: string): boolean => parts.has(namespace) && !reports.get(namespace)?.memory;
  // An add-on's callers from afar are in the record for good. Only an earlier release listed its workloads there too.
  const unconverted = [...divided(inRecord).parts].filter(
    ([, part]) => part.marks ?? part.sleeping ?? part.instances?.some(([, one]) => one.workloads),
  );
  const earlier = [
    ...unconverted,
    ...Object.entries(inRecord.spare?.unmoved ?? {}).map(
      ([namespace, part]) => [namespace, asReportMemory(part)] as const,
    ),
  ];
  const unmoved = Object.fromEntries(
    earlier.flatMap(([namespace, part]) =>
      isUnmoved(namespace) ? [[namespace, updated(part, parts.get(namespace))]] : [],
    ),
  );
  let all = Object.entries(sleeping).flatMap(([key, { feature, replicas, generation, at, ruledOut, doubtedSince }]) =>
    replicas ? [[key, { feature, replicas, generation, at, ruledOut, doubtedSince }] as const] : [],
  );
  if (all.length === 0 && Object.keys(unmoved).length === 0) return { bytes: 0 };
  for (;;) {
    const spare = { counts: Object.fromEntries(all), unmoved };
    if (sameJson(spare, inRecord.spare)) return { spare, bytes: packedBytesIn(configMap) };
    const bytes = packed(spare).length;
    // Of a namespace with no report, this is the only copy.
    const [only = [], copies = []] = [true, false].map((is) =>
      all.filter(([key]) => isUnmoved(refOfKey(key).namespace) === is),
    );
    if (bytes <= MAX_SPARE_BYTES || copies.length === 0) return { spare, bytes };
    all = [...only, ...takingTurns(copies, ([key]) => refOfKey(key).namespace).slice(0, copies.length / 2)];
  }
}

/** What stays in the record is kept up to date, but gains no entry and no caller. So no namespace can fill the record. */
function updated(earlier: ReportMemory, now?: ReportMemory): WorkloadMemory {
  const [marks, instances, sleeping] = [new Map(earlier.marks), new Map(earlier.instances), new Map(earlier.sleeping)];
  const kept = (now?.instances ?? []).flatMap(([key, memory]): Entry[] =>
    instances.has(key) ? [[key, { ...memory, callers: instances.get(key)?.callers }]] : [],
  );
  return {
    marks: picked(Object.fromEntries(now?.marks ?? []), (key) => marks.has(key)),
    instances: Object.fromEntries(kept),
    sleeping: picked(Object.fromEntries(now?.sleeping ?? []), (key) => sleeping.has(key)),
  };
}

function packedBytesIn(configMap: KubeObject | undefined): number {
  return Buffer.byteLength(textOf(getIn(configMap, ["binaryData", SPARE_KEY])), "base64");
}
