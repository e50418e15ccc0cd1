import { RECORD_VERSION, type PassRecord } from "../../api/record.ts";
import type { Problem } from "../../api/report.ts";
import type { KubeObject } from "../../kubernetes/objects/object.ts";
import { groupBy, sortedBy } from "../../util/collections.ts";
import { own, sameJson } from "../../util/json.ts";
import { instanceId, isOurs, ownerOf } from "../features/ownership.ts";
import type { Snapshot } from "../observe/snapshot.ts";
import type { Instance } from "../render/instance.ts";
import type { Candidate } from "./guards.ts";
import { planInstall } from "./installs.ts";
import { planMarks } from "./marks.ts";
import { planScopes } from "./scopes.ts";
import { changeOf, isPlanned, type PlanOptions, type Step } from "./step.ts";
import { limitSweep } from "./sweep.ts";

export interface Plan {
  steps: Step[];
  /** The record as it must stand before any step is taken. Unset if it already does. */
  record?: PassRecord;
  /** Each instance's live objects, ours or not. */
  present: ReadonlyMap<Instance, KubeObject[]>;
  problems: Problem[];
}

/** By key, with the cause: objects that two features declare, and objects that an invalid feature may declare. */
export interface Disputes {
  contested: ReadonlyMap<string, string>;
  mentioned: ReadonlyMap<string, string>;
}

interface Holding {
  key: string;
  object: KubeObject;
  instance: Instance;
  declared: boolean;
}

export function planPass(
  instances: readonly Instance[],
  snapshot: Snapshot,
  disputes: Disputes,
  options: PlanOptions,
): Plan {
  const installs = instances.map((instance) => planInstall(instance, snapshot, disputes.contested));
  const installSteps = installs.flatMap(({ steps }) => steps);
  const holdings = holdingsOf(instances, snapshot);
  const present = new Map(
    [...groupBy(holdings, ({ instance }) => instance)].map(([instance, group]) => [
      instance,
      group.map(({ object }) => object),
    ]),
  );
  // Only our own objects are ever candidates for removal.
  const ours = holdings.filter(({ object }) => isOurs(object));

  const isNeeded = ({ instance, declared }: Holding): boolean => instance.demand === "Needed" && declared;
  const candidates = ours
    .filter((holding) => !isNeeded(holding))
    .map(({ key, object, instance }): Candidate => {
      const unknownBecause = snapshot.pruneBlockedReason ?? disputes.contested.get(key) ?? disputes.mentioned.get(key);
      return {
        key,
        object,
        instance,
        dropped: instance.demand === "Needed",
        unknownBecause,
        siblings: present.get(instance) ?? [],
      };
    });
  const reprieves = ours
    .filter((holding) => isNeeded(holding) && own(snapshot.stored.record.marks, holding.key))
    .map(({ instance, object }): Step => ({
      instance,
      live: object,
      change: changeOf(instance, object, "unmark", "Needed"),
    }));

  const looksAhead = options.dryRun === true && !options.cleanup;
  const lacking = installSteps.filter((step) => step.change.action !== "keep" && !(looksAhead && step.manifest));
  const marked = planMarks(candidates, new Set(lacking.map(({ instance }) => instance.id)), snapshot, options);
  const swept = limitSweep(marked.steps, present, snapshot.settings.maxRemovals, options);

  const steps = [...reprieves, ...installSteps, ...swept.steps];
  const creates = installSteps.filter((step) => isPlanned(step, "create"));
  const places = planScopes(snapshot, [
    ...ours.map(({ object, instance }) => ({ object, feature: instance.feature })),
    ...creates.flatMap(({ manifest, instance }) => (manifest ? { object: manifest, feature: instance.feature } : [])),
  ]);
  const record: PassRecord = { version: RECORD_VERSION, places, marks: marked.marks };
  const { record: stored, fault } = snapshot.stored;
  const recordStands = fault ? fault.kind === "unusable" : sameJson(record, stored);
  return {
    steps: sortedBy(steps, ({ instance }) => instance.id),
    record: recordStands ? undefined : record,
    present,
    problems: [...installs.flatMap(({ problems }) => problems), ...swept.problems],
  };
}

/**
 * Gives each live object to the instance that declares it, else to the one that it is labelled with.
 * Within an instance, the last declared comes first, which is the order of removal.
 */
function holdingsOf(instances: readonly Instance[], { inventory }: Snapshot): Holding[] {
  const declared = instances.flatMap((instance) =>
    instance.desired.toReversed().flatMap(({ key }) => {
      const object = inventory.objects.get(key);
      return object ? { key, object, instance, declared: true } : [];
    }),
  );
  const keys = new Set(declared.map(({ key }) => key));
  const byId = new Map(instances.map((instance) => [instance.id, instance]));
  const undeclared = sortedBy(inventory.objects, ([key]) => key).flatMap(([key, object]) => {
    const instance = !keys.has(key) && isOurs(object) && byId.get(instanceId(ownerOf(object)));
    return instance ? { key, object, instance, declared: false } : [];
  });
  return [...declared, ...undeclared];
}
