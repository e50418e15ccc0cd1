import { LABEL } from "../../../shared/api/names.ts";
import type { Client } from "../../../shared/kubernetes/client/client.ts";
import { exclusively, type CommandOptions } from "../../access/exclusively.ts";
import type { Report } from "../../../shared/api/report.ts";
import { findOwnedObjects, type Search } from "../../access/full-scan.ts";
import { findFeature } from "../inspect/find-feature.ts";
import { ChangeSet } from "../../access/change-set.ts";
import { releaseWorkloads } from "../override/wake.ts";
import { sortedBy } from "../../../shared/util/collections.ts";
import { keyOf, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import type { Resource } from "../../../shared/kubernetes/objects/resources.ts";
import { retryOnConflict } from "../../access/retry-on-conflict.ts";
import { withFieldsHandedToHelm } from "./hand-back.ts";
import { FIELD_MANAGER } from "../../../shared/kubernetes/apply/managed-fields.ts";
import { InputError } from "../../../shared/util/errors.ts";
import { featureOf, isOurs, OWNERSHIP_ANNOTATIONS, OWNERSHIP_LABELS } from "../../../shared/features/ownership.ts";
import { parseUnitKey, policyOf } from "../../../shared/api/unit-id.ts";
import { preview } from "../../../shared/engine/index.ts";

/** Hands the objects of these features back, running. A feature that is gone can be named too. */
export function release(base: Client, names: readonly string[], options: CommandOptions): Promise<Report> {
  return exclusively(base, options, async (client) => {
    const [{ decision }, search] = await Promise.all([preview(client), findOwnedObjects(client)]);
    const { snapshot } = decision;
    const owners = new Set(search.found.map(({ object }) => featureOf(object)));
    for (const { feature } of Object.values(snapshot.stored.memory?.sleeping ?? {})) owners.add(feature);
    for (const { id, spec } of snapshot.features) if (spec.scaleToZero?.length) owners.add(id);
    const ids = names.map((name) => (owners.has(name) ? name : findFeature(snapshot, name).id));
    if (ids.some((id) => policyOf(parseUnitKey(id))))
      throw new InputError(
        `a policy lets go of a workload that is labelled ${LABEL.keep}=true, and of all when it is deleted`,
      );
    const changeSet = new ChangeSet(options.dryRun === true);
    changeSet.report.problems.push(...search.problems);
    await releaseWorkloads(client, snapshot, ids, changeSet, options.holder);
    await releaseAll(
      client,
      search.found.filter(({ object }) => ids.includes(featureOf(object))),
      changeSet,
    );
    for (const id of ids) if (!owners.has(id)) changeSet.note(`${id} has no objects that are ours.`);
    return changeSet.report;
  });
}

export async function releaseAll(client: Client, found: Search["found"], changeSet: ChangeSet): Promise<void> {
  for (const { resource, object } of sortedBy(found, (item) => keyOf(item.object))) {
    await changeSet.write("release", object, () => removeOwnership(client, resource, object), {
      feature: featureOf(object),
    });
  }
}

/**
 * This is a patch because an apply that named only labels and annotations would remove every other field that we own.
 */
async function removeOwnership(client: Client, resource: Resource, object: KubeObject): Promise<void> {
  const erased = (keys: string[]): object => Object.fromEntries(keys.map((key) => [key, null]));
  const metadata = { labels: erased(OWNERSHIP_LABELS), annotations: erased(OWNERSHIP_ANNOTATIONS) };
  await retryOnConflict(
    client,
    resource,
    object,
    async (live) =>
      isOurs(live) &&
      client.patch(resource, live, {
        metadata: { ...metadata, managedFields: withFieldsHandedToHelm(live, FIELD_MANAGER) },
      }),
  );
}
