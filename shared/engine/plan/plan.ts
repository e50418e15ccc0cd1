import { changeOf, type Step } from "./step.ts";
import type { Mode } from "./mode.ts";
import { RECORD_VERSION, type PassRecord } from "../../api/record.ts";
import { EMPTY_MEMORY, type Memory } from "../../api/memory.ts";
import type { Instance } from "../render/instance.ts";
import { keyOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import { recall } from "./memory/recall.ts";
import type { AskerHold, AskerHolds } from "./memory/asker-hold.ts";
import type { Change, Problem, Warning } from "../../api/report.ts";
import type { Snapshot } from "../observe/snapshot.ts";
import type { Demands } from "../demand/resolve.ts";
import { objectsByInstance, type InstanceObjects } from "./instance-objects.ts";
import { planMarks } from "./marks.ts";
import { groupBy, sortedBy } from "../../util/collections.ts";
import { keptBy, orderDeletes, orderInstalls } from "./reliance.ts";
import { limitSweep } from "./sweep.ts";
import { planWakes } from "./sleep/wakes.ts";
import { asSleeps, planSleeping, sleeperOf } from "./sleep/sleeps.ts";
import { planScopes } from "./scopes.ts";
import { isOurs } from "../features/ownership.ts";
import { planAnnouncements } from "./announcements.ts";
import { planMemory } from "./memory/memory.ts";
import { own, sameJson } from "../../util/json.ts";
import type { Candidate } from "./guards.ts";
import { planInstall } from "./installs.ts";
import { keepDirectiveOn, whyNeverSleeps, whyProtected } from "../features/keep.ts";
import { mayBlock, whyNotReplaced } from "./replacement.ts";
import { whyNotServing } from "../render/serving.ts";
import { planUnreadableEvents } from "./memory/unreadable.ts";
import { featuresInQuestion, holdWithoutEvidence } from "./evidence.ts";
import { SleepStandings } from "./sleep/endings.ts";

export interface Plan {
  steps: Step[];
  /** The record as it must stand before any step is taken. Unset if it and the memory already do. */
  record?: PassRecord;
  /** What is stored beside the record. */
  memory: Memory;
  /** Each instance's live objects, ours or not. */
  present: ReadonlyMap<Instance, KubeObject[]>;
  askerHolds: AskerHolds;
  /** The features about which evidence must be gathered before this plan is carried out. */
  inQuestion: ReadonlySet<string>;
  /** Earlier passes' marks that the caller must announce once the record is written. */
  unannounced: Change[];
  problems: Problem[];
  warnings: Warning[];
}

/** By key, with the cause: objects that two features declare, and objects that an invalid feature may declare. */
export interface Disputes {
  contested: ReadonlyMap<string, string>;
  mentioned: ReadonlyMap<string, string>;
}

interface Inputs {
  snapshot: Snapshot;
  demands: Demands;
  disputes: Disputes;
}

export function planPass(instances: readonly Instance[], inputs: Inputs, mode: Mode): Plan {
  const { snapshot } = inputs;
  const objectsOf = objectsByInstance(instances, snapshot);
  const present = new Map([...objectsOf].map(([instance, { objects }]) => [instance, objects]));
  const askerHolds = recall(instances, present, inputs, mode);

  // Instances are sorted, so a feature's shared objects are planned before its per-definition instances.
  const installsOf = new Map<string, Step[]>();
  const parts = [...objectsOf].map(([instance, its]) => {
    const shared = (instance.name && installsOf.get(instance.feature)) || [];
    const part = planInstance(instance, its, shared, askerHolds.get(instance) ?? { memory: {} }, inputs, mode);
    installsOf.set(instance.id, part.installs);
    return part;
  });
  const installs = parts.flatMap((part) => part.installs);
  const marked = planMarks(
    parts.flatMap(({ candidates }) => candidates),
    snapshot,
    mode,
  );
  const byInstance = groupBy(holdWithoutEvidence(marked.steps, present, snapshot, mode), ({ instance }) => instance);
  const removals = [...objectsOf].flatMap(([instance, { objects, needed }]) =>
    orderDeletes(byInstance.get(instance) ?? [], objects, needed),
  );
  const swept = limitSweep(removals, present, { marks: marked.marks, askerHolds }, snapshot, mode);
  const standings = new SleepStandings(present, snapshot);
  const wakes = planWakes(instances, standings, snapshot);
  const sweep = asSleeps(swept.steps);

  const places = planScopes(snapshot, [
    ...[...present].flatMap(([{ feature }, objects]) => objects.filter(isOurs).map((object) => ({ object, feature }))),
    ...installs.flatMap(({ manifest, live, instance }) =>
      manifest && !live ? { object: manifest, feature: instance.feature } : [],
    ),
  ]);
  const record: PassRecord = { version: RECORD_VERSION, places, marks: marked.marks };
  const { entries, unannounced } = planAnnouncements(askerHolds, marked, mode);
  const sleeping = planSleeping(standings, sweep, snapshot, mode);
  const memory = { ...planMemory(entries, sleeping, snapshot, record), told: planUnreadableEvents(snapshot) };
  const { fault, ...stored } = snapshot.stored;
  // Even an empty record is worth writing: it lets later passes skip the features that have nothing in the cluster.
  const isMissing = !stored.configMap && instances.some(({ suspended }) => !suspended) && !snapshot.pruneBlockedReason;
  const stands = fault
    ? fault.kind === "unusable"
    : !isMissing && sameJson([record, memory], [stored.record, stored.memory ?? EMPTY_MEMORY]);
  return {
    steps: sortedBy(
      [...parts.flatMap(({ reprieves }) => reprieves), ...installs, ...wakes.steps, ...sweep],
      ({ instance }) => instance.id,
    ),
    record: stands ? undefined : record,
    memory,
    present,
    askerHolds,
    inQuestion: featuresInQuestion(marked.steps, present),
    // A mark whose announcement cannot be remembered would be announced by every pass.
    unannounced: unannounced.flatMap(({ instance, change }) => (own(memory.instances, instance.id) ? change : [])),
    problems: [...parts.flatMap(({ problems }) => problems), ...wakes.problems, ...swept.problems],
    warnings: wakes.warnings,
  };
}

/** What can be decided about one instance without regard to time or to other instances. */
function planInstance(
  instance: Instance,
  { objects, sharers, needed }: InstanceObjects,
  sharedSteps: readonly Step[],
  askerHold: AskerHold,
  { snapshot, disputes }: Inputs,
  mode: Mode,
): { installs: Step[]; reprieves: Step[]; candidates: Candidate[]; problems: Problem[] } {
  // Only our own objects, and the workloads that it lists, are ever candidates for removal.
  const isListed = (object: KubeObject): boolean => instance.workloads.has(keyOf(object));
  const isManaged = (object: KubeObject): boolean => isOurs(object) || isListed(object);
  const unneeded = objects.filter(isManaged).filter((object) => !needed.has(object));
  const dropped = instance.demand === "Needed";
  const { steps, problems, blocking } = planInstall(instance, snapshot, disputes.contested, dropped ? unneeded : []);
  const installs = orderInstalls(instance, steps, sharedSteps);
  const reprieves = [...needed]
    .filter((object) => isManaged(object) && own(snapshot.stored.record.marks, keyOf(object)))
    .map((live): Step => ({ instance, live, change: changeOf(instance, live, "unmark", "Needed") }));
  if (unneeded.length === 0) return { installs, reprieves, candidates: [], problems };

  const lasting = objects.filter(
    (object) =>
      !unneeded.includes(object) ||
      (isListed(object) ? whyNeverSleeps : whyProtected)(object) ||
      keepDirectiveOn(object),
  );
  // The shared objects of an unused feature wait for its instances anyway, as for any dependent.
  const users = dropped ? sharers : [];
  const keepers = keptBy([...lasting, ...users], [...objects, ...users], new Set([...needed, ...users]));
  const notReplacedBecause = dropped ? whyNotReplaced(instance, installs, snapshot, mode) : undefined;
  const unready = instance.desired.filter((desired) => {
    const live = snapshot.inventory.objects.get(desired.key);
    return dropped && (!live || whyNotServing(desired, live));
  });
  // Half an add-on is of no use, so one workload's data keeps all of it.
  const [loss] =
    dropped || instance.discardsData
      ? []
      : unneeded.flatMap((one) => (isListed(one) && snapshot.holdsData.get(keyOf(one))) || []);
  const candidates = unneeded.map((object): Candidate => {
    const key = keyOf(object);
    return {
      key,
      object,
      instance,
      dropped,
      unknownBecause: snapshot.pruneBlockedReason ?? disputes.contested.get(key) ?? disputes.mentioned.get(key),
      keeper: keepers.get(object),
      notReplacedBecause,
      blocksReplacement: blocking.includes(object) || unready.some(({ manifest }) => mayBlock(manifest, object)),
      askerHold,
      loss,
      sleeper: isListed(object) ? sleeperOf(object, instance, snapshot, mode) : undefined,
    };
  });
  return { installs, reprieves, candidates, problems };
}
