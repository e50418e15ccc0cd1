import { keyOf } from "../../kubernetes/objects/object.ts";
import type { Feature } from "../../features/feature.ts";
import { featureOf, isOurs } from "../../features/ownership.ts";
import { observe, observeUnlisted, type ObserveOptions } from "../observe/observe.ts";
import type { Reader } from "../../reading/reader.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { modeOf } from "../judge/mode.ts";
import { judgeAll } from "../sources/verdicts.ts";

/**
 * A dormant feature is unused and has nothing in the cluster. Listing its kinds and namespaces again would change
 * nothing, and with hundreds of features those lists are nearly all of a pass.
 */
export async function observeAllButDormant(reader: Reader, options: ObserveOptions = {}): Promise<Snapshot> {
  const snapshot = await observe(reader, { ...options, skipsAbsent: true });
  if (snapshot.unlisted.size === 0) return snapshot;
  const dormant = dormantFeatures(snapshot, options.previous);
  const reread = new Set([...snapshot.unlisted].filter((id) => !dormant.has(id)));
  return reread.size > 0 ? observeUnlisted(reader, snapshot, reread, options) : snapshot;
}

/** Those of the unlisted features that are dormant, now that demand is known and the others' objects have been listed. */
function dormantFeatures(snapshot: Snapshot, previous: Snapshot | undefined): Set<string> {
  const { features, unlisted, inventory } = snapshot;
  const { verdicts, graph } = judgeAll(snapshot, modeOf({}));
  const found = new Map([...(previous?.inventory.objects ?? []), ...inventory.objects]);
  const owners = new Set([...found.values()].filter(isOurs).map(featureOf));
  const isEmpty = ({ id, templates }: Feature): boolean =>
    unlisted.has(id) && !owners.has(id) && !templates.some(({ manifest }) => found.has(keyOf(manifest)));
  const isUnused = ({ id }: Feature): boolean => verdicts.get(id)?.demand === "Unused";
  const unused = new Set(features.filter((feature) => isEmpty(feature) && isUnused(feature)).map(({ id }) => id));
  // A dependency outlasts its dependents' objects, whoever made them. So those are listed while it could be removed.
  const cannotBeRemoved = (id: string): boolean => unused.has(id) || verdicts.get(id)?.demand === "Needed";
  return new Set([...unused].filter((id) => graph.nodes.get(id)?.dependsOn.every(cannotBeRemoved)));
}
