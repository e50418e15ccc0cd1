import type { NewCondition } from "../../api/needed-condition.ts";
import type { Problem } from "../../api/report.ts";
import {
  isFailed,
  MAX_REPORT_BYTES,
  type AskerEntry,
  type ReportStatus,
  type ServiceEntry,
  type WorkloadEntry,
} from "../../api/service-report.ts";
import { bytesOf } from "../../api/storage.ts";
import { whyUnstorable } from "../../api/stored.ts";
import type { Decision } from "../plan/decide.ts";
import { askerStandings, reportNamespaceOf, statusIn, type AskerStanding } from "./askers.ts";
import { conditionsOf } from "./status.ts";
import { workloadEntries } from "./workload-entries.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { groupOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import { getOrInsert, groupBy, sortedBy } from "../../util/collections.ts";
import { sameJson } from "../../util/json.ts";

/** A report whose status must change. */
export interface ReportUpdate {
  namespace: string;
  live?: KubeObject;
  before?: ReportStatus;
  /** Unset if there is nothing to say any more. */
  status?: ReportStatus;
  askers: readonly AskerStanding[];
}

/** Room for its metadata and its condition. */
const OVERHEAD_BYTES = 4_000;

/** Each stage of a round asks, and the answer changes only if a write has failed. */
const unfailed = new WeakMap<Decision, ReportUpdate[]>();

/** An unchanged state gives an unchanged status, and so no write. */
export function reportUpdates(decision: Decision, problems: readonly Problem[]): ReportUpdate[] {
  const find = (): ReportUpdate[] => updatesOf(decision, problems);
  return problems.length > decision.problems.length ? find() : getOrInsert(unfailed, decision, find);
}

function updatesOf(decision: Decision, problems: readonly Problem[]): ReportUpdate[] {
  const { snapshot } = decision;
  const { stored, featuresUnread, settingsUnread } = snapshot;
  // Such a pass does not know what there is to ask for.
  if (featuresUnread || settingsUnread) return [];
  const askersIn = groupBy(askerStandings(decision, problems).values(), ({ source }) => reportNamespaceOf(source));
  const workloadsIn = workloadEntries(decision);
  const doubtOf = doubtsIn(snapshot);
  return [...new Set([...askersIn.keys(), ...workloadsIn.keys(), ...stored.reports.keys()])].flatMap((namespace) => {
    if (whyUnstorable(stored, namespace)) return [];
    const [live, askers] = [stored.reports.get(namespace)?.object, askersIn.get(namespace) ?? []];
    const entries = askers.map(({ entry }) => entry);
    const earlier = doubtOf ? (statusIn(snapshot, namespace)?.askers ?? []) : [];
    const status = statusOf(
      doubtOf ? withDoubted(entries, earlier, doubtOf) : entries,
      workloadsIn.get(namespace) ?? [],
      live,
      decision,
    );
    const stands =
      sameJson(status, live?.status) &&
      (!live || status !== undefined || live.memory !== undefined || live.metadata.deletionTimestamp);
    return stands ? [] : { namespace, live, before: statusIn(snapshot, namespace), status, askers };
  });
}

export function identityOf({ apiVersion, kind, name }: AskerEntry): string {
  return `${kind}/${name}/${groupOf(apiVersion)}`;
}

/** How an earlier entry stands now, if a failed read or an invalid feature may have hidden it. */
type DoubtOf = (service: ServiceEntry) => ServiceEntry | undefined;

/** What is hidden is not gone. The fresh entries are added to, since their Events go by identity. */
function withDoubted(entries: AskerEntry[], earlier: readonly AskerEntry[], doubtOf: DoubtOf): AskerEntry[] {
  const fresh = new Map(entries.map((entry) => [identityOf(entry), entry]));
  const hidden = earlier.flatMap((before) => {
    const entry = fresh.get(identityOf(before));
    // An invalid feature has one entry, whichever keys ask for it.
    const isTold = ({ feature, key }: ServiceEntry): boolean | undefined =>
      entry?.services.some((one) => one.feature === feature && (one.key === key || one.state === "InvalidFeature"));
    const services = before.services.flatMap((service) => (isTold(service) ? [] : (doubtOf(service) ?? [])));
    if (entry?.version === before.version) entry.services.push(...services);
    return entry || services.length === 0
      ? []
      : { ...before, services: before.services.map((one) => doubtOf(one) ?? one) };
  });
  return [...entries, ...hidden];
}

/** Undefined if nothing is hidden. */
function doubtsIn({ unknownCauses, pruneBlockedReason, features }: Snapshot): DoubtOf | undefined {
  const invalid = new Set(features.flatMap(({ id, fault }) => (fault ? id : [])));
  const doubted = new Set(unknownCauses.flatMap((cause) => cause.features));
  const isListFailed = unknownCauses.some(
    ({ onlyDemand, features: keys }) => onlyDemand && features.some(({ id }) => keys.includes(id)),
  );
  const doubtOf: DoubtOf = (service) => {
    const { feature = "", key, state } = service;
    if (invalid.has(feature))
      return { feature, key, state: "InvalidFeature", message: "its operator must mend its FeatureService" };
    const isUnlisted = isListFailed && (state === "UnreadableDefinition" || state === "NoSuchFeature");
    return pruneBlockedReason || doubted.has("all") || doubted.has(feature) || isUnlisted ? service : undefined;
  };
  return pruneBlockedReason || doubted.size + invalid.size > 0 ? doubtOf : undefined;
}

function statusOf(
  askers: AskerEntry[],
  workloads: WorkloadEntry[],
  live: KubeObject | undefined,
  decision: Decision,
): ReportStatus | undefined {
  if (askers.length + workloads.length === 0) return undefined;
  const all = {
    askers: askers[0] && sortedBy(askers, (one) => `${Number(!one.services.some(isFailed))}${identityOf(one)}`),
    workloads:
      workloads[0] && sortedBy(workloads, ({ state, kind, name }) => `${Number(state !== "Asleep")}${name}/${kind}`),
  };
  const asleep = workloads.filter(({ state }) => state === "Asleep").length;
  const [condition] = conditionsOf({ object: live }, [readyConditionOf(all.askers ?? [])], decision);
  const status = {
    conditions: condition ? [{ ...condition, observedGeneration: undefined }] : [],
    asleep: asleep || undefined,
    sleepsAt: workloads.flatMap(({ sleepsAt }) => sleepsAt ?? []).toSorted()[0],
    ...all,
  };
  if (sameJson(status, live?.status)) return status;

  let room = MAX_REPORT_BYTES - OVERHEAD_BYTES - bytesOf(live?.memory ?? "");
  const fitting = <T>(entries: T[] = []): T[] => entries.filter((entry) => (room -= bytesOf(entry) + 1) >= 0);
  const [listedAskers, listedWorkloads] = [fitting(all.askers), fitting(all.workloads)];
  const omitted = askers.length + workloads.length - listedAskers.length - listedWorkloads.length;
  return omitted > 0 ? { ...status, askers: listedAskers, workloads: listedWorkloads, omitted } : status;
}

function readyConditionOf(askers: readonly AskerEntry[]): NewCondition {
  const unready = askers.flatMap((asker) =>
    asker.services.flatMap((service) => (service.state === "Ready" ? [] : { asker, service })),
  );
  const [first] = unready;
  if (!first)
    return {
      type: "Ready",
      status: "True",
      reason: "Ready",
      message: askers[0] ? "all that is asked for here is ready" : "nothing here asks for a feature",
    };
  const { asker, service } = unready.find((one) => isFailed(one.service)) ?? first;
  const more = unready.length > 1 ? `; and ${unready.length - 1} more` : "";
  const message = `${asker.kind} ${asker.name}: ${service.feature ? `${service.feature}: ` : ""}${service.message}${more}`;
  return { type: "Ready", status: "False", reason: service.state, message };
}
