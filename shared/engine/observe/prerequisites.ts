import { whole, type Reader } from "../../reading/reader.ts";
import type { Feature } from "../../features/feature.ts";
import type { ObjectRule, Rules } from "../../openapi/rules.ts";
import type { SourceMatch } from "../snapshot/snapshot.ts";
import { mapInParallel } from "../../util/collections.ts";
import { describeObject, keyOf, type KubeObject, type ObjectRef } from "../../kubernetes/objects/object.ts";
import { whyNotReady } from "../../kubernetes/objects/readiness.ts";
import { CONFIG_MAPS, REFERENCE_GRANTS, SECRETS } from "../../kubernetes/objects/resources.ts";
import type { ServiceName } from "../../addresses/service-name.ts";
import { asObject, objectsIn } from "../../util/json.ts";
import type { Inventory } from "../../reading/state.ts";
import { outsideNeedsOf } from "../../features/outside-needs.ts";

const MAX_GRANTS_NAMED = 3;

/** What each feature needs from its users and does not have. This only informs its status, so a failed read says nothing. */
export async function observePrerequisites(
  reader: Reader,
  features: readonly Feature[],
  rules: Rules,
  sourceMatches: readonly SourceMatch[],
  { objects }: Inventory,
): Promise<Map<string, string[]>> {
  const lacking = await mapInParallel(features, async (feature): Promise<[string, string[]]> => {
    const granted = rules.object.filter((rule) => rule.feature === feature.id && rule.referenceGrant);
    const found = await Promise.all([
      missingInputs(reader, feature, objects),
      missingGrants(reader, granted, sourceMatches),
    ]);
    return [feature.id, found.flat()];
  });
  return new Map(lacking);
}

/** Only a workload that is not ready is looked into, so a healthy cluster pays nothing. */
async function missingInputs(reader: Reader, feature: Feature, objects: Inventory["objects"]): Promise<string[]> {
  const unready = feature.templates.flatMap(({ manifest }) => objects.get(keyOf(manifest)) ?? []).filter(whyNotReady);
  const sentences = await mapInParallel(outsideNeedsOf(unready, feature), async ({ resource, object }) => {
    const needed = `it needs the ${describeObject(object)}`;
    if (resource === SECRETS) return `${needed}; check that it exists, since Housekeeper cannot see Secrets`;
    if (resource !== CONFIG_MAPS) return [];
    const { namespace, name } = object.metadata;
    const { state, items } = await reader.list(
      { type: resource, namespace, name, listOnly: true, metadataOnly: true },
      whole,
    );
    return state === "complete" && items.length === 0 ? `${needed}, which is missing` : [];
  });
  return sentences.flat();
}

async function missingGrants(
  reader: Reader,
  rules: readonly ObjectRule[],
  sourceMatches: readonly SourceMatch[],
): Promise<string[]> {
  const sentences = new Set<string>();
  for (const { id, feature, service } of rules) {
    const askers = sourceMatches.flatMap(({ source, result }) => {
      const isMatch = result.matches.some((match) => match.feature === feature && match.rules.includes(id));
      return isMatch && "kind" in source && source.namespace !== service?.namespace ? source : [];
    });
    if (!service || askers.length === 0) continue;
    const grants = await reader.list({ type: REFERENCE_GRANTS, namespace: service.namespace, anyVersion: true }, whole);
    if (grants.state === "failed") continue;
    for (const asker of askers.filter((one) => !grants.items.some((grant) => admits(grant, one, service)))) {
      sentences.add(
        `a ${asker.kind} in ${asker.namespace} needs a ReferenceGrant in ${service.namespace}, which is missing`,
      );
    }
  }
  return [...sentences].slice(0, MAX_GRANTS_NAMED);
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
