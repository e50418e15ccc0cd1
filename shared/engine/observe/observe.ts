import { overlayReader } from "../../../cli/operations/files/overlay-reader.ts";
import type { RecordedScope } from "../../api/record.ts";
import type { KubeObject } from "../../kubernetes/objects/object.ts";
import type { MatchCache } from "../../openapi/match-cache.ts";
import { compileRules, evaluateDefinition } from "../../openapi/match.ts";
import { runningInstances } from "../render/instances.ts";
import { observeConfiguration } from "./configuration.ts";
import { observeInventory } from "./inventory.ts";
import type { Reader } from "./reader.ts";
import type { Snapshot } from "./snapshot.ts";
import { observeSourceMatches, type BareDefinition } from "./source-matches.ts";
import { TextKeeper } from "./text-keeper.ts";

export interface ObserveOptions {
  cache?: MatchCache;
  /** Read as if they had been applied. They stand for configuration and demand, never for a live object. */
  files?: { objects: readonly KubeObject[]; definitions: readonly BareDefinition[] };
  /** Places to look in beyond those that the record and the features name. */
  alsoIn?: readonly RecordedScope[];
  /** Read demand after all else, so that it is as fresh as can be for the deletes that follow. */
  demandLast?: boolean;
}

/** Reads the present state. A failed read becomes a doubt; it throws only if nothing can be read. */
export async function observe(
  base: Reader,
  { cache, files, alsoIn = [], demandLast }: ObserveOptions = {},
): Promise<Snapshot> {
  const reader = files ? overlayReader(base, files.objects) : base;
  const configuration = await observeConfiguration(reader);
  const { settings, features, stored } = configuration;

  const inventoryRead = observeInventory(base, features, [...alsoIn, ...stored.record.places]);
  const perDefinition = features.filter(({ spec }) => spec.perDefinition);
  const inventoryFirst = demandLast || perDefinition.length > 0 ? await inventoryRead : undefined;
  const running = runningInstances(inventoryFirst?.inventory.objects.values() ?? []);
  const rules = compileRules(features);
  const judges = {
    rules,
    evaluate: (text: string) => (cache ? cache.evaluate(text, rules) : evaluateDefinition(text, rules)),
    keeper: new TextKeeper(perDefinition, running),
  };
  const [demand, inventory] = await Promise.all([
    observeSourceMatches(reader, settings, judges, files?.definitions ?? []),
    inventoryRead,
  ]);

  const parts = [configuration, demand, inventory];
  return {
    ...configuration,
    now: base.now(),
    sourceMatches: demand.sourceMatches,
    inventory: inventory.inventory,
    unknownCauses: parts.flatMap(({ unknownCauses }) => unknownCauses),
    problems: parts.flatMap(({ problems }) => problems),
    warnings: parts.flatMap(({ warnings }) => warnings),
  };
}
