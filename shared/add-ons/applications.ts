import { isAddOn } from "./add-on.ts";
import type { Calls } from "./callers.ts";
import { OwnParts } from "./own-parts.ts";
import type { Profile } from "./profile.ts";
import { Survey, type Holding } from "./survey.ts";
import { isRoute } from "../addresses/routes.ts";
import { isCronJob, sleeperOfKey } from "../api/sleep.ts";
import type { KubeObject } from "../kubernetes/objects/object.ts";
import { orderedAfter, sortedBy, uniqueBy } from "../util/collections.ts";
import { getIn } from "../util/json.ts";

/** A namespace's applications: all that runs there and is no add-on. */

/** Those that can sleep, in the order in which they do: CronJobs first, and callers before what they call. */
export function sleepersIn(survey: Survey, namespace: string): Profile[] {
  const all = survey.workloadsIn(namespace).filter((one) => sleeperOfKey(one.key) && !isAddOn(one));
  const cronJobsFirst = all.toSorted((a, b) => Number(isCronJob(b.ref)) - Number(isCronJob(a.ref)));
  return orderedAfter(cronJobsFirst, (one) => callersBeside(survey, one));
}

/** The workloads of its own namespace that hold the address of this one, themselves or in a ConfigMap. */
export function callersBeside(survey: Survey, workload: Profile): Profile[] {
  return holdersOf(survey, workload).flatMap(({ profile }) => {
    if (profile.ref.namespace !== workload.ref.namespace) return [];
    return profile.pods ? survey.workloadOf(profile) : survey.usersOf(profile.key);
  });
}

function holdersOf(survey: Survey, workload: Profile): Holding[] {
  return survey.servicesOf(workload).flatMap((service) => survey.holdersOf(service));
}

/** Only what is outside their namespace counts. A route does not, since every preview has one. */
export function callsToApplications(survey: Survey, own: readonly Profile[]): Calls {
  const reached = new Set(own);
  // Whoever calls a proxy that stands in front of them calls them.
  for (const one of reached) for (const caller of callersBeside(survey, one)) if (isAddOn(caller)) reached.add(caller);
  const holdings = uniqueBy(
    [...reached].flatMap((one) => holdersOf(survey, one)),
    ({ profile }) => profile.key,
  );
  const holders = new Set(holdings.map(({ profile }) => profile));
  const counts = ({ profile }: Holding): boolean => {
    const [{ ref, pods }, workload] = [profile, survey.workloadOf(profile)];
    const isOutside = ref.namespace !== own[0]?.ref.namespace && !isRoute(`${ref.group}/${ref.kind}`);
    return isOutside && !pods?.isFinished && (workload === profile || !holders.has(workload));
  };
  return {
    services: [...new Set(own.flatMap((one) => survey.servicesOf(one)))],
    workloads: [...own],
    ownParts: new OwnParts(survey, []),
    callers: sortedBy(holdings.filter(counts), ({ profile }) => profile.key),
    pulls: [],
    excused: holdings.flatMap((one) => (counts(one) ? [] : one.profile)),
    unread: [],
  };
}

/** Whether these workloads are a store whose replicas need a majority to start. Bringing that back can take a person. */
export function needsQuorum(workloads: readonly { profile: Profile; live: KubeObject; count: number }[]): boolean {
  const voters = workloads.filter(({ profile, live }) => {
    const quorum = profile.pods?.addOn?.store?.quorum;
    return quorum === true || quorum?.test(JSON.stringify(getIn(live, ["spec", "template"]) ?? ""));
  });
  return voters.reduce((sum, { count }) => sum + count, 0) > 1;
}

/** Of the applications in these namespaces, a search keeps as much as it takes to put them to sleep. */
export function keepsOutline({ key, ref }: Profile, namespaces: ReadonlySet<string>): "inOutline" | false {
  return namespaces.has(ref.namespace) && sleeperOfKey(key) !== undefined && "inOutline";
}
