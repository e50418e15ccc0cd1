import type { RecordedScope } from "../../api/record.ts";
import { kindRef, refKey, versionOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import { MatchCache } from "../../openapi/match-cache.ts";
import { compileRules } from "../../openapi/rules.ts";
import { sameJson } from "../../util/json.ts";
import { runningInstances } from "../../features/ownership.ts";
import { absentFeatures } from "./absent.ts";
import { observeAskers } from "./askers.ts";
import { observeCallers, type CallerOptions } from "../callers/observe-callers.ts";
import type { CallerSearch } from "../callers/search.ts";
import { cluesOf } from "./clues.ts";
import { observeConfiguration } from "../../reading/configuration.ts";
import { observeInventory } from "../../reading/inventory.ts";
import type { Evaluator } from "./match-object.ts";
import { withPolicies } from "./policies.ts";
import { observePrerequisites } from "./prerequisites.ts";
import type { Reader } from "../../reading/reader.ts";
import { type Snapshot } from "../snapshot/snapshot.ts";
import { SourceCache } from "../../reading/source-cache.ts";
import { observeSourceMatches } from "./source-matches.ts";
import { TextKeeper } from "./text-keeper.ts";
import { observeWorkloads } from "../../reading/workloads.ts";
import { observeStoredData } from "./stored-data.ts";
import type { BareDefinition } from "../../reading/definition-sources.ts";
import { mergeIssues, type Configuration, type ReadIssues } from "../../reading/state.ts";
import { withoutOwnAskers } from "./own-askers.ts";
import { declaredBy, type Declared } from "../../features/feature.ts";
import { sortedBy } from "../../util/collections.ts";
import { workloadOfKey } from "../../api/sleep.ts";
import { isSubstantial } from "../../features/keep.ts";
import { isWellKnown } from "../../add-ons/kinds.ts";
import { storedVersionOf } from "../../api/stored.ts";
import { confinedTo, onlyIn, withoutCallers } from "./partial.ts";
import type { ObservedReports } from "../../reading/stored.ts";

/** Files to read as if they had been applied. They stand for configuration and demand, never for a live object. */
export interface Proposal {
  overlay: (base: Reader) => Reader;
  /** Those of the objects in the files. */
  names: ReadonlySet<string>;
  definitions: readonly BareDefinition[];
  /** Set if there is no cluster under them, so that nothing can have been installed or left out. */
  standsAlone?: boolean;
}

/** What a caller can add to an observation. */
export interface ObserveInputs {
  proposed?: Proposal;
  /** Scopes to list besides those that the record and the features name. */
  extraScopes?: readonly RecordedScope[];
  /** Without it, every object is read whole. */
  sourceCache?: SourceCache;
}

/** What `scan` has read already, with the same reader, and the add-ons with no owner that it asks about. */
export interface Surveyed extends Pick<CallerOptions, "listed"> {
  configuration: Configuration & ReadIssues;
  search: CallerSearch;
  unowned: (owned: readonly Declared[]) => Declared[];
}

export interface ObserveOptions extends ObserveInputs {
  surveyed?: Surveyed;
  /** Set if the ServiceReports are being read already. */
  reports?: Promise<ObservedReports>;
  /** Keep the large values in per-definition ConfigMaps, which only a diff needs. */
  wholeObjects?: boolean;
  /** The last snapshot of this pass. Texts that are the same in both are held in memory once. */
  previous?: Snapshot;
  /** Leave out the objects of features that are known to have none. The snapshot names those as `unlisted`. */
  skipsAbsent?: boolean;
  /** Read demand last, so that it is as fresh as it can be. */
  precedesDeletes?: boolean;
  /** It only looks at what this pass's writes have done. The kinds that no watcher follows are then not searched again. */
  followsWrites?: boolean;
  /** Leave out all that takes a search for callers. If there is any such thing, the snapshot `isPartial`. */
  skipsCallers?: boolean;
  /** Read only these namespaces, and only what shows that a workload there must wake. The snapshot `isPartial`. */
  within?: readonly string[];
  looksAhead?: boolean;
  /** Only these features' objects are read again. The rest is taken from `snapshot`. */
  narrowTo?: { features: ReadonlySet<string>; snapshot: Snapshot };
}

/** Results by the text of a definition, which hold for any cluster. It never changes an answer. */
const matchCache = new MatchCache();

/**
 * Reads the present state: our own objects from `base`, and the configuration and demand also from the proposed files.
 * A failed read makes features `Unknown`. It throws only if nothing at all can be read.
 */
export async function observe(base: Reader, options: ObserveOptions = {}): Promise<Snapshot> {
  const {
    proposed,
    extraScopes = [],
    wholeObjects = false,
    previous,
    narrowTo,
    surveyed,
    within,
    looksAhead,
  } = options;
  const reader = proposed?.overlay(base) ?? (within ? confinedTo(within, base) : base);
  const sourceCache = ((proposed ?? within) ? undefined : options.sourceCache) ?? new SourceCache(Infinity);
  const readAt = base.now();
  const { search: earlierSearch, listed } = surveyed ?? {};
  const trustedSince = options.followsWrites ? previous?.passBeganAt : undefined;
  const expectsEveryKind = previous?.searchedEveryKind;
  const searching = {
    trustedSince,
    cache: sourceCache,
    search: earlierSearch,
    listed,
    expectsEveryKind,
    looksAhead,
    onlyWakes: within !== undefined,
  };
  if (!previous && !options.skipsCallers)
    sourceCache.checkAhead(
      reader,
      (purpose, { type }) => purpose === "policies" || (purpose === "callers" && isWellKnown(kindRef(type))),
    );
  const whole = surveyed?.configuration ?? (await observeConfiguration(reader, sourceCache, previous, options.reports));
  sourceCache.confirmAhead(reader, storedVersionOf(whole.stored));
  const lacksCallers =
    options.skipsCallers && [...whole.features, ...whole.policies].some(({ spec }) => spec.findCallers);
  const isPartial = lacksCallers || within !== undefined;
  const installed = within ? onlyIn(within, whole) : lacksCallers ? withoutCallers(whole) : whole;
  const { search, units, ...covered } = await withPolicies(reader, installed, searching);
  const owned = sortedBy([...installed.features.map(declaredBy), ...units], ({ key }) => key);
  const configuration = { ...covered, declared: [...owned, ...(surveyed?.unowned(owned) ?? [])] };
  const { features, stored } = configuration;

  const recorded = [...extraScopes, ...stored.record.places];
  const absent = options.skipsAbsent ? absentFeatures(configuration, recorded) : [];
  const unlisted = new Set(within ? features.map(({ id }) => id) : absent);
  const isNarrowed = narrowTo && isSameConfiguration(configuration, narrowTo.snapshot);
  const earlier = isNarrowed ? { inventory: narrowTo.snapshot.inventory, reread: narrowTo.features } : undefined;
  const inventoryRead = observeInventory(base, features, { recorded, wholeObjects, skipped: unlisted, earlier });
  const perDefinition = features.filter(({ spec }) => spec.perDefinition);
  const readFirst = options.precedesDeletes || perDefinition.length > 0 ? await inventoryRead : undefined;
  const running = runningInstances([...(readFirst?.inventory.objects.values() ?? [])].filter(isSubstantial));
  const rules = compileRules(features);
  const evaluator: Evaluator = {
    rules,
    evaluate: (text, holder) => matchCache.evaluate(text, rules, holder),
    keeper: new TextKeeper(perDefinition, running, previous?.sourceMatches ?? []),
    clues: cluesOf(features),
  };
  const callersRead = observeCallers(reader, configuration, { ...searching, search });
  const isLive = ([, { metadata }]: [string, KubeObject]): boolean => !proposed?.names.has(metadata.name);
  const [demand, called, live, { workloads, goneNamespaces, ...workloadIssues }] = await Promise.all([
    within || (surveyed && features.length === 0)
      ? { sourceMatches: [], ...mergeIssues() }
      : observeSourceMatches(
          reader,
          configuration,
          evaluator,
          proposed?.definitions ?? [],
          sourceCache,
          previous?.passBeganAt,
        ),
    callersRead,
    inventoryRead,
    callersRead.then((found) =>
      observeWorkloads(base, configuration, new Map([...(search?.objects ?? found.workloads)].filter(isLive))),
    ),
  ]);
  const context = { ...configuration, workloads, cache: sourceCache, search: called.search };
  const { sourceMatches, excused } = await withoutOwnAskers(reader, demand.sourceMatches, context);
  const callers = [...called.callers.values()].flatMap((facts) => facts.callers);
  sourceCache.forgetUnused(base.now());

  const [askers, lacking, holdsData] = await Promise.all([
    observeAskers(reader, within ? undefined : stored.memory, [...sourceMatches, ...callers]),
    observePrerequisites(base, features, rules, demand.sourceMatches, live.inventory),
    observeStoredData(reader, workloads, called.search?.survey),
  ]);
  const excusedFor = (id: string): Set<string> =>
    new Set([...(excused.get(id) ?? []), ...(called.excused.get(id) ?? [])]);
  return {
    ...configuration,
    ...(proposed?.standsAlone && { installation: undefined }),
    ...mergeIssues(configuration, demand, called, live, workloadIssues),
    now: base.now(),
    passBeganAt: previous?.passBeganAt ?? readAt,
    readAt,
    isPartial,
    within,
    // Only the search shows that a workload which matches a rule is asleep.
    sourceMatches: isPartial
      ? sourceMatches.filter(({ source }) => !("kind" in source && workloadOfKey(refKey(source))))
      : sourceMatches,
    ...(isNarrowed && { narrowedTo: narrowTo.features }),
    unlisted,
    callers: called.callers,
    evidence: [],
    excused: new Map(owned.map(({ key }) => [key, excusedFor(key)])),
    searchedEveryKind: called.searchedEveryKind,
    workloads,
    holdsData,
    goneNamespaces,
    askers,
    lacking,
    inventory: live.inventory,
  };
}

/** The snapshot, with the objects of these `unlisted` features looked for after all. */
export async function observeUnlisted(
  reader: Reader,
  snapshot: Snapshot,
  reread: ReadonlySet<string>,
  { extraScopes = [], wholeObjects = false }: ObserveOptions,
): Promise<Snapshot> {
  const unlisted = new Set([...snapshot.unlisted].filter((id) => !reread.has(id)));
  const { inventory, ...issues } = await observeInventory(reader, snapshot.features, {
    recorded: [...extraScopes, ...snapshot.stored.record.places],
    wholeObjects,
    skipped: unlisted,
    earlier: { inventory: snapshot.inventory, reread },
  });
  return { ...snapshot, ...mergeIssues(snapshot, issues), inventory, unlisted, now: reader.now() };
}

function isSameConfiguration(...both: Pick<Snapshot, "declared" | "stored">[]): boolean {
  const [a, b] = both.map(({ declared, stored }) => [
    declared.map(({ owner }) => [owner?.object.metadata.uid, owner?.object.metadata.generation]),
    stored.configMap && versionOf(stored.configMap),
  ]);
  return sameJson(a, b);
}
