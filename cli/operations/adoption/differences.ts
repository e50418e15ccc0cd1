import type { Resource } from "../../../shared/kubernetes/objects/resources.ts";
import { isService, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import type { Client } from "../../../shared/kubernetes/client/client.ts";
import { retryOnConflict } from "../../access/retry-on-conflict.ts";
import { hasStatus } from "../../../shared/kubernetes/client/errors.ts";
import { asObject, getIn, isObject, own, sameJson, withValue, type JsonObject } from "../../../shared/util/json.ts";
import { authoredPart, comparable } from "./authorship.ts";
import {
  applyPatch,
  DELETE_DIRECTIVE,
  isNamedList,
  mergeList,
  REPLACE_DIRECTIVE,
} from "../../../shared/kubernetes/apply/patch.ts";
import type { FeatureSpec } from "../../../shared/api/feature-service.ts";
import type { FieldChange } from "../../../shared/api/report.ts";
import { containersOf } from "../../../shared/kubernetes/objects/workloads.ts";
import { withoutNodePorts } from "./assigned.ts";
import { diffOfValues } from "../inspect/diff.ts";
import { applyOverrides, overrideKey } from "../../../shared/features/overrides.ts";
import { replicasOf, replicasPathOf } from "../../../shared/features/replicas.ts";

/** How an existing object differs from its manifest, and the overrides that would keep it as it is. */

export interface Existing {
  resource: Resource;
  live: KubeObject;
  /** Its index in the feature's `resources`. */
  index: number;
}

export interface Comparison {
  declared: KubeObject;
  running: KubeObject;
  /** Why the server would not let the manifest take the object's place, as with another selector. */
  refusal?: string;
}

/**
 * A dry-run replace gives the manifest with the server's defaults filled in, so that those do not show as differences.
 */
export async function compare(
  client: Client,
  existing: Omit<Existing, "index">,
  manifest: KubeObject,
): Promise<Comparison> {
  const { resource, live } = existing;
  const { uid, finalizers, ownerReferences } = live.metadata;
  let refusal: string | undefined;
  const stored = await retryOnConflict(client, resource, live, ({ metadata: { resourceVersion } }) => {
    const metadata = { ...manifest.metadata, uid, resourceVersion, finalizers, ownerReferences };
    return client.replace(resource, { ...manifest, metadata }, { dryRun: true });
  }).catch((error: unknown) => {
    if (!hasStatus(error, 422)) throw error;
    refusal = error.message;
  });
  // The dry run copies the live `clusterIP`, which would hide whether the manifest is headless.
  const address = ["spec", "clusterIP"];
  const tried = stored && isService(stored) ? withValue(stored, address, getIn(manifest, address)) : stored;
  const declared = comparable(tried ?? manifest, manifest);
  const running = comparable(authoredPart(live, declared), manifest);
  // Labels and annotations that only the manifest has are simply added.
  const metadata = applyPatch(declared.metadata, { ...running.metadata });
  return { declared, running: { ...running, metadata }, refusal };
}

/** The feature's spec with the overrides under which `existing` stays exactly as it is. */
export async function keepingDifferences(
  client: Client,
  given: FeatureSpec,
  existing: Existing,
): Promise<{ spec: FeatureSpec; diff: FieldChange[] }> {
  const { live, index } = existing;
  const manifestUnder = (spec: FeatureSpec): KubeObject => applyOverrides(spec).templates[index]?.manifest ?? live;
  const key = overrideKey(live);
  const shown = await compare(client, existing, manifestUnder(given));

  let spec = withValue(given, ["patches", key], undefined);
  const manifest = manifestUnder(spec);
  const containers = applyOverrides(spec).templates.flatMap((template) => containersOf(template.manifest));
  for (const { name, image } of containersOf(live)) {
    const differs = containersOf(manifest).some((container) => container.name === name && container.image !== image);
    // `images` goes by container name across the feature. A shared name is left to the patch.
    const isUnique = containers.filter((container) => container.name === name).length === 1;
    if (differs && isUnique) spec = withValue(spec, ["images", String(name)], image);
  }

  const { declared, running } = await compare(client, existing, manifestUnder(spec));
  // A load balancer's node ports are handed out, and the server keeps them through any apply.
  const [was, is] = [declared, running].map(
    (object) => isService(object) && getIn(object, ["spec", "type"]) === "LoadBalancer",
  );
  const chosen = is && !was ? withoutNodePorts(running) : running;
  spec = withValue(spec, ["patches", key], patchBetween(declared, chosen));

  const count = replicasOf(live, replicasPathOf(manifest));
  const initial = applyOverrides(spec).templates[index]?.replicas?.initial ?? replicasOf(manifest) ?? 1;
  const scaled = count && count !== initial ? [{ path: "replicas", from: initial, to: count }] : [];
  if (scaled.length > 0) spec = withValue(spec, ["replicas", key, "initial"], count);
  return { spec, diff: [...diffOfValues(shown.declared, shown.running), ...scaled] };
}

/** The spec without the overrides that address this one object. */
export function withoutOverridesFor(spec: FeatureSpec, object: KubeObject): FeatureSpec {
  const paths = [
    ...["patches", "replicas"].map((field) => [field, overrideKey(object)]),
    ...containersOf(object).map(({ name }) => ["images", String(name)]),
  ];
  const rest = paths.reduce((left, path) => withValue(left, path, undefined), spec);
  const emptied = (["patches", "replicas", "images"] as const).filter(
    (field) => Object.keys(rest[field] ?? {}).length === 0,
  );
  return emptied.reduce((left, field) => withValue(left, [field], undefined), rest);
}

/** The smallest patch that turns `from` into `to`, order included. Undefined if they are the same. */
export function patchBetween(from: unknown, to: unknown): unknown {
  if (sameJson(from, to)) return undefined;
  // A merge patch of the FeatureService would drop a null on its way into the cluster.
  if (to === undefined || to === null) return DELETE_DIRECTIVE;
  if (isObject(from) && isObject(to)) {
    const keys = [...new Set([...Object.keys(from), ...Object.keys(to)])];
    const entries = keys.map((key) => [key, patchBetween(own(from, key), own(to, key))]);
    return Object.fromEntries(entries.filter(([, patch]) => patch !== undefined));
  }
  if (!isNamedList(from) || !isNamedList(to)) return to;

  const find = (list: JsonObject[], name: string): unknown => list.find((item) => item.name === name);
  const byName = [...new Set([...from, ...to].map(({ name }) => name))].flatMap((name) => {
    const patch = patchBetween(find(from, name), find(to, name));
    return patch === undefined ? [] : { name, ...asObject(patch) };
  });
  return sameJson(mergeList(from, byName), to) ? byName : [REPLACE_DIRECTIVE, ...to];
}
