import type { RecordedScope } from "../../api/record.ts";
import { saysAbsent } from "../../api/status.ts";
import type { Feature } from "../../features/feature.ts";
import type { Configuration } from "../../reading/state.ts";

/** The features that have nothing in the cluster, by the record and by what their status last said. */
export function absentFeatures(
  { features, stored, pruneBlockedReason }: Configuration,
  scopes: readonly RecordedScope[],
): Set<string> {
  if (!stored.configMap || stored.fault || pruneBlockedReason) return new Set();
  const recorded = new Set(scopes.flatMap((scope) => scope.features));
  // The record knows only our own objects. The status shows that a pass has also looked for others', and found none.
  const isAbsent = ({ id, object, spec, fault }: Feature): boolean =>
    !recorded.has(id) && !fault && !spec.scaleToZero?.length && saysAbsent(object.status, object.metadata.generation);
  return new Set(features.filter(isAbsent).map(({ id }) => id));
}
