import { featureServiceSchema, type FeatureSpec } from "../../api/feature-service.ts";
import { flagServiceSchema } from "../../api/flag-service.ts";
import { flagdFeatureSpec, type FlagdInputs } from "../../api/flagd.ts";
import { INSTALL_AGAIN } from "../../api/names.ts";
import { INSTANCE } from "../../api/placeholders.ts";
import { describeIssues, validate, type Issue } from "../../api/validation.ts";
import { describeObject, isKubeObject, keyOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import { sortedBy } from "../../util/collections.ts";
import { asObject, getIn, nestedObjects } from "../../util/json.ts";
import { declarersByKey } from "../demand/edges.ts";
import { dependenciesOf, dependencyGraph } from "./dependencies.ts";
import { featureId, type Fault, type Feature } from "./feature.ts";
import { applyOverrides } from "./overrides.ts";

/** Turns stored FeatureServices and FlagServices into features. A bad one becomes a feature with a fault. */

export type ReadFeature = Feature & { issues?: Issue[] };

export function readFeatureService(object: KubeObject): ReadFeature {
  const result = validate(featureServiceSchema, object);
  return "value" in result ? fromSpec(object, result.value.spec ?? {}) : invalid(object, result.issues);
}

export interface FlagContext extends Pick<FlagdInputs, "files" | "crdUid"> {
  flagNamespace: string;
  defaultImage: string | undefined;
}

export function readFlagService(object: KubeObject, context: FlagContext): ReadFeature {
  const { name, namespace = "" } = object.metadata;
  if (namespace !== context.flagNamespace) {
    const message = `it is ignored: a FlagService is valid only in the namespace ${context.flagNamespace}`;
    return faulty(object, { reason: "WrongNamespace", message });
  }
  const result = validate(flagServiceSchema, object);
  if ("issues" in result) return invalid(object, result.issues);
  const { spec } = result.value;
  const image = spec.images?.flagd ?? context.defaultImage;
  if (image === undefined) {
    return faulty(object, { reason: "NotInstalled", message: `flagd's default image is not known; ${INSTALL_AGAIN}` });
  }
  const feature = fromSpec(object, flagdFeatureSpec(spec, { ...context, name, namespace, image }));
  return { ...feature, unconditional: !feature.fault && !spec.neededWhen?.length };
}

function idOf({ kind, metadata }: KubeObject): string {
  return featureId(kind, metadata.namespace, metadata.name);
}

function fromSpec(object: KubeObject, spec: FeatureSpec): ReadFeature {
  const { templates, unmatched, issues } = applyOverrides(spec);
  return issues.length > 0 ? invalid(object, issues) : { id: idOf(object), object, spec, templates, unmatched };
}

function faulty(object: KubeObject, fault: Fault): Feature {
  return { id: idOf(object), object, spec: {}, templates: [], unmatched: [], fault };
}

/** The slip may be in the very name of `dependsOn` or `resources`, so every field is searched for what it meant. */
function invalid(object: KubeObject, issues: Issue[]): ReadFeature {
  const { spec } = object;
  const misplaced = Object.entries(object).flatMap(([field, value]) =>
    field in featureServiceSchema.shape ? [] : [value],
  );
  const understood = ["resources", "neededWhen", "patches", "images", "replicas", "mode"];
  const rest = Object.entries(asObject(spec)).filter(([field]) => !understood.includes(field));
  const mentions = {
    names: JSON.stringify([rest.map(([, value]) => value), misplaced]).match(/[a-z0-9][-a-z0-9.]*/g) ?? [],
    objects: [...nestedObjects([spec, misplaced])].filter(isKubeObject).map(keyOf),
  };
  const feature = faulty(object, { reason: "InvalidFeature", message: describeIssues(issues) });
  return { ...feature, spec: { suspend: getIn(spec, ["suspend"]) === true }, mentions, issues };
}

/** Finds the faults that no feature shows by itself. */
export function checkTogether(features: readonly Feature[]): Feature[] {
  const graph = dependencyGraph(features);
  return sortedBy(features, ({ id }) => id).map((feature) => {
    const chain = dependenciesOf(graph, feature.id).get(feature.id);
    if (!chain) return feature;
    const message = `its dependencies form a cycle: ${[feature.id, ...chain].join(" -> ")}`;
    return { ...feature, fault: { reason: "DependencyCycle", message } };
  });
}

export interface OwnershipConflict {
  key: string;
  features: string[];
  message: string;
}

export function ownershipConflicts(features: readonly Feature[]): OwnershipConflict[] {
  const manifests = new Map(
    features.flatMap(({ templates }) => templates.map(({ manifest }) => [keyOf(manifest), manifest])),
  );
  return [...declarersByKey(features)].flatMap(([key, ids]) => {
    const manifest = manifests.get(key);
    // Instance names differ between features.
    if (ids.length < 2 || !manifest || key.includes(INSTANCE)) return [];
    return { key, features: ids, message: `${describeObject(manifest)} is declared by ${ids.join(" and ")}` };
  });
}
