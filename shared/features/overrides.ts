import type { Template } from "./feature.ts";
import type { Position } from "../api/report.ts";
import type { Issue } from "../api/validation.ts";
import {
  groupKindOf,
  isKubeObject,
  keyOf,
  withMetadata,
  withoutServerFields,
  type KubeObject,
} from "../kubernetes/objects/object.ts";
import { whyNoAlias, type FeatureSpec, type ReplicaRule } from "../api/feature-service.ts";
import { containersOf } from "../kubernetes/objects/workloads.ts";
import { asObject, getIn, isObject, nestedObjects, objectsIn, own, withValue, type JsonObject } from "../util/json.ts";
import { formatPath } from "../util/field-path.ts";
import { didYouMean } from "../util/text.ts";
import { applyPatch } from "../kubernetes/apply/patch.ts";
import { DEFAULT_REPLICAS_PATH, replicasPathOf } from "./replicas.ts";
import { ANNOTATION, LABEL } from "../api/names.ts";
import { SOURCE_NAMESPACE } from "../api/placeholders.ts";
import { routesOf } from "./routes.ts";

export interface Overridden {
  templates: Template[];
  unmatched: Position[];
  /** Overrides that cannot be honoured. The feature fails, rather than fall back to a default. */
  issues: Issue[];
}

export function overrideKey({ kind, metadata }: KubeObject): string {
  return `${kind}/${metadata.name}`;
}

/** The keys that address a manifest, the more general first. */
function keysFor(manifest: KubeObject): string[] {
  // What is meant for a feature's Services, such as another type, is not meant for its alias.
  return [...(manifest.metadata.namespace === SOURCE_NAMESPACE ? [] : [manifest.kind]), overrideKey(manifest)];
}

/** Lays the operator's fields over a feature's manifests: patches first, then images, then replica rules. */
export function applyOverrides(spec: FeatureSpec): Overridden {
  const issues: Issue[] = [];
  const overridden = (resource: KubeObject): Template => {
    const manifest = asAliasIfOne(normalised(patched(withoutServerFields(resource), spec, issues)), issues);
    for (const container of containersOf(manifest)) {
      const image = own(spec.images, String(container.name));
      if (image !== undefined) container.image = image;
    }
    return withReplicaRule(manifest, spec, issues);
  };
  const declared = (spec.resources ?? []).map(overridden);
  const routes = routesOf(spec, declared, issues).map((route) => ({ ...overridden(route), isRoute: true }));
  const templates = [...declared, ...routes];

  const keys = templates.flatMap(({ manifest }) => keysFor(manifest));
  const containers = templates.flatMap(({ manifest }) => containersOf(manifest).map(({ name }) => String(name)));
  const unmatched = (field: "images" | "replicas" | "patches", targets: string[], what: string): Position[] =>
    Object.keys(spec[field] ?? {})
      .filter((key) => !targets.includes(key))
      .map((key) => {
        const path = ["spec", field, key];
        return { path, message: `${formatPath(path)} matches no ${what}${didYouMean(key, targets)}` };
      });
  return {
    templates,
    issues,
    unmatched: [
      ...unmatched("images", containers, "container"),
      ...unmatched("replicas", keys, "resource"),
      ...unmatched("patches", keys, "resource"),
    ],
  };
}

function asAliasIfOne(manifest: KubeObject, issues: Issue[]): KubeObject {
  if (manifest.metadata.namespace !== SOURCE_NAMESPACE)
    return withValue(manifest, ["metadata", "labels", LABEL.alias], undefined);
  const message = whyNoAlias(manifest);
  if (message) issues.push({ path: ["spec", "patches", overrideKey(manifest)], message });
  return withMetadata(manifest, { labels: { [LABEL.alias]: "true" } });
}

function patched(original: KubeObject, spec: FeatureSpec, issues: Issue[]): KubeObject {
  return keysFor(original).reduce((manifest, key) => {
    const patch = own(spec.patches, key);
    if (!patch) return manifest;
    const result: unknown = applyPatch(manifest, patch);
    if (isKubeObject(result) && keyOf(result) === keyOf(original)) return withoutServerFields(result);
    issues.push({
      path: ["spec", "patches", key],
      message: "a patch cannot change the group, kind, namespace or name",
    });
    return manifest;
  }, original);
}

function withReplicaRule(manifest: KubeObject, spec: FeatureSpec, issues: Issue[]): Template {
  const keys = keysFor(manifest).filter((key) => own(spec.replicas, key));
  const [nearest] = keys.toReversed();
  if (nearest === undefined) return { manifest };

  const replicas: ReplicaRule = Object.assign({}, ...keys.map((key) => own(spec.replicas, key)));
  const reject = (message: string): void => void issues.push({ path: ["spec", "replicas", nearest], message });
  if ((replicas.min ?? 0) > (replicas.max ?? Infinity)) reject("min must not be above max");
  if (replicas.path === undefined && replicasPathOf(manifest)) return { manifest, replicas };
  if (replicas.path === undefined && getIn(manifest, ["spec", "replicas"]) === undefined) {
    reject(`path must say where a ${manifest.kind} keeps its count`);
  }
  const annotations = { [ANNOTATION.replicasPath]: replicas.path ?? DEFAULT_REPLICAS_PATH };
  return { manifest: withMetadata(manifest, { annotations }), replicas };
}

/** Charts render manifests for one run of Helm or kubectl. This changes what would go wrong if applied again and again. */
export function normalised(resource: KubeObject): KubeObject {
  const manifest = structuredClone(withoutServerFields(resource));
  // Its controller would delete the finished Job, and the next pass would run it again.
  if (groupKindOf(manifest) === "batch/Job") Reflect.deleteProperty(asObject(manifest.spec), "ttlSecondsAfterFinished");
  for (const container of containersOf(manifest)) {
    if (Array.isArray(container.env)) container.env = withoutRepeats(objectsIn(container.env), container.env);
  }
  const clients = nestedObjects(manifest).map(({ clientConfig }) => asObject(clientConfig));
  for (const client of manifest.kind === "APIService" ? [asObject(manifest.spec)] : clients) {
    // An injector fills this in, and we would put the placeholder back.
    if (isPlaceholderBundle(client.caBundle)) Reflect.deleteProperty(client, "caBundle");
  }
  return manifest;
}

function isPlaceholderBundle(value: unknown): boolean {
  return typeof value === "string" && !Buffer.from(value, "base64").includes("-----BEGIN");
}

/**
 * Server-side apply refuses a variable that is named twice. The last one wins in the container, so the others can go,
 * unless some value refers to the name as `$(NAME)`.
 */
function withoutRepeats(variables: JsonObject[], original: unknown[]): unknown[] {
  const isReferredTo = (name: unknown): boolean =>
    variables.some(({ value }) => String(value).includes(`$(${String(name)})`));
  const isOverridden = (variable: JsonObject): boolean =>
    variables.findLast(({ name }) => name === variable.name) !== variable && !isReferredTo(variable.name);
  return original.filter((item) => !isObject(item) || !isOverridden(item));
}
