import { CREATE_ONLY, type Client } from "./client.ts";
import type { Resource } from "../objects/resources.ts";
import type { KubeObject, ManagedFieldsEntry } from "../objects/object.ts";
import { hasStatus } from "./errors.ts";
import { clashingFields, staleDefaults, withFieldsTakenOver } from "../apply/takeover.ts";
import { ourFields } from "../apply/managed-fields.ts";
import { hasSameManifest, restoredFields, wasAppliedByUs } from "../apply/restored.ts";

/** Applies a manifest only if the object is still the version `live`, or, without `live`, only if there is none. */
export async function applyIfUnchanged(
  client: Client,
  listedAs: Resource,
  manifest: KubeObject,
  live: KubeObject | undefined,
): Promise<KubeObject> {
  const resource = { ...listedAs, apiVersion: manifest.apiVersion };
  const withManagedFields = (object: KubeObject, managedFields: ManagedFieldsEntry[]): Promise<KubeObject> =>
    client.patch(listedAs, object, { metadata: { managedFields } });
  const reclaimed = live && (await fieldsFromRestore(client, resource, manifest, live));
  const current = live && reclaimed ? await withManagedFields(live, reclaimed) : live;
  try {
    return await client.apply(resource, conditionalOn(current, manifest));
  } catch (error) {
    // A hand edit or a default can make the merged object invalid. Once we own those fields, the apply removes them.
    if (!current || !hasStatus(error, 422)) throw error;
    const clashing = clashingFields(manifest, current, error.fields);
    const managedFields = withFieldsTakenOver(current, clashing, staleDefaults(manifest, current, error.fields));
    if (!managedFields) throw error;
    return client.apply(resource, conditionalOn(await withManagedFields(current, managedFields), manifest));
  }
}

/**
 * A restore from a backup gives all the fields that we applied to another manager, and an apply removes only fields
 * that are ours alone. This returns the `managedFields` that give them back, if that is needed.
 */
async function fieldsFromRestore(
  client: Client,
  resource: Resource,
  manifest: KubeObject,
  live: KubeObject,
): Promise<ManagedFieldsEntry[] | undefined> {
  if (ourFields(live)) return withFieldsTakenOver(live, restoredFields(live, false));
  if (!wasAppliedByUs(live)) return undefined;
  // Only a dry run shows who would own what, since the object may have no `managedFields` at all.
  const tried = await client.apply(resource, conditionalOn(live, manifest), { dryRun: true }).catch(() => undefined);
  return tried && withFieldsTakenOver(tried, restoredFields(tried, !hasSameManifest(live, manifest)));
}

/** Adds preconditions: the object must be the version that was read, or, if none was read, must not exist. */
export function conditionalOn(read: KubeObject | undefined, manifest: KubeObject): KubeObject {
  const { uid, resourceVersion = CREATE_ONLY } = read?.metadata ?? {};
  return { ...manifest, metadata: { ...manifest.metadata, uid, resourceVersion } };
}
