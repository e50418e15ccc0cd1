import type { KubeObject } from "../kubernetes/objects/object.ts";
import { digest, getIn } from "../util/json.ts";
import { ANNOTATION, LABEL } from "../api/names.ts";

/** The field manager of what `install` applies. */
export const INSTALL_MANAGER = "housekeeper-install";

export function rulesDigest(featureService: KubeObject): string {
  return digest(getIn(featureService, ["spec", "neededWhen"]), 16);
}

/**
 * Whether a feature's rules are as a catalog gave them, and not as a person edited them. Under GitOps only the
 * annotation can tell. Release 0.1.0 did not write it, so without it the answer is yes, which keeps things.
 */
export function hasCatalogRules(object: KubeObject): boolean {
  const { labels, annotations, managedFields = [] } = object.metadata;
  if (!labels?.[LABEL.catalog]) return false;
  const shipped = annotations?.[ANNOTATION.catalogRules];
  const isFromInstall = managedFields.some(
    ({ manager, fieldsV1 }) => manager === INSTALL_MANAGER && getIn(fieldsV1, ["f:spec", "f:neededWhen"]),
  );
  return shipped === undefined || shipped === rulesDigest(object) || isFromInstall;
}

/** The same for its grace period. Release 0.2.0 wrote no annotation, but the field's manager tells. */
export function hasCatalogGracePeriod(object: KubeObject): boolean {
  const { labels, annotations, managedFields = [] } = object.metadata;
  const shipped = annotations?.[ANNOTATION.catalogGracePeriod];
  if (shipped !== undefined) return shipped === getIn(object, ["spec", "gracePeriod"]);
  const managers = managedFields.filter(({ fieldsV1 }) => getIn(fieldsV1, ["f:spec", "f:gracePeriod"]));
  return labels?.[LABEL.catalog] !== undefined && managers.every(({ manager }) => manager === INSTALL_MANAGER);
}
