import type { KubeObject } from "../kubernetes/objects/object.ts";
import { getIn } from "../util/json.ts";
import { ANNOTATION, LABEL } from "../api/names.ts";
import { managersOf } from "../kubernetes/apply/managed-fields.ts";

/** The field manager of what `install` applies. */
export const INSTALL_MANAGER = "housekeeper-install";

/** Whether a feature's grace period is as a catalog gave it. Release 0.2.0 wrote no annotation, but the field's manager tells. */
export function hasCatalogGracePeriod(object: KubeObject): boolean {
  const { labels, annotations } = object.metadata;
  const shipped = annotations?.[ANNOTATION.catalogGracePeriod];
  if (shipped !== undefined) return shipped === getIn(object, ["spec", "gracePeriod"]);
  return (
    labels?.[LABEL.catalog] !== undefined && managersOf(object, "gracePeriod").every((one) => one === INSTALL_MANAGER)
  );
}
