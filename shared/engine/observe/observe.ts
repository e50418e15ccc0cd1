import { overlayReader } from "../../../cli/operations/files/overlay-reader.ts";
import type { RecordedPlace } from "../../api/record.ts";
import type { KubeObject } from "../../kubernetes/objects/object.ts";
import type { VerdictCache } from "../../openapi/match-cache.ts";
import { compileRules, judgeDefinition } from "../../openapi/match.ts";
import { runningInstances } from "../render/instances.ts";
import { observeConfiguration } from "./configuration.ts";
import { observeLive } from "./inventory.ts";
import type { Reader } from "./reader.ts";
import type { World } from "./snapshot.ts";
import { observeEvidence, type BareDefinition } from "./source-matches.ts";
import { TextKeeper } from "./text-keeper.ts";

export interface ObserveOptions {
  cache?: VerdictCache;
  /** Read as if they had been applied. They stand for configuration and demand, never for a live object. */
  files?: { objects: readonly KubeObject[]; definitions: readonly BareDefinition[] };
  /** Places to look in beyond those that the record and the features name. */
  alsoIn?: readonly RecordedPlace[];
  /** Read demand after all else, so that it is as fresh as can be for the deletes that follow. */
  demandLast?: boolean;
}

/** Reads the present state. A failed read becomes a doubt; it throws only if nothing can be read. */
export async function observe(
  base: Reader,
  { cache, files, alsoIn = [], demandLast }: ObserveOptions = {},
): Promise<World> {
  const reader = files ? overlayReader(base, files.objects) : base;
  const configuration = await observeConfiguration(reader);
  const { settings, features, stored } = configuration;

  const liveRead = observeLive(base, features, [...alsoIn, ...stored.record.places]);
  const perDefinition = features.filter(({ spec }) => spec.perDefinition);
  const liveFirst = demandLast || perDefinition.length > 0 ? await liveRead : undefined;
  const running = runningInstances(liveFirst?.live.objects.values() ?? []);
  const rules = compileRules(features);
  const judges = {
    rules,
    judge: (text: string) => (cache ? cache.judge(text, rules) : judgeDefinition(text, rules)),
    keeper: new TextKeeper(perDefinition, running),
  };
  const [demand, live] = await Promise.all([
    observeEvidence(reader, settings, judges, files?.definitions ?? []),
    liveRead,
  ]);

  const parts = [configuration, demand, live];
  return {
    ...configuration,
    now: base.now(),
    evidence: demand.evidence,
    live: live.live,
    doubts: parts.flatMap(({ doubts }) => doubts),
    problems: parts.flatMap(({ problems }) => problems),
    warnings: parts.flatMap(({ warnings }) => warnings),
  };
}
