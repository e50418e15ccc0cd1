import type { Snapshot, SourceMatch } from "./snapshot.ts";
import { bareObject, describeObject, keyOf, refKey, type KubeObject } from "../../kubernetes/objects/object.ts";
import { own } from "../../util/json.ts";
import { countToWakeWith, objectOfWorkload, workloadKey, type Workload } from "../../api/sleep.ts";
import type { Feature } from "../features/feature.ts";
import { isSameRelease, releaseMarksOf } from "../../kubernetes/objects/release.ts";
import { CONFIG_MAPS } from "../../kubernetes/objects/resources.ts";
import { configMapsUsedBy } from "../../kubernetes/objects/workloads.ts";

/**
 * A listed workload, and the other objects of its release, never ask for its feature. While it sleeps, it asks for
 * other features only as far as its own is needed.
 */
export function withoutOwnRelease(
  matches: readonly SourceMatch[],
  { features, workloads, stored }: Pick<Snapshot, "features" | "workloads" | "stored">,
): SourceMatch[] {
  const listers = features.filter(({ spec }) => spec.scaleToZero?.length);
  return matches.map((match) => {
    if (!("kind" in match.source)) return match;
    const key = refKey(match.source);
    const live = workloads.get(key);
    const sleep = own(stored.memory?.sleeping ?? {}, key);
    const marked = live && countToWakeWith(sleep, live) ? { ...match, sleepsWith: sleep?.feature } : match;
    return listers.reduce((one, feature) => withoutAskingFor(feature, key, one, workloads), marked);
  });
}

function withoutAskingFor(
  { id, spec }: Feature,
  key: string,
  match: SourceMatch,
  workloads: Snapshot["workloads"],
): SourceMatch {
  const { result, release, source } = match;
  if (!result.matches.some(({ feature }) => feature === id)) return match;
  const listed = spec.scaleToZero ?? [];
  const keys = listed.map(workloadKey);
  const live = keys.flatMap((one) => workloads.get(one) ?? []);
  const matches = result.matches.filter(({ feature }) => feature !== id);
  if (
    keys.includes(key) ||
    live.some((workload) => isSameRelease(release, releaseMarksOf(workload)) || isOwnConfigMap(key, workload))
  ) {
    return { ...match, result: { ...result, matches } };
  }

  // If it counted for now, rule 9 would hold the feature once the workload is back and it stops counting.
  const mayBelongTo = ({ namespace, name }: Workload): boolean =>
    "kind" in source &&
    source.namespace === namespace &&
    (release !== undefined || (source.kind === CONFIG_MAPS.kind && source.name.includes(name)));
  const isBlind = live.length === 0 || keys.some((one) => !workloads.has(one));
  const unseen = isBlind && listed.find((one) => mayBelongTo(one) && !workloads.get(workloadKey(one)));
  if (!unseen) return match;
  const cause = `it may be part of the release of ${describeObject(objectOfWorkload(unseen))}, which was not found`;
  return { ...match, result: { ...result, matches, undecided: [...result.undecided, [id, cause]] } };
}

/** With no release to go by, its own ConfigMap is one that it uses and that bears its name. Any other may be shared. */
function isOwnConfigMap(key: string, workload: KubeObject): boolean {
  const { name, namespace } = workload.metadata;
  return configMapsUsedBy(workload).some(
    (used) =>
      typeof used === "string" && used.includes(name) && keyOf(bareObject(CONFIG_MAPS, used, namespace)) === key,
  );
}
