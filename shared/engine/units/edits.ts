import type { Feature } from "../../features/feature.ts";
import type { FeatureMemory, Memory } from "../../api/memory.ts";
import { ruleId } from "../../api/rule.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { sameJson, type JsonObject } from "../../util/json.ts";
import { defaultSettings, sourceId } from "../../api/settings.ts";
import { clip } from "../../util/text.ts";
import { hasCatalogRules } from "../../features/catalog-rules.ts";
import { BY_CALLING } from "../../api/feature-service.ts";

/** How our own side has been edited since the memory was written. */

/** A change to a list of rules or of sources, each known by its id. */
export interface ListEdit {
  before: readonly string[];
  after: readonly string[];
  /** Whether a person made it in the same object. Only then is a deletion a decision. */
  isDeliberate: boolean;
}

/** These stand among the ids of rules, for the two ways of asking that need no rule. */
export const BY_NAME = "x-housekeeper";
export const BY_MODE = "mode: Enabled";

const MAX_SUMMARY_LENGTH = 4_000;

export function modeOfFeature({ spec, unconditional }: Feature): string {
  return unconditional ? "Enabled" : (spec.mode ?? "Auto");
}

export function featureMemoryOf(feature: Feature): FeatureMemory {
  const { object, spec } = feature;
  const mode = modeOfFeature(feature);
  const rules = [
    ...(spec.neededWhen ?? []).map(ruleId),
    ...(spec.findCallers ? [BY_CALLING] : []),
    ...(spec.byName === false ? [] : [BY_NAME]),
    ...(mode === "Enabled" ? [BY_MODE] : []),
  ];
  return { uid: object.metadata.uid ?? "", mode, rules };
}

export function settingsMemoryOf({ settings, settingsId = "" }: Snapshot): Memory["settings"] {
  const defaults: JsonObject = defaultSettings();
  const chosen = Object.entries(settings).filter(([field, value]) => !sameJson(value, defaults[field]));
  return {
    id: settingsId,
    sources: settings.sources.map(sourceId),
    summary: clip(JSON.stringify(Object.fromEntries(chosen)), MAX_SUMMARY_LENGTH),
  };
}

export function rulesEdit(before: FeatureMemory | undefined, feature: Feature): ListEdit {
  const after = featureMemoryOf(feature);
  const isDeliberate = before?.uid === after.uid && !hasCatalogRules(feature.object);
  return { before: before?.rules ?? [], after: after.rules, isDeliberate };
}

export function sourcesEdit({ stored, settings, settingsId }: Snapshot): ListEdit {
  const before = stored.memory?.settings;
  const isDeliberate = Boolean(settingsId) && before?.id === settingsId;
  return { before: before?.sources ?? [], after: settings.sources.map(sourceId), isDeliberate };
}

/** Whether a person has changed the mode. `Disabled` is a decision even in a FeatureService that was made anew. */
export function isModeDecided(before: FeatureMemory | undefined, feature: Feature): boolean {
  const { uid, mode } = featureMemoryOf(feature);
  return mode === "Disabled" || (before?.uid === uid && before.mode !== mode);
}

/**
 * What has become of some rules or sources. If one is gone and new ones have come, it was edited, and they stand for
 * it from now on. So deleting a misspelt rule later is still seen as deleting the rule that it once was.
 */
export function follow(ids: readonly string[], { before, after, isDeliberate }: ListEdit): string[] | "deleted" {
  const remaining = ids.filter((id) => after.includes(id) || !before.includes(id));
  if (remaining.length === ids.length) return remaining;
  const successors = [...new Set([...remaining, ...after.filter((id) => !before.includes(id))])];
  return successors.length === 0 && isDeliberate ? "deleted" : successors;
}
