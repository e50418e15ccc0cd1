import {
  bareObject,
  groupKindOf,
  isKubeObject,
  keyOf,
  refOf,
  type KubeObject,
} from "../../../shared/kubernetes/objects/object.ts";
import type { Problem } from "../../../shared/api/report.ts";
import { CONFIG_MAPS } from "../../../shared/kubernetes/objects/resources.ts";
import {
  FEATURE_SERVICES,
  LABEL,
  OWN_RESOURCES,
  SETTINGS_KEY,
  SETTINGS_NAME,
  SLEEP_POLICIES,
  SYSTEM_NAMESPACE,
} from "../../../shared/api/names.ts";
import { asArray, asObject, getIn, sameJson, withValue } from "../../../shared/util/json.ts";
import { OPERATOR_FIELDS } from "../../../shared/api/feature-service.ts";
import { didYouMean } from "../../../shared/util/text.ts";
import { applyPatch } from "../../../shared/kubernetes/apply/patch.ts";
import { uniqueBy } from "../../../shared/util/collections.ts";
import { INSTALL_MANAGER } from "../../../shared/features/catalog-rules.ts";
import { faultProblem } from "../../../shared/features/feature.ts";
import { readFeatureService } from "../../../shared/features/parse.ts";
import { readPolicy } from "../../../shared/features/policy.ts";
import { readSettings } from "../../../shared/features/settings.ts";
import { managersOf } from "../../../shared/kubernetes/apply/managed-fields.ts";
import { isOfChart } from "../../../shared/features/ownership.ts";
import type { Message } from "../../../shared/util/message.ts";

/** Which of the catalogs' features and the user's files `install` applies. */

export interface Standing {
  /** The FeatureServices in the cluster. */
  features: readonly KubeObject[];
}

export interface Chosen {
  catalog: KubeObject[];
  own: KubeObject[];
  /** The settings, if they are among the files and valid. */
  given?: KubeObject;
  problems: Problem[];
  notes: Message[];
}

export function isSettings(object: KubeObject): boolean {
  return keyOf(object) === keyOf(bareObject(CONFIG_MAPS, SETTINGS_NAME, SYSTEM_NAMESPACE));
}

export function isInstallable(object: KubeObject): boolean {
  return isSettings(object) || OWN_RESOURCES.map(groupKindOf).includes(groupKindOf(object));
}

export function isPolicy(object: KubeObject): boolean {
  return groupKindOf(object) === groupKindOf(SLEEP_POLICIES);
}

/** Whether it says what the feature consists of, as opposed to adding to a feature that is given elsewhere. */
function isWhole(feature: KubeObject): boolean {
  return ["resources", "scaleToZero"].some((field) => getIn(feature, ["spec", field]) !== undefined);
}

/** A file that has lost its last workload still replaces the feature, so that the workload is woken. */
export function replacesFeature(file: KubeObject, standing: readonly KubeObject[]): boolean {
  const live = standing.find((one) => keyOf(one) === keyOf(file));
  const listsOnly = getIn(live, ["spec", "scaleToZero"]) !== undefined && !getIn(live, ["spec", "resources"]);
  return isWhole(file) || isPolicy(file) || (listsOnly && !hasOnlyOverrides(file));
}

export function hasOnlyOverrides({ kind, spec }: KubeObject): boolean {
  const fields = Object.keys(asObject(spec));
  return (
    kind === FEATURE_SERVICES.kind && fields.length > 0 && fields.every((field) => OPERATOR_FIELDS.includes(field))
  );
}

/** What is invalid is withheld, so that it cannot replace what works. */
export function chooseFeatures(offered: KubeObject[], files: readonly KubeObject[], { features }: Standing): Chosen {
  // An operator's fields may be valid only together with the feature that they are for.
  const faultOf = (file: KubeObject): Problem | undefined => {
    const base = hasOnlyOverrides(file) && [...offered, ...features].find((one) => keyOf(one) === keyOf(file));
    const isSound = base && !problemOf(base);
    return problemOf(isSound ? { ...file, spec: { ...asObject(base.spec), ...asObject(file.spec) } } : file);
  };
  const problems = files.flatMap((object) => faultOf(object) ?? []);
  const valid = files.filter((object) => !faultOf(object));
  const own = valid.filter((object) => !isSettings(object));
  const notes: Message[] = [];

  const catalog = offered
    .map((feature) => withOperatorsGracePeriod(feature, features, own))
    .filter((feature) => {
      const { name } = feature.metadata;
      const live = features.find((one) => keyOf(one) === keyOf(feature));
      if (live && isOfChart(live)) return void notes.push(`${name} belongs to the Helm chart, and is left to it.`);
      const isReplaced =
        own.some((one) => keyOf(one) === keyOf(feature) && isWhole(one)) || (live && isUsers(live, feature));
      if (isReplaced)
        notes.push(`${name} is your own FeatureService, so the catalog's feature of that name is left out.`);
      else if (live && isEdited(live) && !hasSameResources(live, feature))
        notes.push(`The catalog has put back the resources of ${name}. Lasting changes go in spec.patches.`);
      return !isReplaced;
    });

  const known = [...offered, ...features].map(({ metadata }) => metadata.name);
  for (const { metadata } of own.filter((one) => hasOnlyOverrides(one) && !known.includes(one.metadata.name))) {
    notes.push(
      `${metadata.name} has only an operator's fields, and there is no feature of that name${didYouMean(metadata.name, known)}.`,
    );
  }
  return { catalog, own, given: valid.find(isSettings), problems, notes };
}

/** A catalog may set a grace period, but that field is the operator's. One that they have set stays. */
function withOperatorsGracePeriod(
  feature: KubeObject,
  standing: readonly KubeObject[],
  own: readonly KubeObject[],
): KubeObject {
  const [live, given] = [standing, own].map((among) => among.find((one) => keyOf(one) === keyOf(feature)));
  const isOperators = live && managersOf(live, "gracePeriod").some((manager) => manager !== INSTALL_MANAGER);
  return isOperators || getIn(given, ["spec", "gracePeriod"])
    ? withValue(feature, ["spec", "gracePeriod"], undefined)
    : feature;
}

function problemOf(object: KubeObject): Problem | undefined {
  const subject = refOf(object);
  if (isSettings(object)) {
    const text = getIn(object, ["data", SETTINGS_KEY]);
    const fault = typeof text === "string" ? readSettings(text).fault : "it is missing";
    return fault ? { subject, reason: "InvalidSettings", message: `${SETTINGS_KEY}: ${fault}` } : undefined;
  }
  if (isPolicy(object)) return faultProblem(readPolicy(object));
  return object.kind === FEATURE_SERVICES.kind ? faultProblem(readFeatureService(object)) : undefined;
}

/** `kubectl` or a GitOps tool may have applied just what `install --print` gave it. */
function hasSameResources(...both: KubeObject[]): boolean {
  const [a, b] = both.map((feature) => getIn(feature, ["spec", "resources"]));
  return sameJson(a, b);
}

function isEdited(feature: KubeObject): boolean {
  const managers = managersOf(feature, "resources");
  return managers.length > 0 && !managers.includes(INSTALL_MANAGER);
}

/**
 * A catalog's feature counts as the user's own once they have added an object to it, since an upgrade would drop that
 * object.
 */
function isUsers(live: KubeObject, offered: KubeObject): boolean {
  const keysOf = (feature: KubeObject): string[] =>
    asArray(getIn(feature, ["spec", "resources"]))
      .filter(isKubeObject)
      .map(keyOf);
  if (!live.metadata.labels?.[LABEL.catalog]) return isWhole(live);
  return isEdited(live) && keysOf(live).some((key) => !keysOf(offered).includes(key));
}

/** Features as they will stand. A user's file may hold no more than an operator's fields for a catalog's feature. */
export function combined(catalog: KubeObject[], own: KubeObject[], live: readonly KubeObject[] = []): KubeObject[] {
  const completed = own.map((object) => {
    const base = [...catalog, ...live].find((other) => keyOf(other) === keyOf(object));
    if (!base || replacesFeature(object, live)) return object;
    return {
      ...applyPatch(base, { metadata: object.metadata }),
      spec: { ...asObject(base.spec), ...asObject(object.spec) },
    };
  });
  return uniqueBy([...completed, ...catalog], keyOf);
}
