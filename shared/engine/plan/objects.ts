import type { Problem } from "../../api/report.ts";
import { changeOf, driverOf, neededObjectsOf, type JudgedUnit, type Step } from "../drivers/driver.ts";
import { planInstall } from "../drivers/installs.ts";
import { keptBy, orderInstalls } from "../drivers/reliance.ts";
import { mayBlock, whyNotReplaced } from "../drivers/replacement.ts";
import type { Mode } from "../judge/mode.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import type { Candidate } from "./guards.ts";
import { sleeperOf } from "../memory/sleeps.ts";
import { ownershipConflicts } from "../../features/claims.ts";
import { keepDirectiveOn } from "../../features/keep.ts";
import { keyOf } from "../../kubernetes/objects/object.ts";
import { groupBy } from "../../util/collections.ts";
import { own } from "../../util/json.ts";
import { whyNotServing } from "../../features/desired.ts";

/** What can be planned for each object without regard to time or to other units. */
export interface ObjectPlan {
  installs: Step[];
  unmarks: Step[];
  candidates: Candidate[];
  problems: Problem[];
}

interface Context {
  snapshot: Snapshot;
  mode: Mode;
  /** By key, with the cause: objects that two features declare, and objects that an invalid feature may declare. */
  contested: ReadonlyMap<string, string>;
  mentioned: ReadonlyMap<string, string>;
  /** By feature: its per-definition instances, which may rely on its shared objects. */
  instances: ReadonlyMap<string, JudgedUnit[]>;
}

export function planObjects(units: readonly JudgedUnit[], snapshot: Snapshot, mode: Mode): ObjectPlan {
  const { features } = snapshot;
  const context: Context = {
    snapshot,
    mode,
    contested: new Map(ownershipConflicts(features).map(({ key, message }) => [key, message])),
    mentioned: new Map(
      features.flatMap(({ id, mentions }) =>
        (mentions?.objects ?? []).map((key) => [key, `the invalid feature ${id} names it`]),
      ),
    ),
    instances: groupBy(
      units.filter(({ id }) => id.instance),
      ({ feature }) => feature,
    ),
  };
  // Units are sorted, so a feature's shared objects are planned before its per-definition instances.
  const installsOf = new Map<string, Step[]>();
  const parts = units.flatMap((unit) => {
    if (unit.objects.length + unit.desired.length === 0) return [];
    const part = planUnit(unit, (unit.id.instance && installsOf.get(unit.feature)) || [], context);
    installsOf.set(unit.key, part.installs);
    return part;
  });
  return {
    installs: parts.flatMap(({ installs }) => installs),
    unmarks: parts.flatMap(({ unmarks }) => unmarks),
    candidates: parts.flatMap(({ candidates }) => candidates),
    problems: parts.flatMap(({ problems }) => problems),
  };
}

function planUnit(unit: JudgedUnit, sharedSteps: readonly Step[], context: Context): ObjectPlan {
  const { snapshot, mode, contested, mentioned } = context;
  const { objects } = unit;
  const needed = neededObjectsOf(unit);
  const unneeded = objects.filter((object) => driverOf(unit, object) && !needed.has(object));
  const dropped = unit.demand === "Needed";
  const { steps, problems, blocking } = planInstall(unit, snapshot, contested, dropped ? unneeded : []);
  const installs = orderInstalls(unit, steps, sharedSteps);
  const unmarks = [...needed]
    .filter((object) => driverOf(unit, object) && own(snapshot.stored.record.marks, keyOf(object)))
    .map((live): Step => ({ unit, live, change: changeOf(unit, live, "unmark", "Needed") }));
  if (unneeded.length === 0) return { installs, unmarks, candidates: [], problems };

  const lasting = objects.filter(
    (object) => !unneeded.includes(object) || driverOf(unit, object)?.whyNever(object) || keepDirectiveOn(object),
  );
  // The shared objects of an unused feature wait for its instances anyway, as for any dependent.
  const users = dropped ? (context.instances.get(unit.key) ?? []).flatMap((instance) => instance.objects) : [];
  const keepers = keptBy([...lasting, ...users], [...objects, ...users], new Set([...needed, ...users]));
  const notReplacedBecause = dropped ? whyNotReplaced(unit, installs, snapshot, mode) : undefined;
  const unready = unit.desired.filter((desired) => {
    const live = snapshot.inventory.objects.get(desired.key);
    return dropped && (!live || whyNotServing(desired, live));
  });
  const candidates = unneeded.flatMap((object): Candidate | [] => {
    const [key, driver] = [keyOf(object), driverOf(unit, object)];
    if (!driver) return [];
    return {
      key,
      object,
      unit,
      driver,
      dropped,
      unknownBecause: contested.get(key) ?? mentioned.get(key),
      keeper: keepers.get(object),
      notReplacedBecause,
      blocksReplacement: blocking.includes(object) || unready.some(({ manifest }) => mayBlock(manifest, object)),
      sleeper: unit.workloads.has(key) ? sleeperOf(object, unit, snapshot, mode) : undefined,
    };
  });
  return { installs, unmarks, candidates, problems };
}
