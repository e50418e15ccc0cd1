import { isAddOn } from "../../add-ons/add-on.ts";
import { isWellKnown } from "../../add-ons/kinds.ts";
import type { PossibleCallers } from "../../add-ons/possible-callers.ts";
import { NO_SUSPICION } from "../../add-ons/suspects.ts";
import { countOf, workloadKey } from "../../api/sleep.ts";
import { refKey, type KubeObject } from "../../kubernetes/objects/object.ts";
import { sortedBy } from "../../util/collections.ts";
import { digest, own } from "../../util/json.ts";
import type { Reader } from "../../reading/reader.ts";
import type { CallerFacts, Snapshot } from "../snapshot/snapshot.ts";
import { callersToRemember, formerCallersOf } from "./former-callers.ts";
import { CallerSearch, unsearchedWarnings, type SearchOptions } from "./search.ts";
import { BY_CALLING } from "../../api/feature-service.ts";
import { frontsOf } from "../../traffic/subject.ts";
import type { Configuration, ReadIssues, UnknownCause } from "../../reading/state.ts";
import { parseUnitKey } from "../../api/unit-id.ts";
import { weigh, type Weighed } from "./weigh.ts";
import { objectKeysOf } from "../../features/feature.ts";
import { describeNotice } from "../../api/describe.ts";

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
  const weighAll = (): Weighed[] => weigh(units, search, configuration);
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
  const ids = units.map(({ key }) => key);
  return {
    workloads: search.objects,
    search,
    callers: new Map(
      weighed.map((one) => [one.unit.key, factsOf(one, search, possible, configuration, options.listed)]),
    ),
    excused: new Map(weighed.map((one) => [one.unit.key, excusedOf(one, search, configuration)])),
    searchedEveryKind: isAnyOpen(),
    // What could not be read matters only to a unit that has no caller.
    problems: isAnyOpen() ? problems : [],
    warnings: isAnyOpen() ? unsearchedWarnings(possible) : [],
    unknownCauses: [
      ...problems.map((problem): UnknownCause => ({
        features: ids,
        message: describeNotice(problem),
        onlyDemand: true,
      })),
      ...weighed.flatMap(({ unit, calls: { services, workloads } }): UnknownCause[] => {
        const message = workloads.length > 0 ? NO_SERVICE : NO_WORKLOAD;
        return services.length > 0 ? [] : [{ features: [unit.key], message, onlyDemand: true }];
      }),
    ],
  };
}

/** The keys of the workloads that a pass must read whole, beside the add-ons under policies. */
export function scaledKeysOf({ features, stored }: Pick<Configuration, "features" | "stored">): Set<string> {
  const listed = features.flatMap(({ spec }) => spec.scaleToZero ?? []).map(workloadKey);
  const asleep = Object.entries(stored.memory?.sleeping ?? {}).flatMap(([key, { feature }]) =>
    parseUnitKey(feature).addOn ? [] : key,
  );
  return new Set([...listed, ...asleep].toSorted());
}

/** `covered` are the namespaces in which policies look for add-ons. */
export function searchFor(
  reader: Reader,
  configuration: Configuration,
  { cache, trustedSince }: CallerOptions,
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
    trustedSince,
  });
}

function factsOf(
  { unit, calls, callers, isOpen }: Weighed,
  search: CallerSearch,
  possible: PossibleCallers,
  { stored }: Configuration,
  listed?: number,
): CallerFacts {
  const before = formerCallersOf(unit.partOf ?? unit.key, objectKeysOf(unit), stored.memory);
  const isRunning = calls.workloads.some(({ key }) => {
    const object = search.objects.get(key);
    return !object || countOf(object) > 0;
  });
  const isHeeded = isOpen && unit.spec.possibleCallers !== "Ignore" && calls.workloads.length > 0;
  return {
    callers,
    pulls: calls.pulls.map(({ profile, at }) => ({ source: profile.ref, at })),
    suspicion: isHeeded ? possible.of(calls, before, listed) : NO_SUSPICION,
    isPartial: search.problems.some(({ subject }) => "kind" in subject && isWellKnown(subject)),
    fronts: unit.spec.traffic ? frontsOf(search.survey, calls.services) : [],
    remembered: unit.owner && callersToRemember(calls, before, { search, possible, isRunning, hasCaller: !isOpen }),
  };
}

/** An asker of a kind that was not read is let go as well: a well-known caller has taken its place, or its group is ignored. */
function excusedOf({ unit, calls }: Weighed, search: CallerSearch, { stored }: Configuration): Set<string> {
  const askers = own(stored.memory?.instances ?? {}, unit.key)?.askers ?? [];
  const unread = askers.filter(
    ({ source, rules }) =>
      rules.join() === BY_CALLING && (!search.searchesGroup(source.group) || !(search.isWhole || isWellKnown(source))),
  );
  return new Set([...calls.excused.map(({ key }) => key), ...unread.map(({ source }) => refKey(source))]);
}
