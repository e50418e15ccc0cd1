import { isAddOn } from "../../../add-ons/add-on.ts";
import { callsTo, type Calls } from "../../../add-ons/callers.ts";
import { isWellKnown } from "../../../add-ons/kinds.ts";
import type { PossibleCallers } from "../../../add-ons/possible-callers.ts";
import type { Survey } from "../../../add-ons/survey.ts";
import { NO_SUSPICION } from "../../../add-ons/suspects.ts";
import { describeNotice } from "../../../api/report.ts";
import { countOf, workloadKey } from "../../../api/sleep.ts";
import { keyOf, refKey, type KubeObject } from "../../../kubernetes/objects/object.ts";
import { sortedBy } from "../../../util/collections.ts";
import { digest, own } from "../../../util/json.ts";
import type { Feature } from "../../features/feature.ts";
import type { Reader } from "../reader.ts";
import type { Configuration, CallerFacts, ReadIssues, Snapshot, SourceMatch, UnknownCause } from "../snapshot.ts";
import type { SourceCache } from "../source-cache.ts";
import { callersToRemember, formerCallersOf } from "./former-callers.ts";
import { CallerMatches } from "./matches.ts";
import { CallerSearch, declaredServicesOf, unsearchedWarnings } from "./search.ts";
import { BY_CALLING } from "../../../api/feature-service.ts";
import { policyIdOf } from "../../../api/names.ts";
import { frontsOf } from "../../../traffic/subject.ts";

export interface ObservedCallers
  extends Partial<ReadIssues>, Pick<Snapshot, "callers" | "excused" | "searchedEveryKind"> {
  sourceMatches: SourceMatch[];
  /** By key: the listed and the sleeping workloads that the search came across. */
  workloads: ReadonlyMap<string, KubeObject>;
  survey?: Survey;
}

export interface CallerOptions {
  cache?: SourceCache;
  /** A search that has begun already, and looks for the Services of all these features. */
  search?: CallerSearch;
  /** Set if every kind will probably be needed, so that waiting for the well-known ones would only lose time. */
  expectsEveryKind?: boolean;
}

export const NO_SERVICE = "no Service leads to its workloads, so there is no address to look for";
const NO_WORKLOAD = "none of its workloads or Services exists, so there is no address to look for";

/** Finds the callers of each feature that has `findCallers`. With no such feature, it reads nothing. */
export async function observeCallers(
  reader: Reader,
  configuration: Configuration,
  options: CallerOptions,
): Promise<ObservedCallers> {
  const features = configuration.features.filter(({ spec }) => spec.findCallers);
  if (features.length === 0)
    return {
      sourceMatches: [],
      workloads: new Map(),
      callers: new Map(),
      excused: new Map(),
      searchedEveryKind: false,
    };

  const search = options.search ?? searchFor(reader, configuration, options.cache);
  const matcher = new CallerMatches(search, configuration);
  const weighAll = (): Weighed[] =>
    features.map((feature) => {
      const running = workloadKeysOf(feature).flatMap((key) => search.survey.get(key) ?? []);
      const calls = callsTo(
        search.survey,
        running.filter(({ pods }) => pods),
        declaredServicesOf([feature]),
      );
      const matches = matcher.of(feature.id, calls);
      const isOpen = (feature.spec.mode ?? "Auto") === "Auto" && !matches.some((match) => matcher.isCertain(match));
      return { feature, calls, matches, isOpen };
    });

  await (options.expectsEveryKind ? search.readEveryKind() : search.readWellKnownKinds());
  const { survey } = search;
  let weighed = weighAll();
  const isAnyOpen = (): boolean => weighed.some(({ isOpen }) => isOpen);
  if (isAnyOpen() && !search.isWhole) {
    await search.readEveryKind();
    if (search.survey !== survey) weighed = weighAll();
  }

  const possible = search.possibleCallers();
  const problems = sortedBy(search.problems, describeNotice);
  const ids = features.map(({ id }) => id);
  return {
    sourceMatches: weighed.flatMap(({ matches }) => matches),
    workloads: search.objects,
    survey: search.survey,
    callers: new Map(weighed.map((one) => [one.feature.id, factsOf(one, search, possible, configuration)])),
    excused: new Map(weighed.map((one) => [one.feature.id, excusedOf(one, search, configuration)])),
    searchedEveryKind: isAnyOpen(),
    // What could not be read matters only to a feature that has no caller.
    problems: isAnyOpen() ? problems : [],
    warnings: isAnyOpen() ? unsearchedWarnings(possible) : [],
    unknownCauses: [
      ...problems.map((problem): UnknownCause => ({
        features: ids,
        message: describeNotice(problem),
        onlyDemand: true,
      })),
      ...weighed.flatMap(({ feature, calls: { services, workloads } }): UnknownCause[] => {
        const message = workloads.length > 0 ? NO_SERVICE : NO_WORKLOAD;
        return services.length > 0 ? [] : [{ features: [feature.id], message, onlyDemand: true }];
      }),
    ],
  };
}

interface Weighed {
  feature: Feature;
  calls: Calls;
  matches: SourceMatch[];
  /** Whether one more caller could change its demand. */
  isOpen: boolean;
}

function workloadKeysOf({ spec, templates }: Feature): string[] {
  return [...(spec.scaleToZero ?? []).map(workloadKey), ...templates.map(({ manifest }) => keyOf(manifest))];
}

/** The keys of the workloads that a pass must read whole, beside the add-ons under policies. */
export function scaledKeysOf({ features, stored }: Pick<Configuration, "features" | "stored">): Set<string> {
  const listed = features.flatMap(({ spec }) => spec.scaleToZero ?? []).map(workloadKey);
  const asleep = Object.entries(stored.memory?.sleeping ?? {}).flatMap(([key, { feature }]) =>
    policyIdOf(feature) ? [] : key,
  );
  return new Set([...listed, ...asleep].toSorted());
}

/** `covered` are the namespaces in which policies look for add-ons. */
export function searchFor(
  reader: Reader,
  configuration: Configuration,
  cache?: SourceCache,
  covered?: readonly string[],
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
      id: digest([keepsAddOns, ...scaled]),
      keeps: (_object, profile) => scaled.has(profile.key) || (keepsAddOns && isAddOn(profile)),
    },
    cache,
  });
}

function factsOf(
  { feature, calls, isOpen }: Weighed,
  search: CallerSearch,
  possible: PossibleCallers,
  { stored }: Configuration,
): CallerFacts {
  const before = formerCallersOf(feature.id, workloadKeysOf(feature), stored.memory);
  const isRunning = calls.workloads.some(({ key }) => {
    const object = search.objects.get(key);
    return !object || countOf(object) > 0;
  });
  const isHeeded = isOpen && feature.spec.possibleCallers !== "Ignore" && calls.workloads.length > 0;
  return {
    suspicion: isHeeded ? possible.of(calls, before) : NO_SUSPICION,
    isPartial: search.problems.some(({ subject }) => "kind" in subject && isWellKnown(subject)),
    fronts: feature.spec.traffic ? frontsOf(search.survey, calls.services) : [],
    remembered: callersToRemember(calls, before, { search, possible, isRunning, hasCaller: !isOpen }),
  };
}

/** An asker of a kind that was not read is let go as well: a well-known caller has taken its place, or its group is ignored. */
function excusedOf({ feature, calls }: Weighed, search: CallerSearch, { stored }: Configuration): Set<string> {
  const askers = own(stored.memory?.instances ?? {}, feature.id)?.askers ?? [];
  const unread = askers.filter(
    ({ source, rules }) =>
      rules.join() === BY_CALLING && (!search.searchesGroup(source.group) || !(search.isWhole || isWellKnown(source))),
  );
  return new Set([...calls.excused.map(({ key }) => key), ...unread.map(({ source }) => refKey(source))]);
}
