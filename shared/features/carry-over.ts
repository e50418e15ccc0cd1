import { ANNOTATION } from "../api/names.ts";
import { withMetadata, type KubeObject } from "../kubernetes/objects/object.ts";
import { parseFieldPath } from "../util/field-path.ts";
import { getIn, withValue } from "../util/json.ts";
import { replicasOf } from "./replicas.ts";
import type { Desired } from "./desired.ts";

/** The parts of an apply that depend on the live object: the replica count, and the hash that restarts the pods. */

export const CONFIG_HASH_PATH = ["spec", "template", "metadata", "annotations", ANNOTATION.configHash];

export function clamp(count: number, { min = 0, max = Infinity }: { min?: number; max?: number }): number {
  return Math.min(max, Math.max(min, count));
}

export function manifestToCreate({ manifest, replicas }: Desired): KubeObject {
  return replicas ? withValue(manifest, replicas.path, clamp(replicas.initial, replicas)) : manifest;
}

/** The count is always sent: leaving out a field that we alone own would reset it. */
export function manifestToUpdate(desired: Desired, live: KubeObject, clampedTo?: number): KubeObject {
  let { manifest } = desired;
  let path = desired.replicas?.path;
  const formerPath = live.metadata.annotations?.[ANNOTATION.replicasPath];
  if (!path && formerPath) {
    path = parseFieldPath(formerPath);
    manifest = withMetadata(manifest, { annotations: { [ANNOTATION.replicasPath]: formerPath } });
  }
  if (path) manifest = withValue(manifest, path, clampedTo ?? replicasOf(live, path) ?? getIn(manifest, path));

  // The pod template is touched only once the configuration changes, so that adoption restarts nothing.
  const [wanted, running] = [manifest, live].map(({ metadata }) => metadata.annotations?.[ANNOTATION.configHash]);
  const changed = wanted !== undefined && running !== undefined && wanted !== running;
  const cue = changed ? wanted : getIn(live, CONFIG_HASH_PATH);
  return cue === undefined ? manifest : withValue(manifest, CONFIG_HASH_PATH, cue);
}
