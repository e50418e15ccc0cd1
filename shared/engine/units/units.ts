import { lastNeededBy } from "../../api/memory.ts";
import { countOf, countToWakeWith } from "../../api/sleep.ts";
import {
  namespaceOfUnit,
  ownerKeyOf,
  parseUnitKey,
  policyOf,
  unitKeyOf,
  type OwnerId,
  type UnitId,
} from "../../api/unit-id.ts";
import type { Mode } from "../judge/mode.ts";
import type { Snapshot, SourceMatch } from "../snapshot/snapshot.ts";
import { isPerInstance, objectKeysOf, type Declared } from "../../features/feature.ts";
import { allDependencies, dependencyGraph } from "../../features/dependencies.ts";
import { instanceName, instanceSourceOf } from "../../features/instance-name.ts";
import { isSubstantial } from "../../features/keep.ts";
import { featureKindNamed } from "../../features/kinds.ts";
import { isOurs, runningInstances, unitIdOf } from "../../features/ownership.ts";
import { keyOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import { isRbac } from "../../kubernetes/objects/resources.ts";
import { groupBy, sortedBy } from "../../util/collections.ts";
import { own } from "../../util/json.ts";
import { ANNOTATION } from "../../api/names.ts";
import { ourFields } from "../../kubernetes/apply/managed-fields.ts";
import type { Configuration } from "../../reading/state.ts";
import { storedSleep, type StoredRecord } from "../../api/stored.ts";
import { hasInstances } from "../../api/feature-service.ts";
import { isAlias } from "../../api/record.ts";
import { addOnReturnsIn, changesTo, type Changes } from "./activity.ts";
import { waitingOf } from "./waiting.ts";
import type { Unit } from "./unit.ts";

/** Every unit that is declared, that a definition may ask for, or of which something is left. They are in their keys' order. */
export function unitsIn(snapshot: Snapshot, mode: Mode): Unit[] {
  const { declared, features, inventory, stored } = snapshot;
  const claimed = new Set(declared.flatMap(objectKeysOf));
  const unclaimed = sortedBy(inventory.objects, ([key]) => key).filter(
    ([key, one]) => !claimed.has(key) && isOurs(one),
  );
  const labelled = groupBy(
    unclaimed.map(([, object]) => object),
    (object) => unitKeyOf(unitIdOf(object)),
  );
  const running = runningInstances(inventory.objects.values());
  const graph = dependencyGraph(features);

  const units = new Map<string, Unit>();
  const returns = addOnReturnsIn(snapshot);
  const add = (one: Declared, more: Partial<Unit>): void => {
    const changes = one.id.application && changesTo(one, snapshot, returns.get(one.id.application.namespace));
    units.set(one.key, Object.assign(unitOf(one, labelled.get(one.key) ?? [], changes, snapshot, mode), more));
  };
  for (const one of declared) {
    const dependsOn = one.spec.dependsOn ? allDependencies(graph, one.key) : [];
    add(one, { dependsOn });
    const definitions = definitionsFor(one, snapshot.sourceMatches);
    for (const instance of new Set([...(running.get(one.key) ?? []), ...definitions.keys()])) {
      const [id, definition] = [{ ...one.id, instance }, definitions.get(instance)];
      const key = unitKeyOf(id);
      const asker = definition ?? lastNeededBy(own(stored.memory?.instances, key))[0];
      const source = asker && instanceSourceOf(one.spec, asker)?.source;
      const more = { definition, source, dependsOn: [...dependsOn, one.key], isWhole: labelled.has(key) };
      add({ ...one, id, key, templates: [], workloads: new Set() }, more);
    }
  }

  const sleepers = Object.values(stored.memory?.sleeping ?? {}).map(({ feature }) => feature);
  for (const key of [...labelled.keys(), ...sleepers]) {
    if (units.has(key)) continue;
    const objects = labelled.get(key) ?? [];
    const id = objects[0] ? unitIdOf(objects[0]) : parseUnitKey(key);
    const left = leftBehind(id, objects, snapshot);
    add({ id, key, spec: { gracePeriod: "0s" }, templates: [], workloads: new Set() }, left);
  }
  const asleep = new Set(
    [...units.values()].flatMap(
      ({ id, sleep, isRunning }) => (sleep?.isAsleep && !isRunning && id.application?.namespace) || [],
    ),
  );
  for (const unit of units.values()) unit.sleepsThroughDoubt = asleep.has(namespaceOfUnit(unit.id) ?? "");
  return sortedBy(units.values(), ({ key }) => key);
}

/** By the name of the instance that each would get. One that an instance created gets none, or they would multiply. */
function definitionsFor({ key, id, spec }: Declared, matches: readonly SourceMatch[]): Map<string, SourceMatch> {
  const mayAsk = ({ isDefinition, madeBy, result }: SourceMatch): boolean =>
    (isDefinition || spec.perNamespace === true) &&
    !madeBy &&
    ((spec.mode === "Enabled" && spec.perDefinition === true) ||
      result.problem !== undefined ||
      result.requested.includes(id.owner?.name ?? "") ||
      result.matches.some(({ feature }) => feature === key) ||
      result.undecided.some(([feature]) => feature === key));
  return new Map(
    (hasInstances(spec) ? matches.filter(mayAsk) : []).flatMap((match) => {
      const source = instanceSourceOf(spec, match);
      return source ? [[instanceName(key, source), match]] : [];
    }),
  );
}

function unitOf(
  declared: Declared,
  labelled: readonly KubeObject[],
  changes: Changes | undefined,
  snapshot: Snapshot,
  mode: Mode,
): Unit {
  const { id, key, owner, spec, templates, workloads } = declared;
  const { settings, settingsUnread, policiesUnread, inventory, stored, now } = snapshot;
  const policy = policyOf(id);
  const awake = [...workloads].flatMap((one) => snapshot.workloads.get(one) ?? []).filter((one) => countOf(one) > 0);
  const manifests = templates.flatMap((template) => (isPerInstance(template) ? [] : template.manifest));
  const applied = manifests.toReversed().flatMap((manifest) => inventory.objects.get(keyOf(manifest)) ?? []);
  const objects = [...awake, ...applied, ...labelled];

  const marks = objects.flatMap((object) => own(stored.record.marks, keyOf(object)) ?? []);
  const markedAt = marks.length > 0 ? Math.max(...marks.map(({ since }) => Date.parse(since))) : now;
  const { gracePeriodMs, followsRest } = waitingOf(declared, markedAt, changes, snapshot);
  const sleep = sleepOf(declared, snapshot);
  const isSuspended = (owner ?? snapshot.policies.find((one) => one.id === policy))?.spec.suspend === true;
  return {
    ...declared,
    feature: id.instance ? unitKeyOf({ owner: id.owner }) : key,
    policy,
    kind: featureKindNamed(id.owner?.kind),
    objects,
    unusedReason: spec.mode === "Disabled" ? "Disabled" : "Unused",
    dependsOn: [],
    isRunning: objects.some(isSubstantial),
    isWhole:
      (id.application ? !sleep?.isAsleep : awake.length === workloads.size) &&
      manifests.every((one) => isRbac(one) || inventory.objects.has(keyOf(one))),
    isDue: now >= markedAt + gracePeriodMs || !mode.waitsOutGracePeriod,
    gracePeriodMs,
    followsRest,
    changes,
    sleep,
    suspended: settings.suspend || isSuspended,
    wakesAreSuspended: (settings.suspend && !settingsUnread) || (isSuspended && !(policy && policiesUnread)),
    faulty: policy ? undefined : owner?.fault?.message,
  };
}

function sleepOf({ workloads }: Declared, snapshot: Snapshot): Unit["sleep"] {
  const sleeps = [...workloads].flatMap((key) => {
    const [sleep, live] = [storedSleep(snapshot, key), snapshot.workloads.get(key)];
    return sleep ? { ...sleep, isAsleep: Boolean(live && countToWakeWith(sleep, live)) } : [];
  });
  return sleeps.find(({ isAsleep }) => isAsleep) ?? sleeps[0];
}

/** What is known of a unit whose FeatureService or FlagService was not found, from the objects that it left. */
function leftBehind(
  { owner, instance }: UnitId & { owner: OwnerId },
  objects: readonly KubeObject[],
  configuration: Configuration,
): Pick<Unit, "unusedReason" | "dependsOn" | "ownerDoubt"> {
  const kind = featureKindNamed(owner.kind);
  const { listFailure, crd } = configuration.featureKinds.get(kind) ?? {};
  const deleted =
    kind.cascades &&
    crd !== undefined &&
    objects.every((object) => wasMadeUnder(crd, object) && wasSeenWithOwner(object, configuration.stored));
  const dependsOn = objects
    .filter((object) => !isAlias(object))
    .flatMap(({ metadata }) => metadata.annotations?.[ANNOTATION.dependsOn]?.split(",") ?? []);
  return {
    ownerDoubt: objects.length > 0 ? (configuration.pruneBlockedReason ?? listFailure) : undefined,
    unusedReason: deleted ? "Deleted" : "Orphaned",
    dependsOn: [...new Set([...dependsOn, ...(instance ? [ownerKeyOf(owner)] : [])])],
  };
}

/**
 * Deleting a CRD deletes its custom resources too, which nobody intended. So the CRD must still be the one that the
 * object was made under.
 */
function wasMadeUnder({ metadata: crd }: KubeObject, { metadata }: KubeObject): boolean {
  const isOlder = Date.parse(crd.creationTimestamp ?? "") <= Date.parse(metadata.creationTimestamp ?? "");
  return isOlder && metadata.annotations?.[ANNOTATION.crdUid] === crd.uid;
}

/**
 * A restore from a backup may bring the objects back before their custom resource, with new UIDs. In a record
 * that release 0.1.0 left, which has no memory, an object that we applied ourselves counts as seen.
 */
function wasSeenWithOwner(object: KubeObject, { memory, configMap, fault }: StoredRecord): boolean {
  if (!memory) return configMap !== undefined && !fault && ourFields(object) !== undefined;
  return own(memory.instances, unitKeyOf(unitIdOf(object)))?.seen?.includes(object.metadata.uid ?? "") ?? false;
}
