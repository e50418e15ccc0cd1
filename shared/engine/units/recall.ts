import { EMPTY_MEMORY, formerListersOf, type Asker, type InstanceMemory, type Memory } from "../../api/memory.ts";
import { unitKeyOf } from "../../api/unit-id.ts";
import { Graph } from "../judge/graph.ts";
import type { Snapshot, SourceMatch } from "../snapshot/snapshot.ts";
import { MAX_ASKERS, reconsider } from "./askers.ts";
import { sourceKey } from "../../features/instance-name.ts";
import { isOurs, unitIdOf } from "../../features/ownership.ts";
import { refKey } from "../../kubernetes/objects/object.ts";
import { groupBy, uniqueBy } from "../../util/collections.ts";
import { own } from "../../util/json.ts";
import { describeNeed } from "../../api/describe.ts";
import type { Unit } from "./unit.ts";

/** Rule 9, "only the asker lets go": which of a unit's remembered askers have gone silent with no change of their own. */

export interface Recalled {
  /** What is stored about it. */
  before: InstanceMemory;
  /** Set if its rules cannot be read, so that nothing can be learnt about who asks. Nothing of it is removed either. */
  isBlind: boolean;
  /** The units whose objects it has taken over, and what came with those. */
  formerOwners: string[];
  inherited: InstanceMemory[];
  silent: Asker[];
  /** The UID of the FeatureService in which it was last `Enabled`. */
  enabledIn?: string;
  /** Why it must be kept if it is unused. */
  cause?: string;
}

interface Context {
  snapshot: Snapshot;
  graph: Graph;
  stored: Memory;
  /** By the key of a source object: the results that leave open what it asks for. */
  unsettled: ReadonlyMap<string, SourceMatch[]>;
}

/** By the key of each unit. */
export function recall(units: readonly Unit[], graph: Graph, snapshot: Snapshot): Map<string, Recalled> {
  const context: Context = {
    snapshot,
    graph,
    stored: snapshot.stored.memory ?? EMPTY_MEMORY,
    unsettled: groupBy(
      snapshot.sourceMatches.filter(({ result }) => result.problem ?? result.undecided[0]),
      ({ source }) => sourceKey({ source }),
    ),
  };
  return new Map(units.flatMap((unit) => (unit.id.owner ? [[unit.key, recallOne(unit, context)]] : [])));
}

/** Missing or empty settings are a known state, in which askers go silent. Any other blocked pass knows too little. */
export function isMemoryFrozen({ pruneBlockedReason, settingsAreMissing }: Snapshot): boolean {
  return pruneBlockedReason !== undefined && !settingsAreMissing;
}

function recallOne(unit: Unit, context: Context): Recalled {
  const { snapshot, stored, graph } = context;
  const { key, owner } = unit;
  const before = own(stored.instances, key) ?? {};
  if (isMemoryFrozen(snapshot) || unit.faulty || unit.ownerDoubt)
    return { before, isBlind: true, formerOwners: [], inherited: [], silent: [] };

  const labels = unit.objects.filter(isOurs).map((object) => unitKeyOf(unitIdOf(object)));
  const formerOwners = [...new Set([...labels, ...formerListersOf(stored, [...unit.workloads])])].filter(
    (other) => other !== key,
  );
  // Memory comes with an object from another unit. If that one depends on this, this follows it anyway.
  const inherited = formerOwners
    .filter((from) => owner && !before.inheritedFrom?.includes(from))
    .flatMap((from) =>
      graph.nodes.get(from)?.dependsOn.includes(unit.feature) ? [] : (own(stored.instances, from) ?? []),
    );
  const uid = owner?.object.metadata.uid;
  const isEnabled = owner?.unconditional ?? owner?.spec.mode === "Enabled";
  // A change of mode is a person's decision. In a FeatureService that was made anew, only `Disabled` is one.
  const wasEnabled = uid !== undefined && own(stored.instances, unit.feature)?.enabledIn === uid;
  const remembered = owner?.spec.mode === "Disabled" || (wasEnabled && !isEnabled) ? [] : [before, ...inherited];
  const silent = silentAmong(
    remembered.flatMap(({ askers = [] }) => askers),
    unit,
    context,
  );
  const enabledIn = isEnabled && !unit.id.instance ? uid : remembered.find((one) => one.enabledIn)?.enabledIn;
  const cause = owner && whyHeld(silent, enabledIn, snapshot);
  return { before, isBlind: false, formerOwners, inherited, silent, enabledIn, cause };
}

function silentAmong(askers: readonly Asker[], unit: Unit, context: Context): Asker[] {
  if (askers.length === 0) return [];
  const { snapshot, graph } = context;
  const heard = new Set(
    graph.into(unit.key).flatMap(({ from, doubt }) => (from && "kind" in from && !doubt ? refKey(from) : [])),
  );
  const isExcused = ({ source }: Asker): boolean => snapshot.excused.get(unit.feature)?.has(refKey(source)) === true;
  return uniqueBy(askers, ({ source }) => refKey(source))
    .flatMap((asker) =>
      heard.has(refKey(asker.source)) || isExcused(asker)
        ? []
        : (reconsider(asker, isCertain(asker, unit, context), snapshot) ?? []),
    )
    .slice(0, MAX_ASKERS);
}

function isCertain({ source }: Asker, { feature }: Unit, { snapshot, unsettled }: Context): boolean {
  const isOpen = ({ result }: SourceMatch): boolean =>
    result.problem !== undefined || result.undecided.some(([id]) => id === feature);
  return (
    !snapshot.unknownCauses.some(({ features }) => features === "all" || features.includes(feature)) &&
    !unsettled.get(sourceKey({ source }))?.some(isOpen)
  );
}

function whyHeld(askers: readonly Asker[], enabledIn: string | undefined, snapshot: Snapshot): string | undefined {
  const asker = askers.find(({ unheard }) => unheard) ?? askers[0];
  if (!asker)
    return enabledIn && "it was Enabled in a FeatureService that has since been replaced, so its mode was lost";
  const state = snapshot.askers.get(refKey(asker.source));
  if (!asker.unheard && state?.state === "unreadable") {
    return `${describeNeed(asker)} needed it, and cannot be read to see whether it has changed: ${state.cause}`;
  }
  return `${describeNeed(asker)} stopped counting through no change of its own, so a rule, a source or a name has changed`;
}
