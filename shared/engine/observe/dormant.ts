import type { Configuration, Inventory } from "./snapshot.ts";
import type { Demand } from "../../api/report.ts";
import type { Feature } from "../features/feature.ts";
import type { RecordedScope } from "../../api/record.ts";
import { allDependencies, dependencyGraph } from "../features/dependencies.ts";
import { asObject, objectsIn } from "../../util/json.ts";
import { isOurs, ownerOf } from "../features/ownership.ts";
import { keyOf } from "../../kubernetes/objects/object.ts";

/**
 * A dormant feature is unused and has nothing in the cluster. Listing its kinds and namespaces again would change
 * nothing, and with hundreds of features those lists are nearly all of a pass.
 */

/** The features that have nothing in the cluster, by the record and by what their status last said. */
export function absentFeatures(
  { features, stored, pruneBlockedReason }: Configuration,
  scopes: readonly RecordedScope[],
): Set<string> {
  if (!stored.configMap || stored.fault || pruneBlockedReason) return new Set();
  const recorded = new Set(scopes.flatMap((scope) => scope.features));
  return new Set(
    features.filter((feature) => !recorded.has(feature.id) && wasFoundAbsent(feature)).map(({ id }) => id),
  );
}

/** The record knows only our own objects. The status shows that a pass has also looked for others', and found none. */
function wasFoundAbsent({ object, spec, fault }: Feature): boolean {
  const { observedGeneration, conditions, problems } = asObject(object.status);
  const says = (type: string, ...reasons: string[]): boolean =>
    objectsIn(conditions).some((one) => one.type === type && reasons.includes(String(one.reason)));
  return (
    !fault &&
    !problems &&
    !spec.scaleToZero?.length &&
    observedGeneration === object.metadata.generation &&
    says("Needed", "Unused", "Disabled") &&
    says("Ready", "NotInstalled")
  );
}

/** Those of the `absent` features that are dormant, now that demand is known and the others' objects have been listed. */
export function dormantFeatures(
  absent: ReadonlySet<string>,
  features: readonly Feature[],
  demandOf: (feature: string) => Demand | undefined,
  inventories: readonly Inventory[],
): Set<string> {
  const graph = dependencyGraph(features);
  const found = new Map(inventories.flatMap(({ objects }) => [...objects]));
  const owners = new Set([...found.values()].filter(isOurs).map((object) => ownerOf(object).feature));
  const isEmpty = ({ id, templates }: Feature): boolean =>
    absent.has(id) && !owners.has(id) && !templates.some(({ manifest }) => found.has(keyOf(manifest)));
  const unused = new Set(
    features.filter((feature) => isEmpty(feature) && demandOf(feature.id) === "Unused").map(({ id }) => id),
  );
  // A dependency outlasts its dependents' objects, whoever made them. So those are listed while it could be removed.
  const cannotBeRemoved = (id: string): boolean => unused.has(id) || demandOf(id) === "Needed";
  return new Set([...unused].filter((id) => allDependencies(graph, id).every(cannotBeRemoved)));
}
