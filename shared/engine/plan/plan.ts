import { EMPTY_MEMORY } from "../../api/memory.ts";
import {
  RECORD_VERSION,
  scopeKey,
  scopeKeyOf,
  type PassRecord,
  type RecordContent,
  type RecordedScope,
  type RecordParts,
} from "../../api/record.ts";
import type { Change, Problem, Warning } from "../../api/report.ts";
import { held, isRemoval, neededObjectsOf, type JudgedUnit, type Step } from "../drivers/driver.ts";
import { oneAfterAnother, orderDeletes } from "../drivers/reliance.ts";
import { planWakes, storedSleepsIn } from "../drivers/wakes.ts";
import { Graph } from "../judge/graph.ts";
import type { Mode } from "../judge/mode.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { planAnnouncements, planMarks } from "./marks.ts";
import { withForecast } from "./forecast.ts";
import { planMemory } from "../memory/memory.ts";
import { planSleeping } from "../memory/sleeps.ts";
import { planObjects } from "./objects.ts";
import { limitSweep } from "./sweep.ts";
import { isOurs } from "../../features/ownership.ts";
import { groupBy, sortedBy } from "../../util/collections.ts";
import { own } from "../../util/json.ts";
import type { KubeObject } from "../../kubernetes/objects/object.ts";
import { planStorage, type StorageWrites } from "../../api/storage.ts";
import { inWakingOrder } from "../drivers/waking-order.ts";
import type { Unit } from "../units/unit.ts";

export interface Plan {
  steps: Step[];
  /** All that must be stored before any step is taken, and the writes that this takes. */
  content: Required<RecordContent>;
  storage: StorageWrites;
  /** The units about which evidence must be gathered before this plan is carried out. */
  inQuestion: readonly JudgedUnit[];
  /** Earlier passes' marks that the caller must announce once the record is written. */
  unannounced: Change[];
  problems: Problem[];
  warnings: Warning[];
}

/** Turns verdicts into steps, and into what must be stored before those are taken. */
export function planPass(all: readonly JudgedUnit[], graph: Graph, snapshot: Snapshot, mode: Mode): Plan {
  const units = all.filter(isPresent);
  const { installs, unmarks, candidates, problems } = planObjects(units, snapshot, mode);
  const marked = planMarks(candidates, snapshot, mode);
  const byUnit = groupBy(marked.steps.map(heldByVerdict), ({ unit }) => unit);
  const removals = [...byUnit].flatMap(([unit, steps]) =>
    unit.id.application ? oneAfterAnother(steps) : orderDeletes(steps, unit.objects, neededObjectsOf(unit)),
  );
  const swept = limitSweep(removals, units, marked.marks, snapshot, mode);
  const sleeps = storedSleepsIn(all, snapshot);
  const wakes = planWakes(units, sleeps, snapshot);

  const places = planScopes(snapshot, [
    ...units.flatMap(({ feature, objects }) => objects.filter(isOurs).map((object) => ({ object, feature }))),
    ...installs.flatMap(({ manifest, live, unit }) =>
      manifest && !live ? { object: manifest, feature: unit.feature } : [],
    ),
  ]);
  const record: PassRecord = { version: RECORD_VERSION, places, marks: marked.marks };
  const { entries, unannounced } = planAnnouncements(units, marked, mode);
  const sleeping = planSleeping(sleeps, swept.steps, snapshot, mode);
  const content = { record, memory: planMemory(entries, sleeping, snapshot) };
  const storage = storageFor(content, units, snapshot);
  const stops = mode.forecasts ? withForecast(swept.steps, units, snapshot) : swept.steps;
  return {
    steps: sortedBy(
      [...unmarks, ...installs, ...inWakingOrder(wakes.steps, units, graph, snapshot), ...stops],
      ({ unit }) => unit.key,
    ),
    content,
    storage,
    inQuestion: unitsInQuestion(marked.steps, units, graph, mode),
    // A mark whose announcement cannot be remembered would be announced by every pass.
    unannounced: unannounced.flatMap(({ unit, change }) => (isRemembered(unit, storage, snapshot) ? change : [])),
    problems: [...problems, ...wakes.problems, ...swept.problems],
    warnings: wakes.warnings,
  };
}

function storageFor(
  content: RecordContent,
  units: readonly Unit[],
  { stored, pruneBlockedReason }: Snapshot,
): StorageWrites {
  if (stored.fault?.kind === "unusable") return { reports: new Map() };
  const storage = planStorage(content, stored);
  // Even an empty record is worth writing: it lets later passes skip the features that have nothing in the cluster.
  const isWanted = stored.configMap ?? (units.some(({ suspended }) => !suspended) && !pruneBlockedReason);
  const { record, memory = EMPTY_MEMORY, spare }: RecordParts = storage.record ?? content;
  const isEmpty =
    !spare && [record.places, record.marks, memory.instances].every((part) => Object.keys(part).length === 0);
  return isWanted || !isEmpty ? storage : { reports: storage.reports };
}

function isRemembered({ key, policy }: Unit, { record }: StorageWrites, { stored }: Snapshot): boolean {
  return policy !== undefined || own((record ?? stored.inRecord).memory?.instances, key) !== undefined;
}

/** Of a unit that is gone and has left no object, there is only a sleep to end. */
export function isPresent({ owner, objects }: Unit): boolean {
  return owner !== undefined || objects.length > 0;
}

/** What is due and held keeps its mark, so it goes as soon as the hold does. */
function heldByVerdict(step: Step): Step {
  const [hold] = step.unit.holds;
  return hold && isRemoval(step) ? held(step, hold.reason, hold.message) : step;
}

/** Those that are due, or in a preview will be, and the unused ones that call or need them. */
function unitsInQuestion(steps: readonly Step[], units: readonly JudgedUnit[], graph: Graph, mode: Mode): JudgedUnit[] {
  const due = steps.flatMap((step) => (isRemoval(step) || (mode.forecasts && step.change.removeAt) ? step.unit : []));
  const needsEvidence = ({ demand, unusedReason }: JudgedUnit): boolean =>
    demand === "Unused" && unusedReason === "Unused";
  const keys = graph.withRunningUsers(due.filter(needsEvidence).map(({ key }) => key));
  return units.filter((unit) => keys.has(unit.key) && needsEvidence(unit));
}

/**
 * The scopes to record. `residents` are our objects, both those that exist and those about to be created.
 * A scope leaves the record only once a list has shown none of them in it, so that no object is forgotten.
 */
function planScopes(
  snapshot: Snapshot,
  residents: readonly { object: KubeObject; feature: string }[],
): RecordedScope[] {
  const scopes = new Map<string, RecordedScope>();
  for (const recorded of snapshot.stored.record.places) {
    const key = scopeKey(recorded, recorded.namespace);
    if ((snapshot.inventory.scopes.get(key)?.state ?? "failed") === "failed") scopes.set(key, recorded);
  }
  for (const [key, group] of groupBy(residents, ({ object }) => scopeKeyOf(object))) {
    const scope = snapshot.inventory.scopes.get(key);
    if (scope?.state !== "listed") continue;
    const { apiVersion, kind, plural } = scope.resource;
    const features = [...new Set(group.map(({ feature }) => feature))].toSorted();
    scopes.set(key, { apiVersion, kind, plural, namespace: scope.namespace, features });
  }
  return sortedBy(scopes, ([key]) => key).map(([, scope]) => scope);
}
