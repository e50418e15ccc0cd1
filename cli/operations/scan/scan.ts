import { addOnsAmong, isAddOn } from "../../../shared/add-ons/add-on.ts";
import { costOfAddOn, monthlyCost, type Prices } from "./cost.ts";
import type { Profile } from "../../../shared/add-ons/profile.ts";
import type { ServiceName } from "../../../shared/addresses/service-name.ts";
import {
  CLUSTER_REF,
  NEEDS_LISTED,
  type Cost,
  type Need,
  type PossibleCaller,
  type Problem,
  type Warning,
} from "../../../shared/api/report.ts";
import { countToWakeWith } from "../../../shared/api/sleep.ts";
import { survey, type JudgedAddOn, type Snapshot } from "../../../shared/engine/index.ts";
import type { Client } from "../../../shared/kubernetes/client/client.ts";
import { keyOf, kindRef, refOf, type KubeObject, type ObjectRef } from "../../../shared/kubernetes/objects/object.ts";
import { NAMESPACES, VOLUME_CLAIMS } from "../../../shared/kubernetes/objects/resources.ts";
import { groupBy, sortedBy } from "../../../shared/util/collections.ts";
import { otherManagerOf } from "../adoption/other-managers.ts";
import { cautionsOf, settlingOf, whyCannotSleep, type Means, type Settling } from "./advice.ts";
import { fallingBackTo, withProgress } from "./readers.ts";
import type { Traffic } from "../../../shared/api/traffic.ts";
import { withValue } from "../../../shared/util/json.ts";
import { policyFor } from "./suggested-policy.ts";
import { isPrometheus, prometheusAmong, type TrafficOptions } from "./traffic.ts";
import { isDoubt, isKeda, lossOf, openSuspicionOf, stateOf, trafficOf, type AddOnState } from "./state.ts";
import { isOurs } from "../../../shared/features/ownership.ts";
import { ClusterReader } from "../../../shared/reading/cluster-reader.ts";
import { whole, type Reader } from "../../../shared/reading/reader.ts";
import { storedSleep } from "../../../shared/api/stored.ts";
import { describeNotice, describePossibleCallers } from "../../../shared/api/describe.ts";

/** An add-on in the cluster. */
export interface ScanCandidate {
  /** With no Service in front of it, this is the name of its workload. */
  service: ServiceName;
  /** Every Service in front of its workloads, `service` included. */
  services: ServiceName[];
  runs: string;
  workloads: ObjectRef[];
  canSleep: boolean;
  managedBy?: string;
  /** The feature that already owns or lists it. */
  feature?: string;
  /** Set if that is an add-on under a policy. */
  policy?: string;
  /** True only if `state` is `idle`. */
  idle: boolean;
  state: AddOnState;
  unknownBecause?: string;
  /** Set if it is `unknown`. */
  toSettle?: Settling;
  usedBy: Need[];
  usedByCount: number;
  /** Set if it is not used, and only unused add-ons or features hold its address: the first few such objects. */
  unusedCallers?: ObjectRef[];
  possibleCallers: PossibleCaller[];
  possibleCallerCount: number;
  /** Set with `--prometheus`. */
  traffic?: Traffic;
  /** Reasons to think twice before putting it to sleep. */
  cautions: string[];
  cost: Cost & { monthly: number };
  /** What a sleep saves in a month, or has been saving. Volumes and load balancers go on costing. */
  monthlySaving: number;
  /** Set if it stays awake because a sleep would lose data: what that sleep would save. `monthlySaving` is then 0. */
  monthlySavingWithDataLoss?: number;
}

export interface Scan {
  candidates: ScanCandidate[];
  prices: Prices;
  /** With no `--prometheus`: the value for it, if the cluster has one. */
  prometheus?: string;
  /** A SleepPolicy to start from, if many of the add-ons' namespaces share a label. */
  policy?: KubeObject;
  problems: Problem[];
  /** The objects that could not be searched whole. */
  warnings: Warning[];
}

export interface ScanOptions extends TrafficOptions {
  prices: Prices;
  /** Only the add-ons in it are listed. Their callers are looked for everywhere. */
  namespace?: string;
  readSecrets?: boolean;
  /** How many callers, and how many possible callers, each add-on lists. */
  listed?: number;
  onProgress: (message: string) => void;
}

/** Finds the add-ons, and who calls each. It only reads, and needs no installation. */
export function scan(client: Client, options: ScanOptions): Promise<Scan> {
  return scanWith(new ClusterReader(client), options);
}

export async function scanWith(base: Reader, options: ScanOptions): Promise<Scan> {
  const { prices, namespace, onProgress } = options;
  const counted = withProgress(base, onProgress);
  const reader = namespace ? fallingBackTo(namespace, counted) : counted;
  const isListed = (profile: Profile): boolean =>
    isAddOn(profile) && profile.ref.namespace === (namespace ?? profile.ref.namespace);

  const [{ addOns, search, snapshot, warnings }, claims, namespaces] = await Promise.all([
    survey(reader, {
      ...options,
      keeps: (object, profile) => isListed(profile) || isPrometheus(object),
      choose: (found) => addOnsAmong(found.survey, found.survey.workloads.filter(isListed)),
    }),
    reader.list({ type: VOLUME_CLAIMS, namespace }, whole),
    namespace ? undefined : reader.list({ type: NAMESPACES, metadataOnly: true }, whole),
  ]);
  const prometheus = options.meter ? undefined : prometheusAmong(search.objects.values());

  const problems = sortedBy(search.problems, describeNotice);
  if (claims.state === "failed" && addOns.length > 0) {
    const message = `it could not be listed, so storage may be missing from the costs: ${claims.message}`;
    problems.push({ subject: kindRef(VOLUME_CLAIMS), reason: "ReadFailed", message });
  }
  if (options.meter?.failure)
    problems.push({ subject: CLUSTER_REF, reason: "ReadFailed", message: options.meter.failure });
  const claimsIn = groupBy(claims.items, ({ metadata }) => metadata.namespace);
  const candidates = addOns.map((one) =>
    candidateOf(one, claimsIn.get(one.addOn.name.namespace) ?? [], snapshot, { ...options, prometheus }),
  );
  const policy = policyFor(candidates, namespaces?.items ?? [], options);
  return { candidates, prices, prometheus, policy, problems, warnings };
}

function candidateOf(
  finding: JudgedAddOn,
  claims: readonly KubeObject[],
  installed: Snapshot,
  options: ScanOptions & Means,
): ScanCandidate {
  const { addOn, workloads, owned, needs: usedBy, unknownBecause, holds } = finding;
  const [state, traffic, suspicion] = [stateOf(finding), trafficOf(finding), openSuspicionOf(finding)];
  const callers = finding.calls.callers.slice(0, NEEDS_LISTED);
  const staysUp = lossOf(finding) ?? holds.find(({ says }) => says === "waits");
  const cost = costOfAddOn(workloads, addOn.services.filter(({ type }) => type === "LoadBalancer").length, claims);
  const awake = workloads.map((live) => {
    const count = countToWakeWith(storedSleep(installed, keyOf(live)), live);
    return count ? withValue(live, ["spec", "replicas"], count) : live;
  });
  const byKeda = finding.findings.flatMap(({ hold }) => (hold && isKeda(hold) ? (hold.message ?? []) : []));
  const canSleep = !workloads.some(whyCannotSleep) && byKeda.length === 0;
  const saving = canSleep ? monthlyCost({ ...costOfAddOn(awake, 0, []), storageBytes: 0 }, options.prices) : 0;
  return {
    service: addOn.name,
    services: addOn.services.map(({ namespace, name }) => ({ namespace, name })),
    runs: [...new Set(addOn.workloads.map(({ pods }) => pods?.addOn?.name))].join(", "),
    workloads: workloads.map(refOf),
    canSleep,
    managedBy: workloads.map(managerOf).find(Boolean),
    feature: owned?.feature,
    policy: owned?.policy,
    idle: state === "idle",
    state,
    ...(state === "unknown" && {
      unknownBecause: unknownBecause ?? (describePossibleCallers(suspicion.listed) || holds.find(isDoubt)?.message),
      toSettle: settlingOf(finding, options),
    }),
    usedBy: usedBy.slice(0, options.listed ?? NEEDS_LISTED),
    usedByCount: usedBy.length,
    ...(usedBy.length === 0 && callers.length > 0 && { unusedCallers: callers.map(({ profile }) => profile.ref) }),
    possibleCallers: suspicion.listed,
    possibleCallerCount: suspicion.count,
    traffic,
    cautions: [...cautionsOf(finding), ...byKeda],
    cost: { ...cost, monthly: monthlyCost(cost, options.prices) },
    monthlySaving: staysUp ? 0 : saving,
    ...(staysUp && canSleep && { monthlySavingWithDataLoss: saving }),
  };
}

function managerOf(workload: KubeObject): string | undefined {
  return isOurs(workload) ? "Housekeeper" : otherManagerOf(workload)?.name;
}
