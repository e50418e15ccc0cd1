import { EMPTY_MEMORY, type InstanceMemory, type Memory } from "../../api/memory.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { isOurs, unitIdOf } from "../../features/ownership.ts";
import { sameJson, type JsonObject } from "../../util/json.ts";
import { unitKeyOf } from "../../api/unit-id.ts";
import { defaultSettings, type Settings } from "../../api/settings.ts";
import { clip } from "../../util/text.ts";

/** The whole memory as it must now stand. */
export function planMemory(
  entries: ReadonlyMap<string, InstanceMemory>,
  sleeping: Memory["sleeping"],
  snapshot: Snapshot,
): Memory {
  const stored = snapshot.stored.memory ?? EMPTY_MEMORY;
  const { scopes, objects } = snapshot.inventory;
  const labelled = new Set([...objects.values()].filter(isOurs).map((object) => unitKeyOf(unitIdOf(object))));
  const seesAll =
    !snapshot.pruneBlockedReason &&
    [...scopes.values()].every(({ state }) => state !== "failed") &&
    [...snapshot.featureKinds.values()].every(({ listFailure }) => !listFailure);
  // A unit is forgotten only once it is known to have no objects.
  const outOfSight = Object.entries(stored.instances).filter(
    ([id]) => !entries.has(id) && (!seesAll || labelled.has(id)),
  );
  // A held object keeps its old label, and a later heir inherits by that label. So the old entry follows the new one.
  const heirs = [...entries.values()].filter(({ inheritedFrom }) => inheritedFrom);
  const current = outOfSight.map(([id, memory]): [string, InstanceMemory] => {
    const heir = heirs.find(({ inheritedFrom }) => inheritedFrom?.includes(id));
    return [id, heir ? { ...heir, inheritedFrom: undefined, announced: undefined } : memory];
  });
  const instances = [...entries, ...current].filter(([, memory]) =>
    Object.values(memory).some((one) => one !== undefined),
  );
  if (instances.length === 0) return { ...EMPTY_MEMORY, sleeping };
  // While the settings are missing, the summary of the lost ones stays, so that `install` can say what they were.
  const settings = snapshot.pruneBlockedReason ? stored.settings : { summary: summaryOf(snapshot.settings) };
  return { ...EMPTY_MEMORY, settings, instances: Object.fromEntries(instances), sleeping };
}

function summaryOf(settings: Settings): string {
  const defaults: JsonObject = defaultSettings();
  const chosen = Object.entries(settings).filter(([field, value]) => !sameJson(value, defaults[field]));
  return clip(JSON.stringify(Object.fromEntries(chosen)), 4_000);
}
