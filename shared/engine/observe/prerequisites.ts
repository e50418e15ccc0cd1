import { whole, type Reader } from "../../reading/reader.ts";
import type { Feature } from "../../features/feature.ts";
import type { ObjectRule, Rules } from "../../openapi/rules.ts";
import type { SourceMatch } from "../snapshot/snapshot.ts";
import { mapInParallel } from "../../util/parallel.ts";
import { bareObject, keyOf, type KubeObject, type ObjectRef } from "../../kubernetes/objects/object.ts";
import { whyNotReady } from "../../kubernetes/objects/readiness.ts";
import { requiredBy } from "../../kubernetes/objects/workloads.ts";
import { CONFIG_MAPS, REFERENCE_GRANTS } from "../../kubernetes/objects/resources.ts";
import type { ServiceName } from "../../addresses/service-name.ts";
import { asObject, objectsIn } from "../../util/json.ts";
import type { Inventory } from "../../reading/state.ts";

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
async function missingInputs(reader: Reader, { templates }: Feature, objects: Inventory["objects"]): Promise<string[]> {
  const declared = new Set(templates.map(({ manifest }) => keyOf(manifest)));
  const sentences: string[] = [];
  for (const { manifest } of templates) {
    const live = objects.get(keyOf(manifest));
    if (!live || !whyNotReady(live)) continue;
    const { namespace } = manifest.metadata;
    for (const name of requiredBy(manifest, "ConfigMap")) {
      if (declared.has(keyOf(bareObject(CONFIG_MAPS, name, namespace)))) continue;
      const { state, items } = await reader.list(
        { type: CONFIG_MAPS, namespace, name, listOnly: true, metadataOnly: true },
        whole,
      );
      if (state === "complete" && items.length === 0)
        sentences.push(`it needs the ConfigMap ${namespace}/${name}, which is missing`);
    }
    for (const name of requiredBy(manifest, "Secret")) {
      sentences.push(
        `it needs the Secret ${namespace}/${name}; check that it exists, since Housekeeper cannot see Secrets`,
      );
    }
  }
  return [...new Set(sentences)];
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
