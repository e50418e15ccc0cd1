import { whole, type Reader } from "../../reading/reader.ts";
import type { Feature } from "../../features/feature.ts";
import type { ObjectRule, Rules } from "../../openapi/rules.ts";
import type { Lack, SourceMatch } from "../snapshot/snapshot.ts";
import { groupBy, mapInParallel } from "../../util/collections.ts";
import { describeObject, keyOf, type KubeObject, type ObjectRef } from "../../kubernetes/objects/object.ts";
import { whyNotReady } from "../../kubernetes/objects/readiness.ts";
import { CONFIG_MAPS, REFERENCE_GRANTS, SECRETS } from "../../kubernetes/objects/resources.ts";
import type { ServiceName } from "../../addresses/service-name.ts";
import { asObject, objectsIn } from "../../util/json.ts";
import type { Inventory } from "../../reading/state.ts";
import { outsideNeedsOf } from "../../features/outside-needs.ts";
import { featureOf, unitIdOf } from "../../features/ownership.ts";

const MAX_INPUTS = 20;

/** What each feature needs from its users and does not have. This only informs its status, so a failed read says nothing. */
export async function observePrerequisites(
  reader: Reader,
  features: readonly Feature[],
  rules: Rules,
  sourceMatches: readonly SourceMatch[],
  { objects }: Inventory,
): Promise<Map<string, Lack[]>> {
  const ofInstances = groupBy(
    [...objects.values()].filter((one) => unitIdOf(one).instance),
    featureOf,
  );
  const lacking = await mapInParallel(features, async (feature): Promise<[string, Lack[]]> => {
    const granted = rules.object.filter((rule) => rule.feature === feature.id && rule.referenceGrant);
    const shared = feature.templates.flatMap(({ manifest }) => objects.get(keyOf(manifest)) ?? []);
    const found = await Promise.all([
      missingInputs(reader, feature, [...shared, ...(ofInstances.get(feature.id) ?? [])]),
      missingGrants(reader, granted, sourceMatches),
    ]);
    return [feature.id, found.flat()];
  });
  return new Map(lacking);
}

/** Only a workload that is not ready is looked into, so a healthy cluster pays nothing. */
async function missingInputs(reader: Reader, feature: Feature, live: readonly KubeObject[]): Promise<Lack[]> {
  const needs = outsideNeedsOf(live.filter(whyNotReady), feature).filter(({ workload, object }) => {
    // An object with an instance's name in it is that one instance's affair, and its rollout's deadline tells.
    const { instance } = unitIdOf(workload);
    return !instance || !object.metadata.name.includes(instance);
  });
  const isShared = (name: string): boolean => JSON.stringify(feature.templates).includes(JSON.stringify(name));
  const lacks = await mapInParallel(
    needs.slice(0, MAX_INPUTS),
    async ({ workload, resource, object }): Promise<Lack[]> => {
      const instance = isShared(object.metadata.name) ? undefined : unitIdOf(workload).instance;
      const needed = `it needs the ${describeObject(object)}`;
      if (resource === SECRETS)
        return [{ message: `${needed}; check that it exists, since Housekeeper cannot see Secrets`, instance }];
      if (resource !== CONFIG_MAPS) return [];
      const { namespace, name } = object.metadata;
      const { state, items } = await reader.list(
        { type: resource, namespace, name, listOnly: true, metadataOnly: true },
        whole,
      );
      return state === "complete" && items.length === 0
        ? [{ state: "MissingConfigMap", message: `${needed}, which is missing`, instance }]
        : [];
    },
  );
  return lacks.flat();
}

async function missingGrants(
  reader: Reader,
  rules: readonly ObjectRule[],
  sourceMatches: readonly SourceMatch[],
): Promise<Lack[]> {
  const lacks = new Map<string, Lack>();
  for (const { id, feature, service } of rules) {
    const askers = sourceMatches.flatMap(({ source, result }) => {
      const isMatch = result.matches.some((match) => match.feature === feature && match.rules.includes(id));
      return isMatch && "kind" in source && source.namespace !== service?.namespace ? source : [];
    });
    if (!service || askers.length === 0) continue;
    const grants = await reader.list({ type: REFERENCE_GRANTS, namespace: service.namespace, anyVersion: true }, whole);
    if (grants.state === "failed") continue;
    for (const asker of askers.filter((one) => !grants.items.some((grant) => admits(grant, one, service)))) {
      const message = `a ${asker.kind} in ${asker.namespace} needs a ReferenceGrant in ${service.namespace}, which is missing`;
      lacks.set(message, { state: "MissingReferenceGrant", message, only: asker });
    }
  }
  return [...lacks.values()];
}

function admits(grant: KubeObject, asker: ObjectRef, service: ServiceName): boolean {
  const { from, to } = asObject(grant.spec);
  return (
    objectsIn(from).some(
      ({ group, kind, namespace }) => group === asker.group && kind === asker.kind && namespace === asker.namespace,
    ) &&
    objectsIn(to).some(({ group, kind, name = service.name }) => !group && kind === "Service" && name === service.name)
  );
}
