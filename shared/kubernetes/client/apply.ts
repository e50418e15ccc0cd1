import { conditionalOn } from "../../engine/execute/stored.ts";
import { clashingFields, withFieldsTakenOver } from "../apply/takeover.ts";
import type { KubeObject } from "../objects/object.ts";
import type { Resource } from "../objects/resources.ts";
import type { Client } from "./client.ts";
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
