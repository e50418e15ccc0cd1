import { SEARCH_LIMITS } from "../../add-ons/limits.ts";
import { INSTALLATION_NAME, RECORD_NAME, SETTINGS_NAME, SYSTEM_NAMESPACE } from "../../api/names.ts";
import { SAVED_COPY_PREFIX } from "../../api/saved-copy.ts";
import { groupKindOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import { digest, isNestedDeeperThan } from "../../util/json.ts";

/** What "unchanged" means for an asker: its labels, annotations and content, and not its status. */
export function askerDigest(object: KubeObject): string {
  const { apiVersion: _apiVersion, status: _status, metadata, ...content } = object;
  const standIn = isNestedDeeperThan(SEARCH_LIMITS.nesting, content) && String(metadata.generation);
  return digest([metadata.labels ?? {}, metadata.annotations ?? {}, standIn || content], 16);
}

/** Our record and saved copies name Services, and call none. */
export function isBookkeeping(object: KubeObject): boolean {
  const { namespace, name } = object.metadata;
  const isOwn = [RECORD_NAME, SETTINGS_NAME, INSTALLATION_NAME].includes(name) || name.startsWith(SAVED_COPY_PREFIX);
  return isOwn && namespace === SYSTEM_NAMESPACE && groupKindOf(object) === "/ConfigMap";
}
