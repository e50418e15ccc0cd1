import { clashingFields, withFieldsTakenOver } from "../apply/takeover.ts";
import type { KubeObject } from "../objects/object.ts";
import type { Resource } from "../objects/resources.ts";
import { CREATE_ONLY, type Client } from "./client.ts";
import { hasStatus } from "./errors.ts";

/** Applies a manifest only if the object is still the version `live`, or, without `live`, only if there is none. */
export async function applyIfUnchanged(
  client: Client,
  listedAs: Resource,
  manifest: KubeObject,
  live: KubeObject | undefined,
): Promise<KubeObject> {
  const resource = { ...listedAs, apiVersion: manifest.apiVersion };
  try {
    return await client.apply(resource, conditionalOn(live, manifest));
  } catch (error) {
    // A hand edit can make the merged object invalid. Once we own the edited fields, the apply removes them.
    const managedFields =
      live && hasStatus(error, 422) && withFieldsTakenOver(live, clashingFields(manifest, live, error.fields));
    if (!live || !managedFields) throw error;
    const prepared = await client.patch(listedAs, live, { metadata: { managedFields } });
    return client.apply(resource, conditionalOn(prepared, manifest));
  }
}

/** Adds preconditions: the object must be the version that was read, or, if none was read, must not exist. */
export function conditionalOn(read: KubeObject | undefined, manifest: KubeObject): KubeObject {
  const { uid, resourceVersion = CREATE_ONLY } = read?.metadata ?? {};
  return { ...manifest, metadata: { ...manifest.metadata, uid, resourceVersion } };
}
