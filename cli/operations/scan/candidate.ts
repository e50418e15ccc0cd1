import { otherManagerOf } from "../adoption/other-managers.ts";
import { cautionsOf, settlingOf, whyCannotSleep, type Means, type Settling } from "./advice.ts";
import { costOfAddOn, monthlyCost, type Prices } from "./cost.ts";
import { isDoubt, isKeda, lossOf, openSuspicionOf, stateOf, trafficOf, type AddOnState } from "./state.ts";
import type { ServiceName } from "../../../shared/addresses/service-name.ts";
import { describePossibleCallers } from "../../../shared/api/describe.ts";
import type { Cost } from "../../../shared/api/footprint.ts";
import { NEEDS_LISTED, type Need, type PossibleCaller } from "../../../shared/api/report.ts";
import { countToWakeWith } from "../../../shared/api/sleep.ts";
import { storedSleep } from "../../../shared/api/stored.ts";
import type { Traffic } from "../../../shared/api/traffic.ts";
import type { JudgedAddOn, Snapshot } from "../../../shared/engine/index.ts";
import { isOurs } from "../../../shared/features/ownership.ts";
import { keyOf, refOf, type KubeObject, type ObjectRef } from "../../../shared/kubernetes/objects/object.ts";
import { withValue } from "../../../shared/util/json.ts";
import type { Message } from "../../../shared/util/message.ts";

/** An add-on in the cluster. */
export interface ScanCandidate {
  /** With no Service in front of it, this is the name of its workload. */
  service: ServiceName;
  /** Every Service in front of its workloads, `service` included. */
  services: ServiceName[];
  runs: string;
  /** Set for a database, a queue, a search or an object store. */
  isStore?: boolean;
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
  unknownBecause?: Message;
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
  cautions: Message[];
  cost: Cost & { monthly: number };
  /** What a sleep saves in a month, or has been saving. Volumes and load balancers go on costing. */
  monthlySaving: number;
  /** Set if it stays awake because a sleep would lose data: what that sleep would save. `monthlySaving` is then 0. */
  monthlySavingWithDataLoss?: number;
  /** Set if it is not idle, and the suggested policy would put it to sleep: which of the savings it is part of. */
  sleepsWith?: "restingCallers" | "unchangedNamespaces";
}

export function candidateOf(
  finding: JudgedAddOn,
  claims: readonly KubeObject[],
  installed: Snapshot,
  options: Means & { prices: Prices; listed?: number },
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
    isStore: addOn.workloads.some(({ pods }) => pods?.addOn?.store) || undefined,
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
