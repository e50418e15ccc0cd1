import { EMPTY_MEMORY, MEMORY_VERSION, type InstanceMemory, type Memory } from "../../api/memory.ts";
import { packPolicyState, splitPolicyState } from "../../api/policy-state.ts";
import type { RecordContent } from "../../api/record-schema.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { garbledText, type PassRecord } from "../../api/record.ts";
import { isOurs, unitIdOf } from "../../features/ownership.ts";
import { sameJson } from "../../util/json.ts";
import { isMemoryFrozen } from "../units/recall.ts";
import { featureMemoryOf, settingsMemoryOf } from "../units/edits.ts";
import { groupBy, sortedBy } from "../../util/collections.ts";
import { parseUnitKey, unitKeyOf } from "../../api/unit-id.ts";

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

  const isFrozen = isMemoryFrozen(snapshot);
  const asked = new Set(
    instances.flatMap(([key, { askers, enabledIn }]) =>
      (askers ?? enabledIn) ? unitKeyOf({ ...parseUnitKey(key), instance: undefined }) : [],
    ),
  );
  const features = new Map([
    ...Object.entries(stored.features),
    ...snapshot.declared.flatMap(({ key, owner }) =>
      owner && !owner.fault && !isFrozen && asked.has(key) ? [[key, featureMemoryOf(owner)] as const] : [],
    ),
  ]);
  return {
    version: MEMORY_VERSION,
    settings: isFrozen ? stored.settings : settingsOrLastKnown(snapshot, stored),
    features: Object.fromEntries(sortedBy(features, ([id]) => id).filter(([id]) => asked.has(id))),
    instances: Object.fromEntries(sortedBy(instances, ([id]) => id)),
    sleeping,
  };
}

/** While the settings are missing, the summary of the lost ones stays, so that `install` can say what they were. */
function settingsOrLastKnown(snapshot: Snapshot, { settings: before }: Memory): Memory["settings"] {
  const now = settingsMemoryOf(snapshot);
  return now && before && snapshot.pruneBlockedReason ? { ...now, summary: before.summary } : now;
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
