import { ANNOTATION, LABEL } from "../api/names.ts";
import { groupKindOf, keyOf, withMetadata, type KubeObject } from "../kubernetes/objects/object.ts";
import { configMapsUsedBy, rollsOut } from "../kubernetes/objects/workloads.ts";
import { digest, withValue } from "../util/json.ts";
import type { Feature, Template } from "./feature.ts";
import { replicasOf, replicasPathOf } from "./replicas.ts";
import type { ReplicaRule } from "../api/feature-service.ts";

/** An object as it should be, apart from what is carried over from the live one. */
export interface Desired {
  key: string;
  /** With our labels and annotations, and without a replica count. */
  manifest: KubeObject;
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
  return templates.map(({ manifest: template, replicas: { min, max, initial } = {} }) => {
    const path = replicasPathOf(template);
    const labelled = withOwnership(path ? withValue(template, path, undefined) : template, owner, configMaps);
    return {
      key: keyOf(labelled),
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
