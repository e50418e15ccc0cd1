import { clashingFields, withFieldsTakenOver } from "../apply/takeover.ts";
import type { KubeObject } from "../objects/object.ts";
import type { Resource } from "../objects/resources.ts";
import { CREATE_ONLY, type Client } from "./client.ts";
import { hasStatus } from "./errors.ts";

/** Applies a manifest over the very object that was judged, or where there was none. */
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
    // A hand edit can leave something that ours cannot stand beside. Once it is ours, the apply removes it.
    const managedFields =
      live && hasStatus(error, 422) && withFieldsTakenOver(live, clashingFields(manifest, live, error.fields));
    if (!live || !managedFields) throw error;
    const prepared = await client.patch(listedAs, live, { metadata: { managedFields } });
    return client.apply(resource, conditionalOn(prepared, manifest));
  }
}

/** A manifest that lands only on the version that was read, or only where there was nothing. */
export function conditionalOn(read: KubeObject | undefined, manifest: KubeObject): KubeObject {
  const { uid, resourceVersion = CREATE_ONLY } = read?.metadata ?? {};
  return { ...manifest, metadata: { ...manifest.metadata, uid, resourceVersion } };
}
