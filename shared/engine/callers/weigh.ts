import { callsTo, type Calls } from "../../add-ons/callers.ts";
import { Survey, type Holding } from "../../add-ons/survey.ts";
import { CallerSearch, declaredServicesOf } from "./search.ts";
import type { Caller, Snapshot } from "../snapshot/snapshot.ts";
import { Claims, ROOT } from "../../features/claims.ts";
import { objectKeysOf, type Declared } from "../../features/feature.ts";
import { indexBy } from "../../util/collections.ts";

/** One unit's callers, as far as the search has come. */
export interface Weighed {
  unit: Declared;
  calls: Calls;
  callers: Caller[];
  /** Whether one more caller could change its demand. */
  isOpen: boolean;
}

export function weigh(
  units: readonly Declared[],
  search: CallerSearch,
  { declared, stored }: Pick<Snapshot, "declared" | "stored">,
): Weighed[] {
  const claims = new Claims(declared, stored, search.objects);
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
    const callers = calls.callers.filter(isOther).map((holding) => callerOf(holding, search, makers));
    return { unit, calls, callers, standings: callers.map((caller) => claims.of(caller, unit)) };
  });

  const settled = new Set(
    all.flatMap(({ unit, calls, standings }) =>
      (unit.spec.mode ?? "Auto") !== "Auto" || calls.pulls.length > 0 || standings.includes(ROOT) ? unit : [],
    ),
  );
  const calledBy = indexBy(all, ({ standings }) => standings.flatMap(({ via }) => via));
  for (const { key, spec } of settled)
    for (const { unit } of spec.mode === "Disabled" ? [] : (calledBy.get(key) ?? [])) settled.add(unit);
  return all.map(({ unit, calls, callers }) => ({ unit, calls, callers, isOpen: !settled.has(unit) }));
}

export function callsToUnit(unit: Declared, survey: Survey): Calls {
  const running = objectKeysOf(unit).flatMap((key) => survey.get(key) ?? []);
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
  };
}
