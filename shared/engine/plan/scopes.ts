import { placeKey, placeKeyOf, type RecordedPlace } from "../../api/record.ts";
import type { KubeObject } from "../../kubernetes/objects/object.ts";
import { groupBy, sortedBy } from "../../util/json.ts";
import type { World } from "../observe/snapshot.ts";

/**
 * Rule 8: forget nothing. `residents` are our objects, those that exist and those about to be created.
 * A place leaves the record only once it has been seen to hold none of them.
 */
export function planPlaces(
  world: World,
  residents: readonly { object: KubeObject; feature: string }[],
): RecordedPlace[] {
  const places = new Map<string, RecordedPlace>();
  for (const recorded of world.stored.record.places) {
    const key = placeKey(recorded, recorded.namespace);
    if ((world.live.places.get(key)?.state ?? "failed") === "failed") places.set(key, recorded);
  }
  for (const [key, group] of groupBy(residents, ({ object }) => placeKeyOf(object))) {
    const place = world.live.places.get(key);
    if (place?.state !== "listed") continue;
    const { apiVersion, kind, plural } = place.resource;
    const features = [...new Set(group.map(({ feature }) => feature))].toSorted();
    places.set(key, { apiVersion, kind, plural, namespace: place.namespace, features });
  }
  return sortedBy(places, ([key]) => key).map(([, place]) => place);
}
