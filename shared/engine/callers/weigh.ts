import { callsTo, type Calls } from "../../add-ons/callers.ts";
import { Survey, type Holding } from "../../add-ons/survey.ts";
import { CallerSearch, declaredServicesOf } from "./search.ts";
import type { Caller, Snapshot } from "../snapshot/snapshot.ts";
import { Claims, ROOT, type Behind } from "../../features/claims.ts";
import { objectKeysOf, type Declared } from "../../features/feature.ts";
import { indexBy, memoised } from "../../util/collections.ts";
import { callsToApplications } from "../../add-ons/applications.ts";
import type { Profile } from "../../add-ons/profile.ts";
import { Rest } from "../../add-ons/rest.ts";

/** One unit's callers, as far as the search has come. */
export interface Weighed {
  unit: Declared;
  calls: Calls;
  callers: Caller[];
  /** Whether one more object could change its demand. For applications, a Pod that someone makes is a change. */
  isOpen: boolean;
}

export interface Weighing extends Pick<Snapshot, "declared"> {
  claims: Claims;
  /** Set if a unit follows its callers. */
  rest?: Rest;
  looksAhead?: boolean;
}

export function weigh(
  units: readonly Declared[],
  search: CallerSearch,
  { declared, claims, rest, looksAhead = false }: Weighing,
): Weighed[] {
  // The Pods of a workload outlast it for a moment, and name it only by its kind and name.
  const makers = new Map(
    declared.flatMap(({ key, templates }) =>
      templates.map(({ manifest: { kind, metadata } }) => [`${metadata.namespace}/${kind}/${metadata.name}`, key]),
    ),
  );
  const all = units.map((unit) => {
    const calls = callsToUnit(unit, search.survey);
    // An instance's own alias and route go with it, and ask for nothing.
    const isOther = ({ profile }: Holding): boolean =>
      !unit.partOf || search.found(profile.key)?.madeFor !== unit.partOf;
    const behindOf = rest && unit.spec.followCallers ? behindFinder(unit, calls, rest) : undefined;
    const callers = calls.callers.filter(isOther).map((holding) => callerOf(holding, search, makers, behindOf));
    return {
      unit,
      calls,
      callers,
      standings: callers.flatMap((caller) => claims.traced(caller, unit, () => looksAhead) ?? []),
    };
  });

  const settled = new Set(
    all.flatMap(({ unit, calls, standings }) =>
      (unit.spec.mode ?? "Auto") !== "Auto" || calls.pulls.length > 0 || standings.includes(ROOT) ? unit : [],
    ),
  );
  const calledBy = indexBy(all, ({ standings }) => standings.flatMap(({ via }) => via));
  for (const { key, spec } of settled)
    for (const { unit } of spec.mode === "Disabled" ? [] : (calledBy.get(key) ?? [])) settled.add(unit);
  return all.map(({ unit, calls, callers }) => ({
    unit,
    calls,
    callers,
    isOpen: !settled.has(unit) || unit.id.application !== undefined,
  }));
}

export function callsToUnit(unit: Declared, survey: Survey): Calls {
  const running = objectKeysOf(unit).flatMap((key) => survey.get(key) ?? []);
  if (unit.id.application) return callsToApplications(survey, running);
  return callsTo(
    survey,
    running.filter(({ pods }) => pods),
    declaredServicesOf([unit]),
  );
}

function callerOf(
  { profile, at, isCircumstantial }: Holding,
  search: CallerSearch,
  makers: ReadonlyMap<string, string>,
  behindOf?: (holder: Profile) => Behind[] | undefined,
): Caller {
  const { key, ref, uid, pods } = profile;
  const { resource, digest = "", madeBy, isDefinition } = search.found(key) ?? {};
  const users = pods ? [profile] : ref.kind === "ConfigMap" && !isDefinition ? search.survey.usersOf(key) : [];
  const workloads = new Set(users.map((user) => search.survey.workloadOf(user).key));
  return {
    key,
    source: ref,
    at,
    uid,
    // Rule 9 would take the end of a circumstantial match for a mistake of ours.
    origin: resource && !isCircumstantial ? { resource, digest } : undefined,
    madeBy: madeBy ?? makers.get(`${ref.namespace}/${pods?.madeBy}`),
    // A ConfigMap that several workloads share may well have readers that mount nothing.
    partOf: workloads.size === 1 ? [...workloads][0] : undefined,
    // A gateway reads a definition, whoever mounts it.
    behind: isDefinition ? undefined : behindOf?.(profile),
  };
}

/** Gives the workloads for whose sake an object calls a unit. Its own are left out. */
export function behindFinder(
  unit: Declared,
  { ownParts, workloads }: Calls,
  rest: Rest,
): (holder: Profile) => Behind[] | undefined {
  const home = workloads[0]?.ref.namespace ?? "";
  const isOwn = (one: Profile): boolean =>
    unit.id.application ? one.ref.namespace === home : ownParts.workloads.has(one);
  // Many ConfigMaps have the same answer: all the applications of their namespace.
  const among = memoised((all: readonly Profile[]) =>
    all.flatMap((one) => (isOwn(one) ? [] : { key: one.key, isAtRest: rest.isAtRest(one) })),
  );
  return (holder) => {
    const all = rest.workloadsBehind(holder, home);
    return all && among(all);
  };
}
