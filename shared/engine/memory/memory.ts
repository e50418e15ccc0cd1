import { EMPTY_MEMORY, type InstanceMemory, type Memory } from "../../api/memory.ts";
import {
  garbledText,
  packPolicyState,
  splitPolicyState,
  type PassRecord,
  type RecordContent,
} from "../../api/record.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { isOurs, unitIdOf } from "../../features/ownership.ts";
import { sameJson, type JsonObject } from "../../util/json.ts";
import { groupBy, sortedBy } from "../../util/collections.ts";
import { parseUnitKey, unitKeyOf } from "../../api/unit-id.ts";
import { defaultSettings, type Settings } from "../../api/settings.ts";
import { clip } from "../../util/text.ts";

export const MAX_MEMORY_BYTES = 400_000;
/** For what policies store: before it is compressed, and after. */
const MAX_POLICY_MEMORY_BYTES = 8_000_000;
const MAX_PACKED_BYTES = 600_000;
/** A ConfigMap holds 1 MiB. The record comes first, since nothing is created or removed without it. */
const MAX_CONFIG_MAP_BYTES = 1_000_000;

/** The whole memory as it must now stand. The counts of sleeping workloads are never left out to make room. */
export function planMemory(
  entries: ReadonlyMap<string, InstanceMemory>,
  sleeping: Memory["sleeping"],
  snapshot: Snapshot,
  record: PassRecord,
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
  const all = [...entries, ...current].filter(([, memory]) => !sameJson(memory, {}));

  const taken = bytesOf(splitPolicyState({ record, memory: { ...EMPTY_MEMORY, sleeping } }).plain);
  const room = MAX_CONFIG_MAP_BYTES - taken - bytesOf(garbledText(snapshot.stored) ?? "");
  const parts = groupBy(all, ([key]) => (parseUnitKey(key).addOn ? "packed" : "plain"));
  const packed = withinPackedBudget(parts.get("packed") ?? [], { record, memory: { ...EMPTY_MEMORY, sleeping } });
  const plain = parts.get("plain") ?? [];
  const instances = [...withinBudget(plain, Math.min(MAX_MEMORY_BYTES, room - packed.bytes)), ...packed.entries];
  if (instances.length === 0) return { ...EMPTY_MEMORY, sleeping };
  // While the settings are missing, the summary of the lost ones stays, so that `install` can say what they were.
  const settings = snapshot.pruneBlockedReason ? stored.settings : { summary: summaryOf(snapshot.settings) };
  return { ...EMPTY_MEMORY, settings, instances: Object.fromEntries(sortedBy(instances, ([id]) => id)), sleeping };
}

function summaryOf(settings: Settings): string {
  const defaults: JsonObject = defaultSettings();
  const chosen = Object.entries(settings).filter(([field, value]) => !sameJson(value, defaults[field]));
  return clip(JSON.stringify(Object.fromEntries(chosen)), 4_000);
}

function bytesOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

function withinPackedBudget(
  all: [string, InstanceMemory][],
  { record, memory }: Required<RecordContent>,
): { entries: [string, InstanceMemory][]; bytes: number } {
  for (let budget = MAX_POLICY_MEMORY_BYTES; ; budget /= 2) {
    const entries = withinBudget(all, budget);
    const { state } = splitPolicyState({ record, memory: { ...memory, instances: Object.fromEntries(entries) } });
    const bytes = state ? packPolicyState(state).length : 0;
    if (bytes <= MAX_PACKED_BYTES || entries.length === 0) return { entries, bytes };
  }
}

/** Holds come first, then plain features, then per-definition instances. One that is left out has no memory. */
function withinBudget(entries: [string, InstanceMemory][], budget: number): [string, InstanceMemory][] {
  const rank = ([id, { askers, seen }]: [string, InstanceMemory]): string => {
    const isHeld = askers?.some(({ unheard }) => unheard);
    return `${Number(!isHeld)}${Number(id.includes("/") && !seen)}${Number(!askers)}${id}`;
  };
  let used = 0;
  return sortedBy(entries, rank).filter((entry) => (used += bytesOf(entry)) <= budget);
}
