import { isKubeObject, keyOf, withoutNullMetadata, type KubeObject } from "../kubernetes/objects/object.ts";
import { ownerIdOf, type Fault, type Feature } from "./feature.ts";
import { asArray, asObject, getIn, nestedObjects, withValue } from "../util/json.ts";
import { describeIssues, validate, type Issue } from "../api/validation.ts";
import { featureServiceSchema, type FeatureSpec } from "../api/feature-service.ts";
import type { Installation } from "../api/installation.ts";
import { flagServiceSchema } from "../api/flag-service.ts";
import { convertFlagService } from "../api/flagd.ts";
import { featureKindNamed } from "./kinds.ts";
import { applyOverrides } from "./overrides.ts";
import { workloadKey, workloadSchema } from "../api/sleep.ts";
import { ownerKeyOf } from "../api/unit-id.ts";
import { neededWhenSchema } from "../api/rule.ts";

/** Turns stored FeatureServices and FlagServices into features. A bad one becomes a feature with a fault. */

/** `now` decides whether `enabledUntil` has passed. */
export function readFeatureService(object: KubeObject, now = 0): Feature {
  const resources = getIn(object, ["spec", "resources"]);
  const cleaned = Array.isArray(resources)
    ? resources.map((one) => (isKubeObject(one) ? withoutNullMetadata(one) : one))
    : resources;
  const result = validate(featureServiceSchema, withValue(object, ["spec", "resources"], cleaned));
  return "value" in result ? fromSpec(object, asOf(now, result.value.spec ?? {})) : invalid(object, result.issues);
}

/** The later stages see only the mode that holds now, and `enabledUntil` only while it is the cause. */
function asOf(now: number, { enabledUntil, ...spec }: FeatureSpec): FeatureSpec {
  if (enabledUntil === undefined || spec.mode === "Disabled") return spec;
  return now < Date.parse(enabledUntil) ? { ...spec, mode: "Enabled", enabledUntil } : { ...spec, mode: "Auto" };
}

export interface FlagContext {
  flagNamespace: string;
  installation: Installation | undefined;
  /** The flag files among the keys of `spec.configMap`. */
  files: string[];
  crdUid: string;
}

export function readFlagService(object: KubeObject, context: FlagContext): Feature {
  const { name, namespace = "" } = object.metadata;
  if (namespace !== context.flagNamespace) {
    const message = `it is ignored: a FlagService is valid only in the namespace ${context.flagNamespace}`;
    return faulty(object, { reason: "WrongNamespace", message });
  }
  const result = validate(flagServiceSchema, object);
  if ("issues" in result) return invalid(object, result.issues);
  const { spec } = result.value;
  const converted = convertFlagService(spec, { ...context, name, namespace });
  if ("missing" in converted) return faulty(object, { reason: "NotInstalled", message: converted.missing });
  const feature = fromSpec(object, converted);
  return { ...feature, unconditional: !feature.fault && !spec.neededWhen?.length };
}

function identityOf(object: KubeObject): Pick<Feature, "id" | "kind" | "object"> {
  const kind = featureKindNamed(object.kind);
  return { id: ownerKeyOf(ownerIdOf({ kind, object })), kind, object };
}

function fromSpec(object: KubeObject, given: FeatureSpec): Feature {
  const spec = given.followCallers ? { ...given, findCallers: true } : given;
  const { templates, unmatched, issues } = applyOverrides(spec);
  return issues.length > 0 ? invalid(object, issues) : { ...identityOf(object), spec, templates, unmatched };
}

function faulty(object: KubeObject, fault: Fault): Feature {
  return { ...identityOf(object), spec: {}, templates: [], unmatched: [], fault };
}

/** The mistake may be a misspelt `dependsOn` or `resources`, so every field is searched for names and objects. */
function invalid(object: KubeObject, issues: Issue[]): Feature {
  const { spec } = object;
  const misplaced = Object.entries(object).flatMap(([field, value]) =>
    field in featureServiceSchema.shape ? [] : [value],
  );
  const understood = [
    "resources",
    "scaleToZero",
    "neededWhen",
    "unknownWhen",
    "patches",
    "images",
    "replicas",
    "mode",
    "enabledUntil",
    "findCallers",
    "followCallers",
    "possibleCallers",
    "ephemeralData",
    "traffic",
    "httpRoute",
    "ingress",
  ];
  const rest = Object.entries(asObject(spec)).filter(([field]) => !understood.includes(field));
  const mentions = {
    names: JSON.stringify([rest.map(([, value]) => value), misplaced]).match(/[a-z0-9][-a-z0-9.]*/g) ?? [],
    objects: nestedObjects([spec, misplaced]).flatMap((node) => {
      const workload = workloadSchema.safeParse(node).data;
      return workload ? workloadKey(workload) : isKubeObject(node) ? keyOf(node) : [];
    }),
  };
  const feature = faulty(object, { reason: "InvalidFeature", message: describeIssues(issues), issues });
  // The rules that parse still find its askers, who must be told that they get nothing.
  const neededWhen = asArray(getIn(spec, ["neededWhen"])).flatMap(
    (rule) => neededWhenSchema.safeParse([rule]).data ?? [],
  );
  return {
    ...feature,
    spec: { suspend: getIn(spec, ["suspend"]) === true, ...(neededWhen[0] && { neededWhen }) },
    mentions,
  };
}
