import { costOfAddOn, monthlyCost, type Prices } from "./cost.ts";
import { choosePolicy, type Prospect } from "./suggested-policy.ts";
import type { TrafficOptions } from "./traffic.ts";
import { isCronJob } from "../../../shared/api/sleep.ts";
import { DEFAULT_WINDOW } from "../../../shared/api/traffic.ts";
import type { Decision, JudgedUnit, Surveying } from "../../../shared/engine/index.ts";
import { keyOf, refKey, refOfKey, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { groupBy } from "../../../shared/util/collections.ts";
import { parseDuration } from "../../../shared/util/duration.ts";
import { asObject } from "../../../shared/util/json.ts";
import type { ScanCandidate } from "./candidate.ts";

export const DEFAULT_UNCHANGED_FOR = "3d";

export interface Saving {
  workloads: number;
  namespaces: number;
  monthly: number;
}

/** What sleep would save in a month. No workload is in two of these. */
export interface Savings {
  /** Add-ons whose address nothing holds. */
  idle: Saving;
  /** Under the suggested policy: add-ons whose callers are all at rest. */
  restingCallers: Saving;
  /** Under the suggested policy: all that sleeps with a namespace that nobody has changed. */
  unchangedNamespaces: Saving & { unchangedFor: string };
  /** What would be in one of those, and stays awake since a sleep would lose data. */
  withDataLoss: Saving;
}

export interface Suggestion {
  savings: Savings;
  policy?: KubeObject;
  /** By the key of each workload that is not idle, and that the policy would put to sleep. */
  sleepers: ReadonlyMap<string, "restingCallers" | "unchangedNamespaces">;
}

export interface SavingOptions extends TrafficOptions {
  prices: Prices;
  unchangedFor?: string;
}

/** The figures are what the judge says of the policy itself, so `plan -f` on it agrees. */
export async function suggest(
  candidates: readonly ScanCandidate[],
  namespaces: readonly KubeObject[],
  { search, snapshot, foresee }: Surveying,
  { prices, meter, window = DEFAULT_WINDOW, unchangedFor = DEFAULT_UNCHANGED_FOR }: SavingOptions,
): Promise<Suggestion> {
  const open = groupBy(
    candidates.filter((one) => one.canSleep && (one.policy ?? !one.feature)),
    ({ service }) => service.namespace,
  );
  const changedBy = snapshot.now - (parseDuration(unchangedFor) ?? 0);
  const prospects = namespaces.map((namespace): Prospect => {
    const { name } = namespace.metadata;
    const workloads = search.survey.workloadsIn(name);
    return {
      namespace,
      states: open.get(name)?.map(({ state }) => state) ?? [],
      hasRestingWorkload: workloads.some(({ pods }) => pods?.stopped && !pods.addOn),
      isUnchanged:
        workloads.length > 0 &&
        workloads.every(({ pods }) => pods?.changedAt && Date.parse(pods.changedAt) <= changedBy),
    };
  });
  const choice = choosePolicy(prospects, snapshot.policies);

  const counted = new Set<string>();
  const savingOf = (keys: Iterable<string>): Saving & { keys: string[] } => {
    const fresh = [...keys].filter((key) => !counted.has(key) && counted.add(key));
    const cost = costOfAddOn(
      fresh.flatMap((key) => search.objects.get(key) ?? []).filter((one) => !isCronJob(one)),
      0,
      [],
    );
    const monthly = monthlyCost({ ...cost, storageBytes: 0 }, prices);
    return {
      keys: fresh,
      workloads: fresh.length,
      namespaces: new Set(fresh.map((key) => refOfKey(key).namespace)).size,
      monthly,
    };
  };
  const idleOnes = (isLossy: boolean): string[] =>
    candidates
      .filter((one) => one.idle && one.canSleep && (one.monthlySavingWithDataLoss !== undefined) === isLossy)
      .flatMap(({ workloads }) => workloads.map(refKey));
  const withFields = (fields: object): KubeObject | undefined =>
    choice && { ...choice.policy, spec: { ...asObject(choice.policy.spec), ...fields } };

  const hasIdleStore = (one: Prospect): boolean =>
    open.get(one.namespace.metadata.name)?.some(({ idle, isStore }) => idle && isStore) === true;
  const following = choice?.prospects.some((one) => one.hasRestingWorkload || hasIdleStore(one))
    ? withFields({ followCallers: true })
    : undefined;
  const whole =
    choice?.isForPreviews && choice.prospects.some(({ isUnchanged }) => isUnchanged)
      ? withFields({ followCallers: true, applications: { unchangedFor } })
      : undefined;
  const [atRest, unchanged] = [
    following && outcomeOf(await foresee(following)),
    whole && outcomeOf(await foresee(whole)),
  ];

  const { keys: _idle, ...idle } = savingOf(idleOnes(false));
  const { keys: resting, ...restingCallers } = savingOf(atRest?.sleep ?? []);
  const { keys: abandoned, ...unchangedNamespaces } = savingOf(unchanged?.sleep ?? []);
  const { keys: _lossy, ...withDataLoss } = savingOf([...idleOnes(true), ...((unchanged ?? atRest)?.holdData ?? [])]);

  const plain =
    (choice?.isInstalled ?? choice?.isByName) ? undefined : withFields(meter ? { traffic: { quietFor: window } } : {});
  const addsFollowing =
    !asObject(choice?.policy.spec).followCallers && (resting.length > 0 || choice?.prospects.some(hasIdleStore));
  return {
    savings: { idle, restingCallers, unchangedNamespaces: { ...unchangedNamespaces, unchangedFor }, withDataLoss },
    policy: abandoned.length > 0 ? whole : addsFollowing ? following : plain,
    sleepers: new Map([
      ...resting.map((key) => [key, "restingCallers"] as const),
      ...abandoned.map((key) => [key, "unchangedNamespaces"] as const),
    ]),
  };
}

/** The keys of the workloads under policies that would sleep, and of those that only their data keeps awake. */
function outcomeOf({ steps, units }: Decision): { sleep: string[]; holdData: string[] } {
  const isLossy = ({ policy, demand, holds }: JudgedUnit): boolean =>
    policy !== undefined &&
    demand === "Unused" &&
    holds.length > 0 &&
    holds.every(({ reason }) => reason === "HoldsData");
  return {
    sleep: steps.flatMap(({ change }) =>
      change.action === "sleep" && change.policy && !change.proviso ? refKey(change.object) : [],
    ),
    holdData: units.filter(isLossy).flatMap(({ objects }) => objects.map(keyOf)),
  };
}
