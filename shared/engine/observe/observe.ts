import type { Reader } from "./reader.ts";
import { observeSourceMatches, type BareDefinition } from "./source-matches.ts";
import type { RecordedScope } from "../../api/record.ts";
import { mergeIssues, type Snapshot, type Configuration, type DemandInputs } from "./snapshot.ts";
import { MatchCache } from "../../openapi/match-cache.ts";
import type { Client } from "../../kubernetes/client/client.ts";
import { ClusterReader } from "./cluster-reader.ts";
import { RecordingReader } from "./recording-reader.ts";
import { formatDuration } from "../../util/duration.ts";
import { observeConfiguration } from "./configuration.ts";
import { observeInventory } from "./inventory.ts";
import { observeWorkloads } from "./workloads.ts";
import { runningInstances } from "../features/ownership.ts";
import { compileRules } from "../../openapi/rules.ts";
import { evaluateDefinition, type DefinitionOptions } from "../../openapi/match.ts";
import { TextKeeper } from "./text-keeper.ts";
import { observeAskers } from "./askers.ts";
import { observePrerequisites } from "./prerequisites.ts";
import { withoutOwnRelease } from "./own-release.ts";
import type { Demand } from "../../api/report.ts";
import { SourceCache } from "./source-cache.ts";
import { absentFeatures, dormantFeatures } from "./dormant.ts";
import { sameJson } from "../../util/json.ts";
import { versionOf } from "../../kubernetes/objects/object.ts";

export interface ObserveOptions {
  /** Files to read as if they had been applied. They stand for configuration and demand, never for a live object. */
  proposed?: { overlay: (base: Reader) => Reader; definitions: readonly BareDefinition[] };
  /** Scopes to list besides those that the record and the features name. */
  extraScopes?: readonly RecordedScope[];
  /** Keep the large values in per-definition ConfigMaps, which only a diff needs. */
  wholeObjects?: boolean;
  /** The last snapshot of this pass. Texts that are the same in both are held in memory once. */
  previous?: Snapshot;
  /** Without it, every definition is read whole. */
  sourceCache?: SourceCache;
  /** Works out demand, which is a later stage. With it, the objects of dormant features are not listed. */
  resolveDemands?: (snapshot: DemandInputs) => ReadonlyMap<string, { demand: Demand }>;
  /** Between two batches of deletes: the features whose objects are read again. The rest is taken from `snapshot`. */
  narrowTo?: { features: ReadonlySet<string>; snapshot: Snapshot };
}

/** A read that took longer is confirmed before deletes. Confirming may take up to the second, which leaves time to send them. */
const QUICK_READ_MS = 5_000;
const MAX_CONFIRMATION_MS = 8_000;
const MAX_SLOW_READS = 2;

/** Results by the text of a definition, which hold for any cluster. It never changes an answer. */
const warmCache = new MatchCache();

export function observeCluster(client: Client, options: ObserveOptions = {}): Promise<Snapshot> {
  return observe(new ClusterReader(client), options, warmCache);
}

/** An observation that is fresh enough to delete by, or that says why it is not. */
export async function observeBeforeDeletes(client: Client, options: ObserveOptions): Promise<Snapshot> {
  for (let reads = 1; ; reads++) {
    const base = new ClusterReader(client);
    const recording = new RecordingReader(base);
    const snapshot = await read(base, recording, options, warmCache);
    const tookMs = snapshot.now - snapshot.readAt;
    if (tookMs <= QUICK_READ_MS) return snapshot;

    const isCurrent = await recording.isCurrent(new ClusterReader(client));
    const now = client.now();
    const slow = `reading demand took ${formatDuration(tookMs)}`;
    if (now - snapshot.now > MAX_CONFIRMATION_MS) {
      return { ...snapshot, staleBecause: `${slow}, and confirming it ${formatDuration(now - snapshot.now)}` };
    }
    if (isCurrent) return { ...snapshot, readAt: snapshot.now };
    if (reads === MAX_SLOW_READS) return { ...snapshot, staleBecause: `${slow}, and each time it changed meanwhile` };
  }
}

/** Reads the present state. A failed read makes features `Unknown`; it throws only if nothing at all can be read. */
export function observe(base: Reader, options: ObserveOptions = {}, cache?: MatchCache): Promise<Snapshot> {
  return read(base, options.proposed?.overlay(base) ?? base, options, cache);
}

/** Our own objects are read from `base`; the configuration and demand from `reader`. */
async function read(base: Reader, reader: Reader, options: ObserveOptions, cache?: MatchCache): Promise<Snapshot> {
  const { proposed, extraScopes = [], wholeObjects = false, previous, resolveDemands, narrowTo } = options;
  const readAt = base.now();
  const configuration = await observeConfiguration(reader);
  const { features, stored } = configuration;

  const recorded = [...extraScopes, ...stored.record.places];
  const absent = resolveDemands ? absentFeatures(configuration, recorded) : new Set<string>();
  const isNarrowed = narrowTo && isSameConfiguration(configuration, narrowTo.snapshot);
  const earlier = isNarrowed ? { inventory: narrowTo.snapshot.inventory, reread: narrowTo.features } : undefined;
  const inventoryRead = observeInventory(base, features, { recorded, wholeObjects, skipped: absent, earlier });
  const workloadsRead = observeWorkloads(base, configuration);
  const perDefinition = features.filter(({ spec }) => spec.perDefinition);
  // Demand is read last where deletes may follow, so that it is as fresh as it can be.
  const readFirst = reader instanceof RecordingReader || perDefinition.length > 0 ? await inventoryRead : undefined;
  const running = runningInstances(readFirst?.inventory.objects.values() ?? []);
  const rules = compileRules(features);
  const evaluator = {
    rules,
    evaluate: (text: string, holder: DefinitionOptions) =>
      cache ? cache.evaluate(text, rules, holder) : evaluateDefinition(text, rules, holder),
    keeper: new TextKeeper(perDefinition, running, previous?.sourceMatches ?? []),
  };
  const [demand, first, { workloads, ...workloadIssues }] = await Promise.all([
    observeSourceMatches(
      reader,
      configuration,
      evaluator,
      proposed?.definitions ?? [],
      proposed ? undefined : options.sourceCache,
    ),
    inventoryRead,
    workloadsRead,
  ]);
  const sourceMatches = withoutOwnRelease(demand.sourceMatches, { features, workloads, stored });

  let live = first;
  if (resolveDemands && absent.size > 0) {
    const demands = resolveDemands({ ...configuration, ...mergeIssues(demand, first, workloadIssues), sourceMatches });
    const seen = previous ? [previous.inventory, first.inventory] : [first.inventory];
    const skipped = dormantFeatures(absent, features, (id) => demands.get(id)?.demand, seen);
    const reread = new Set([...absent].filter((id) => !skipped.has(id)));
    const rest = { recorded, wholeObjects, skipped, earlier: { inventory: first.inventory, reread } };
    if (reread.size > 0) live = await observeInventory(base, features, rest);
  }

  const [askers, lacking] = await Promise.all([
    observeAskers(reader, stored.memory, demand.sourceMatches),
    observePrerequisites(base, features, rules, demand.sourceMatches, live.inventory),
  ]);
  return {
    ...configuration,
    ...mergeIssues(configuration, demand, live, workloadIssues),
    now: base.now(),
    readAt,
    sourceMatches,
    ...(isNarrowed && { narrowedTo: narrowTo.features }),
    workloads,
    askers,
    lacking,
    inventory: live.inventory,
  };
}

function isSameConfiguration(...both: [Configuration, Configuration]): boolean {
  const [a, b] = both.map(({ features, stored }) => [
    features.map(({ object: { metadata } }) => [metadata.uid, metadata.generation]),
    stored.configMap && versionOf(stored.configMap),
  ]);
  return sameJson(a, b);
}
