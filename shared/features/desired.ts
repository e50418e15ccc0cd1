import { ANNOTATION, LABEL } from "../api/names.ts";
import { groupKindOf, keyOf, withMetadata, type KubeObject } from "../kubernetes/objects/object.ts";
import { configMapsUsedBy, rollsOut } from "../kubernetes/objects/workloads.ts";
import { digest, getIn, withValue } from "../util/json.ts";
import type { Feature, Template } from "./feature.ts";
import { replicasOf, replicasPathOf } from "./replicas.ts";
import type { ReplicaRule } from "../api/feature-service.ts";
import { parseReadyWhen } from "../api/ready-when.ts";
import { whyNotReady } from "../kubernetes/objects/readiness.ts";
import { formatPath, parseFieldPath } from "../util/field-path.ts";
import { clip } from "../util/text.ts";

/** An object as it should be, apart from what is carried over from the live one. */
export interface Desired {
  key: string;
  /** With our labels and annotations, and without a replica count. */
  manifest: KubeObject;
  isRoute?: boolean;
  replicas?: Omit<ReplicaRule, "path" | "initial"> & { path: string[]; initial: number };
}

export interface Owner {
  feature: Feature;
  instance?: string;
  dependsOn: readonly string[];
}

/**
 * Adds our labels and annotations to manifests. A workload's ConfigMaps are looked for among the `visible` templates.
 */
export function desiredObjects(templates: readonly Template[], owner: Owner, visible = templates): Desired[] {
  const configMaps = visible
    .map(({ manifest }) => manifest)
    .filter((manifest) => groupKindOf(manifest) === "/ConfigMap");
  return templates.map(({ manifest: template, isRoute, replicas: { min, max, initial } = {} }) => {
    const path = replicasPathOf(template);
    const labelled = withOwnership(path ? withValue(template, path, undefined) : template, owner, configMaps);
    return {
      key: keyOf(labelled),
      isRoute,
      manifest: withMetadata(labelled, { annotations: { [ANNOTATION.manifestHash]: digest(labelled) } }),
      replicas: path && { path, min, max, initial: initial ?? replicasOf(template) ?? 1 },
    };
  });
}

function withOwnership(
  manifest: KubeObject,
  { feature, instance, dependsOn }: Owner,
  configMaps: KubeObject[],
): KubeObject {
  const labels: Record<string, string> = { [LABEL.feature]: feature.object.metadata.name };
  if (feature.kind.resource.namespaced) labels[LABEL.ownerKind] = feature.object.kind;
  if (instance) labels[LABEL.instance] = instance;

  const annotations: Record<string, string> = { [ANNOTATION.owned]: keyOf(manifest) };
  // If the FeatureService is ever lost, this still keeps the features that its objects depend on.
  if (dependsOn.length > 0) annotations[ANNOTATION.dependsOn] = dependsOn.join(",");

  const used = rollsOut(manifest) ? configMapsUsedBy(manifest) : [];
  const configuration = configMaps
    .filter(({ metadata }) => metadata.namespace === manifest.metadata.namespace && used.includes(metadata.name))
    .map(({ metadata, data, binaryData }) => [metadata.name, { data, binaryData }]);
  if (configuration.length > 0) annotations[ANNOTATION.configHash] = digest(Object.fromEntries(configuration));

  return withMetadata(manifest, { labels, annotations });
}

export const SCALED_TO_ZERO = "it is scaled to 0 replicas, so nothing serves; scale it up, or set replicas.min";

/** Whether someone has scaled to zero a workload that its feature starts with pods. */
function isScaledToZero({ replicas }: Desired, live: KubeObject): boolean {
  return replicas !== undefined && replicas.initial > 0 && replicas.max !== 0 && replicasOf(live, replicas.path) === 0;
}

/** Why a declared object is not doing its job. Undefined if it is. */
export function whyNotServing(desired: Desired, live: KubeObject): string | undefined {
  if (isScaledToZero(desired, live)) return SCALED_TO_ZERO;
  const condition = parseReadyWhen(desired.manifest.metadata.annotations?.[ANNOTATION.readyWhen] ?? "");
  if (!condition || live.metadata.deletionTimestamp) return whyNotReady(live);
  const found = getIn(live, condition.path);
  const text = typeof found === "string" ? found : JSON.stringify(found);
  if ((text === condition.value) !== condition.isNegated) return undefined;
  return `its ${formatPath(condition.path)} is ${clip(text ?? "not set", 100)}`;
}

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
