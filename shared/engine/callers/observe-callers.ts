import { isAddOn } from "../../add-ons/add-on.ts";
import { isWellKnown } from "../../add-ons/kinds.ts";
import type { PossibleCallers } from "../../add-ons/possible-callers.ts";
import { MAX_FINGERPRINTS, suspicionOf } from "../../add-ons/suspects.ts";
import { countOf, workloadKey } from "../../api/sleep.ts";
import { refKey, type KubeObject } from "../../kubernetes/objects/object.ts";
import { memoised } from "../../util/collections.ts";
import { digest, own } from "../../util/json.ts";
import type { Reader } from "../../reading/reader.ts";
import type { CallerFacts, Snapshot } from "../snapshot/snapshot.ts";
import { callersToRemember, formerCallersOf } from "./former-callers.ts";
import { CallerSearch, unsearchedWarnings, type SearchOptions } from "./search.ts";
import { BY_CALLING } from "../../api/feature-service.ts";
import { frontsOf } from "../../traffic/subject.ts";
import type { Configuration, ReadIssues, UnknownCause } from "../../reading/state.ts";
import { parseUnitKey, policyOf } from "../../api/unit-id.ts";
import { weigh, type Weighed } from "./weigh.ts";
import { objectKeysOf, type Declared } from "../../features/feature.ts";
import { describeNotice } from "../../api/describe.ts";
import { Rest } from "../../add-ons/rest.ts";
import { Survey } from "../../add-ons/survey.ts";
import { NEEDS_LISTED, type Problem } from "../../api/report.ts";
import { applicationFactsOf, followed } from "./following.ts";
import { Claims } from "../../features/claims.ts";
import { observeScalers } from "../../reading/scalers.ts";
import { keepsOutline } from "../../add-ons/applications.ts";

export interface ObservedCallers
  extends Partial<ReadIssues>, Pick<Snapshot, "callers" | "excused" | "searchedEveryKind"> {
  /** By key: the listed and the sleeping workloads that the search came across. */
  workloads: ReadonlyMap<string, KubeObject>;
  search?: CallerSearch;
}

export interface CallerOptions extends Pick<SearchOptions, "cache" | "trustedSince"> {
  /** A search that has begun already, and looks for the Services of all these units. */
  search?: CallerSearch;
  /** Set if every kind will probably be needed, so that waiting for the well-known ones would only lose time. */
  expectsEveryKind?: boolean;
  /** How many possible callers of each unit to name. */
  listed?: number;
  /** Set for a preview of what follows once applications have gone to sleep. */
  looksAhead?: boolean;
  /** Set if all that matters is what must wake, which the well-known kinds nearly always show. */
  onlyWakes?: boolean;
}

const NO_SERVICE = "no Service leads to its workloads, so there is no address to look for";
const NO_WORKLOAD = "none of its workloads or Services exists, so there is no address to look for";

/** Finds the callers of each unit that has `findCallers`. With no such unit, it reads nothing. */
export async function observeCallers(
  reader: Reader,
  configuration: Configuration & Pick<Snapshot, "declared">,
  options: CallerOptions,
): Promise<ObservedCallers> {
  const units = configuration.declared.filter(({ spec }) => spec.findCallers);
  if (units.length === 0)
    return { workloads: new Map(), callers: new Map(), excused: new Map(), searchedEveryKind: false };

  const search = options.search ?? searchFor(reader, configuration, options);
  const follows = units.some(({ spec }) => spec.followCallers);
  const [scaling] = await Promise.all([
    follows ? observeScalers(reader) : undefined,
    options.expectsEveryKind ? search.readEveryKind() : search.readWellKnownKinds(),
  ]);
  const { declared, stored } = configuration;
  const claims = new Claims(declared, stored, search.objects);
  const restIn = memoised((survey: Survey) => scaling && new Rest(survey, scaling.scalers));
  const weighAll = (): Weighed[] => weigh(units, search, { ...options, declared, claims, rest: restIn(search.survey) });
  const { survey } = search;
  let weighed = weighAll();
  const isAnyOpen = (): boolean => weighed.some(({ isOpen }) => isOpen);
  if (isAnyOpen() && !search.isWhole && !options.onlyWakes) {
    await search.readEveryKind();
    if (search.survey !== survey) weighed = weighAll();
  }

  const possible = search.possibleCallers();
  const context = { ...options, search, possible, stored, claims, rest: restIn(search.survey) };
  const { problems } = search;
  const doubtAbout = (some: readonly Declared[], problem: Problem): UnknownCause => ({
    features: some.map(({ key }) => key),
    message: describeNotice(problem),
    onlyDemand: true,
  });
  const followers = units.filter(({ spec }) => spec.followCallers);
  return {
    workloads: search.objects,
    search,
    callers: new Map(weighed.map((one) => [one.unit.key, factsOf(one, context)])),
    excused: new Map(weighed.map((one) => [one.unit.key, excusedOf(one, search, configuration)])),
    searchedEveryKind: isAnyOpen(),
    // What could not be read matters only to a unit that has no caller.
    problems: isAnyOpen() ? [...problems, ...(scaling?.problems ?? [])] : [],
    warnings: isAnyOpen() ? unsearchedWarnings(possible) : [],
    unknownCauses: [
      ...problems.map((problem) => doubtAbout(units, problem)),
      ...(scaling?.problems ?? []).map((problem) => doubtAbout(followers, problem)),
      ...weighed.flatMap(({ unit, calls: { services, workloads } }): UnknownCause[] => {
        const message = workloads.length > 0 ? NO_SERVICE : NO_WORKLOAD;
        return services.length > 0 || unit.id.application ? [] : [{ features: [unit.key], message, onlyDemand: true }];
      }),
    ],
  };
}

/** The keys of the workloads that a pass must read whole, beside the add-ons under policies. */
export function scaledKeysOf({ features, stored }: Pick<Configuration, "features" | "stored">): Set<string> {
  const listed = features.flatMap(({ spec }) => spec.scaleToZero ?? []).map(workloadKey);
  const asleep = Object.entries(stored.memory?.sleeping ?? {}).flatMap(([key, { feature }]) =>
    policyOf(parseUnitKey(feature)) ? [] : key,
  );
  return new Set([...listed, ...asleep].toSorted());
}

/** `covered` are the namespaces in which policies look for add-ons, and `whole` those in which they cover applications too. */
export function searchFor(
  reader: Reader,
  configuration: Configuration,
  { cache, trustedSince }: CallerOptions,
  covered?: readonly string[],
  whole: ReadonlySet<string> = new Set(),
): CallerSearch {
  const features = configuration.features.filter(({ spec }) => spec.findCallers);
  const scaled = scaledKeysOf(configuration);
  const namespaces = features.flatMap(({ spec, templates }) => [
    ...(spec.scaleToZero ?? []).map(({ namespace }) => namespace),
    ...templates.flatMap(({ manifest }) => manifest.metadata.namespace ?? []),
  ]);
  const keepsAddOns = covered !== undefined;
  return new CallerSearch(reader, {
    settings: configuration.settings,
    namespaces: new Set([...namespaces, ...(covered ?? [])]),
    features: configuration.features,
    kept: {
      id: digest([keepsAddOns, [...scaled], [...whole]]),
      keeps: (_object, profile) =>
        scaled.has(profile.key) || (keepsAddOns && isAddOn(profile)) || keepsOutline(profile, whole),
    },
    cache,
    trustedSince,
  });
}

interface Context extends Pick<CallerOptions, "listed" | "onlyWakes">, Pick<Configuration, "stored"> {
  search: CallerSearch;
  possible: PossibleCallers;
  claims: Claims;
  rest?: Rest;
}

function factsOf(weighed: Weighed, context: Context): CallerFacts {
  const { unit, calls, callers, isOpen } = weighed;
  const { search, possible, stored, rest, listed } = context;
  const before = formerCallersOf(unit.partOf ?? unit.key, objectKeysOf(unit), stored.memory);
  const isRunning = calls.workloads.some(({ key }) => {
    const object = search.objects.get(key);
    return !object || countOf(object) > 0;
  });
  const isHeeded = isOpen && unit.spec.possibleCallers !== "Ignore" && calls.workloads.length > 0;
  const { application } = unit.id;
  const suspects = isHeeded && !application ? possible.suspectsOf(calls, before, unit.selected) : [];
  const { suspicion, following } =
    rest && unit.spec.followCallers
      ? followed(weighed, suspects, { ...context, rest })
      : { suspicion: suspicionOf(suspects, listed ?? NEEDS_LISTED), following: undefined };
  const hasFailed = search.problems.some(({ subject }) => "kind" in subject && isWellKnown(subject));
  const remembers = unit.owner && !application;
  return {
    callers,
    pulls: calls.pulls.map(({ profile, at }) => ({ source: profile.ref, at })),
    suspicion: application && isHeeded ? possible.ofApplications(calls) : suspicion,
    // One fingerprint stands for all the furthest possible callers, and a search that is cut short has not seen those.
    isPartial: hasFailed || (context.onlyWakes === true && suspicion.count > MAX_FINGERPRINTS),
    fronts: unit.spec.traffic && !application ? frontsOf(search.survey, calls.services) : [],
    remembered: remembers
      ? callersToRemember(calls, before, { search, possible, isRunning, hasCaller: !isOpen })
      : undefined,
    following,
    applications: application && rest && applicationFactsOf(unit, search.survey, rest),
  };
}

/** An asker of a kind that was not read is let go as well: a well-known caller has taken its place, or its group is ignored. */
function excusedOf({ unit, calls, callers }: Weighed, search: CallerSearch, { stored }: Configuration): Set<string> {
  const askers = own(stored.memory?.instances ?? {}, unit.key)?.askers ?? [];
  const unread = askers.filter(
    ({ source, rules }) =>
      rules.join() === BY_CALLING && (!search.searchesGroup(source.group) || !(search.isWhole || isWellKnown(source))),
  );
  // Whether one of these counts is up to other objects.
  const traced = callers.filter(({ behind }) => behind);
  return new Set([
    ...[...calls.excused, ...traced].map(({ key }) => key),
    ...unread.map(({ source }) => refKey(source)),
  ]);
}
