import { ANNOTATION, LABEL, ownConfigMap, SYSTEM_NAMESPACE } from "../../api/names.ts";
import { SAVED_COPY_DAYS, savedCopiesName, savedCopyKey, type SavedCopy } from "../../api/saved-copy.ts";
import { conditionalOn } from "../../kubernetes/client/apply.ts";
import type { Client } from "../../kubernetes/client/client.ts";
import { withoutServerFields, type KubeObject } from "../../kubernetes/objects/object.ts";
import { CONFIG_MAPS } from "../../kubernetes/objects/resources.ts";
import { asObject } from "../../util/json.ts";
import { withoutOwnership } from "../../features/ownership.ts";

/** An adopted object as `housekeeper restore` would create it. */
export function copyOf(object: KubeObject): KubeObject {
  const {
    finalizers: _finalizers,
    ownerReferences: _owners,
    ...metadata
  } = withoutServerFields(withoutOwnership(object)).metadata;
  return { ...withoutServerFields(object), metadata };
}

/** Adds copies to the feature's ConfigMap, and gives all in it their full time from now. */
export async function saveCopies(client: Client, feature: string, objects: readonly KubeObject[]): Promise<void> {
  const name = savedCopiesName(feature);
  const existing = await client.get(CONFIG_MAPS, { namespace: SYSTEM_NAMESPACE, name });
  const savedAt = new Date(client.now()).toISOString();
  const entries = objects.map((object) => {
    const copy: SavedCopy = { version: 1, savedAt, object: copyOf(object) };
    return [savedCopyKey(object), JSON.stringify(copy)];
  });
  const manifest = ownConfigMap(
    name,
    { ...asObject(existing?.data), ...Object.fromEntries(entries) },
    {
      labels: { [LABEL.savedCopies]: "true" },
      annotations: { [ANNOTATION.expires]: new Date(client.now() + SAVED_COPY_DAYS * 86_400_000).toISOString() },
    },
  );
  await client.apply(CONFIG_MAPS, conditionalOn(existing, manifest));
}
