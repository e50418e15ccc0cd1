import { callersBeside } from "../../add-ons/applications.ts";
import { isWellKnown } from "../../add-ons/kinds.ts";
import type { Profile } from "../../add-ons/profile.ts";
import { Rest } from "../../add-ons/rest.ts";
import { Survey } from "../../add-ons/survey.ts";
import { suspicionOf, type Suspect, type Suspicion } from "../../add-ons/suspects.ts";
import { NEEDS_LISTED } from "../../api/report.ts";
import { isCronJob, sleeperOfKey } from "../../api/sleep.ts";
import { namespaceOfUnit } from "../../api/unit-id.ts";
import { behindFinder, type Weighed } from "./weigh.ts";
import type { ApplicationFacts, Following } from "../snapshot/snapshot.ts";
import { Claims, type Behind } from "../../features/claims.ts";
import type { Declared } from "../../features/feature.ts";
import { describeRef, refKey, refOfKey } from "../../kubernetes/objects/object.ts";
import { indexBy, sortedBy } from "../../util/collections.ts";
import { digest } from "../../util/json.ts";

/** What the search finds in addition for a unit that follows its callers, and for a namespace's applications. */

/** More Jobs than this in one second are one change all the same. */
const MAX_RUNS = 50;

/** Sorts a unit's possible callers: those at rest do not count, and those that we put to sleep are traced. */
export function followed(
  { unit, calls, callers }: Weighed,
  suspects: Iterable<Suspect>,
  { rest, claims, listed = NEEDS_LISTED }: { rest: Rest; claims: Claims; listed?: number },
): { suspicion: Suspicion; following: Following } {
  const behindOf = behindFinder(unit, calls, rest);
  const homes = new Set(calls.workloads.map(({ ref }) => ref.namespace));
  const servesStores = calls.workloads.some(({ pods }) => pods?.addOn?.store?.servesStores);
  const neighbours: Following["neighbours"] = [];
  const isResting = (behind?: readonly Behind[]): boolean => behind?.every(({ isAtRest }) => isAtRest) === true;
  let hasRestingCaller =
    callers.some(({ behind }) => behind?.[0] && isResting(behind)) ||
    calls.excused.some(({ ref, release, pods }) => pods?.isFinished && !calls.ownParts.has(ref, release));

  function* distant(): Generator<Suspect> {
    for (const suspect of suspects) {
      const { profile, caller } = suspect;
      // A database's own Secret has its user and its password. Else one store that stays would keep every other.
      if (profile?.pods?.addOn?.store && !profile.pods.stranger && caller.reason === "SameNamespace" && !servesStores)
        continue;
      const [behind, isNear] = [profile && behindOf(profile), homes.has(caller.source.namespace)];
      hasRestingCaller ||= isNear && behind?.[0] !== undefined && isResting(behind);
      if (isNear && profile?.pods && behind?.[0] && claims.has(behind[0].key))
        neighbours.push({ ...behind[0], suspect });
      else if (!isResting(behind)) yield suspect;
    }
  }
  const suspicion = suspicionOf(distant(), listed);

  const awake = (behind: readonly Behind[]): string[] => behind.flatMap(({ key, isAtRest }) => (isAtRest ? [] : key));
  const keepers = [
    ...callers.flatMap(({ key, behind }) => (behind ? awake(behind) : key)),
    ...awake(neighbours),
    ...suspicion.listed.map(({ source }) => refKey(source)),
  ];
  const cronJobs = [...new Set(keepers)].map(refOfKey);
  const areAll = cronJobs.length > 0 && cronJobs.every(isCronJob) && suspicion.count === suspicion.listed.length;
  return { suspicion, following: { neighbours, hasRestingCaller, cronJobs: areAll ? cronJobs : undefined } };
}

export function applicationFactsOf(unit: Declared, survey: Survey, rest: Rest): ApplicationFacts {
  const namespace = namespaceOfUnit(unit.id) ?? "";
  const all = survey.workloadsIn(namespace);
  const stateOf = ({ key, uid, revision, pods }: Profile): ApplicationFacts["workloads"][number] => ({
    // A Pod's template changes as it is scheduled.
    digest: digest([key, uid, pods?.isByHand ? "" : revision], 6),
    changedAt: pods?.changedAt,
  });
  const isRun = ({ ref }: Profile): boolean => ref.kind === "Job" || ref.kind === "Pod";
  const whySleepless = (one: Profile): string | undefined => {
    const [name, waker] = [describeRef(one.ref), rest.wakerOf(one)];
    if (unit.workloads.has(one.key)) {
      if (isCronJob(one.ref) && rest.isBusy(one)) return `a Job of ${name} has not finished`;
      return waker && `${name} is scaled by ${waker}`;
    }
    if (sleeperOfKey(one.key) ?? one.pods?.addOn ?? one.pods?.isAssistant ?? rest.isAtRest(one)) return undefined;
    return isRun(one) ? `${name} has not finished` : `${name} cannot be put to sleep`;
  };
  const members = [...unit.workloads].flatMap((key) => survey.get(key) ?? []);
  const called = members.some(({ ref }) => isCronJob(ref)) ? members : [];
  return {
    workloads: all.filter((one) => !isRun(one) && isWellKnown(one.ref)).map(stateOf),
    runs: sortedBy(survey.runsIn(namespace).map(stateOf), (one) => `${one.changedAt}${one.digest}`)
      .toReversed()
      .slice(0, MAX_RUNS),
    sleepless: all.flatMap((one) => {
      const cause = whySleepless(one);
      return cause ? { cause, ends: isRun(one) || (isCronJob(one.ref) && rest.isBusy(one)) } : [];
    }),
    calledByCronJobs: new Map(
      [
        ...indexBy(called, (one) => callersBeside(survey, one).flatMap(({ key, ref }) => (isCronJob(ref) ? key : []))),
      ].map(([cronJob, its]) => [cronJob, its.map(({ key }) => key)]),
    ),
  };
}
