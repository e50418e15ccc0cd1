import type { RecordedScope } from "../../api/record.ts";
import type { Client } from "../../kubernetes/client/client.ts";
import { MatchCache } from "../../openapi/match-cache.ts";
import { compileRules, evaluateDefinition } from "../../openapi/match.ts";
import { runningInstances } from "../features/ownership.ts";
import { ClusterReader } from "./cluster-reader.ts";
import { observeConfiguration } from "./configuration.ts";
import { observeInventory } from "./inventory.ts";
import type { Reader } from "./reader.ts";
import { mergeIssues, type Snapshot } from "./snapshot.ts";
import { observeSourceMatches, type BareDefinition } from "./source-matches.ts";
import { TextKeeper } from "./text-keeper.ts";

export interface ObserveOptions {
  /** Files to read as if they had been applied. They stand for configuration and demand, never for a live object. */
  proposed?: { overlay: (base: Reader) => Reader; definitions: readonly BareDefinition[] };
  /** Scopes to list besides those that the record and the features name. */
  extraScopes?: readonly RecordedScope[];
  /** Read demand after all else, so that it is as fresh as possible for the deletes that follow. */
  demandLast?: boolean;
}

/** The only state that a warm function keeps about a cluster. It never changes an answer. */
const warmCache = new MatchCache();

export function observeCluster(client: Client, options: ObserveOptions = {}): Promise<Snapshot> {
  return observe(new ClusterReader(client), options, warmCache);
}

/** Reads the present state. A failed read makes features `Unknown`; it throws only if nothing at all can be read. */
export async function observe(base: Reader, options: ObserveOptions = {}, cache?: MatchCache): Promise<Snapshot> {
  const { proposed, extraScopes = [], demandLast } = options;
  const reader = proposed?.overlay(base) ?? base;
  const configuration = await observeConfiguration(reader);
  const { settings, features, stored } = configuration;

  const inventoryRead = observeInventory(base, features, [...extraScopes, ...stored.record.places]);
  const perDefinition = features.filter(({ spec }) => spec.perDefinition);
  const readFirst = demandLast || perDefinition.length > 0 ? await inventoryRead : undefined;
  const rules = compileRules(features);
  const evaluator = {
    rules,
    evaluate: (text: string) => (cache ? cache.evaluate(text, rules) : evaluateDefinition(text, rules)),
    keeper: new TextKeeper(perDefinition, runningInstances(readFirst?.inventory.objects.values() ?? [])),
  };
  const [demand, live] = await Promise.all([
    observeSourceMatches(reader, settings, evaluator, proposed?.definitions ?? []),
    inventoryRead,
  ]);
  return {
    ...configuration,
    ...mergeIssues(configuration, demand, live),
    now: base.now(),
    sourceMatches: demand.sourceMatches,
    inventory: live.inventory,
  };
}
