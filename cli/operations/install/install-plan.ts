import { bareObject, groupKindOf, keyOf, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import type { Problem } from "../../../shared/api/report.ts";
import { chooseFeatures, combined, replacesFeature, type Standing } from "../catalog/choose-features.ts";
import type { Client } from "../../../shared/kubernetes/client/client.ts";
import type { Release } from "../../../infra/catalog/index.ts";
import { catalogFeatures, imageFor, type Choices } from "../catalog/choices.ts";
import {
  installationManifest,
  installed,
  rbacManifests,
  reportReaderManifest,
  settingsManifest,
  viewerManifest,
} from "../catalog/own-manifests.ts";
import { overlayReader } from "../files/overlay-reader.ts";
import { SETTINGS_NAME, SYSTEM_NAMESPACE } from "../../../shared/api/names.ts";
import { grantsFor } from "./plurals.ts";
import { isRbac, NAMESPACES } from "../../../shared/kubernetes/objects/resources.ts";
import { sortedBy, uniqueBy } from "../../../shared/util/collections.ts";
import { nextStep } from "../../../shared/util/shell.ts";
import { allDependencies, dependencyGraph } from "../../../shared/features/dependencies.ts";
import { desiredObjects } from "../../../shared/features/desired.ts";
import type { Feature } from "../../../shared/features/feature.ts";
import { observeConfiguration } from "../../../shared/reading/configuration.ts";
import type { Reader } from "../../../shared/reading/reader.ts";
import type { Configuration } from "../../../shared/reading/state.ts";
import {
  ALIASES,
  confinementsOf,
  hasAdmissionPolicies,
  POLICIES,
  policyManifests,
  SUSPENDS,
  type Confinement,
} from "../catalog/admission-policies.ts";
import type { Installation } from "../../../shared/api/installation.ts";
import { SOURCE_NAMESPACE } from "../../../shared/api/placeholders.ts";
import { isOfChart } from "../../../shared/features/ownership.ts";
import { advice, type Message } from "../../../shared/util/message.ts";

/** Everything that `install` applies, in order. The same plan is printed for GitOps. */
export interface InstallPlan {
  foundation: KubeObject[];
  /**
   * The settings belong to the user. They are created if missing, and otherwise applied only if they are among the
   * user's files.
   */
  settings: { manifest: KubeObject; given: boolean };
  /** Namespaces that a role must stand in. Those that only the record names are not worth creating. */
  namespaces: { name: string; wanted: boolean; shipped?: KubeObject }[];
  /** The features' own Namespaces, roles and bindings, which the functions may not write. */
  ofFeatures: KubeObject[];
  /** The admission policies without which no right may be given. */
  confinements: Confinement[];
  access: KubeObject[];
  /** Set if not all that the functions need is known, so that no right may be taken away. */
  incomplete: boolean;
  rest: KubeObject[];
  catalog: KubeObject[];
  own: KubeObject[];
  /** The files that add to a feature which is given elsewhere. */
  overrides: KubeObject[];
  /** The features and settings as they will stand: as objects to lay over the cluster, and as a pass will read them. */
  laid: KubeObject[];
  features: readonly Feature[];
  policies: readonly Feature[];
  problems: Problem[];
  notes: Message[];
}

export interface Cluster extends Standing {
  reader: Reader;
  client?: Client;
  hasSettings: boolean;
  /** The features' roles and bindings that earlier installs have handled. */
  rbac?: readonly string[];
  aliases?: Installation["aliases"];
}

export async function planInstallation(
  release: Release,
  choices: Choices,
  files: readonly KubeObject[],
  cluster: Cluster,
): Promise<InstallPlan> {
  const { catalog, own, given, problems, notes } = chooseFeatures(catalogFeatures(release, choices), files, cluster);
  const canConfine = cluster.client ? await hasAdmissionPolicies(cluster.client) : true;
  const installation = {
    version: release.version,
    ...choices,
    flagdImage: imageFor(release, choices, "flagd"),
    rbac: [],
  };
  const settings = { manifest: given ?? settingsManifest(), given: given !== undefined };
  const laid = [
    ...combined(catalog, own, cluster.features),
    ...(given || !cluster.hasSettings ? [settings.manifest] : []),
    installationManifest({ ...installation, aliases: canConfine ? "granted" : "withheld" }),
  ];
  const configuration = await observeConfiguration(overlayReader(cluster.reader, laid));
  const lost = configuration.stored.memory?.settings?.summary;
  if (!cluster.hasSettings && !given && cluster.rbac) {
    notes.push(
      advice`The settings were missing or empty, so the defaults take their place. ${lost && lost !== "{}" ? `Lost with them: ${lost}. Put that back` : "If they had sources or other choices, put those back"} with ${nextStep("kubectl", "edit", "configmap", SETTINGS_NAME, "--namespace", SYSTEM_NAMESPACE)}.`,
    );
  }
  const { grants: needed, guessed } = await grantsFor(configuration, cluster.client);
  const grants = needed.filter(({ isConfined }) => canConfine || !isConfined);
  const confinements = confinementsOf(grants);
  const aliases = confinements.includes(ALIASES) ? "granted" : canConfine ? undefined : "withheld";
  if (aliases === "granted" && cluster.aliases !== "granted") notes.push(ALIASES.granted);
  if (configuration.features.some(({ lacksAliases }) => lacksAliases)) notes.push(ALIASES.withheld);
  if (confinementsOf(needed).includes(SUSPENDS)) {
    const isGiven = canConfine && (await cluster.client?.get(POLICIES, { name: SUSPENDS.policy }));
    if (!isGiven) notes.push(canConfine ? SUSPENDS.granted : SUSPENDS.withheld);
  }
  if (cluster.client && guessed.length > 0) {
    const list = guessed.map(({ kind }) => kind).join(", ");
    notes.push(
      advice`The cluster does not serve ${list}. Once it does, run ${nextStep("housekeeper", "doctor")} to check the functions' rights.`,
    );
  }

  const ofFeatures = configuration.features.flatMap((feature) =>
    isOfChart(feature.object) ? [] : administered(feature, configuration),
  );
  const declared = configuration.features.flatMap(({ templates }) => templates.map(({ manifest }) => manifest));
  const seenTo = new Set([...ofFeatures.map(keyOf), ...(cluster.rbac ?? [])]);
  const rbac = [...new Set(declared.filter(isRbac).map(keyOf))].filter((key) => seenTo.has(key)).toSorted();
  const wanted = new Set([configuration.settings.flagNamespace, ...declared.map(({ metadata }) => metadata.namespace)]);
  const namespaces = [...new Set([...grants.map(({ namespace }) => namespace), ...wanted])].flatMap((name) =>
    name && name !== SYSTEM_NAMESPACE && name !== SOURCE_NAMESPACE
      ? {
          name,
          wanted: wanted.has(name),
          shipped: release.services.find((one) => keyOf(one) === keyOf(bareObject(NAMESPACES, name))),
        }
      : [],
  );
  const unusual = configuration.problems.filter(
    ({ reason }) => reason !== "NotInstalled" && reason !== "InvalidReport",
  );
  return {
    foundation: [bareObject(NAMESPACES, SYSTEM_NAMESPACE), ...release.crds].map(installed),
    settings,
    namespaces: sortedBy(namespaces, ({ name }) => name),
    ofFeatures: sortedBy(uniqueBy(ofFeatures, keyOf), (object) => String(isRbac(object))),
    confinements,
    access: rbacManifests(grants),
    incomplete:
      unusual.length > 0 ||
      configuration.policiesUnread !== undefined ||
      configuration.features.some(({ fault }) => fault),
    rest: [
      viewerManifest(grants),
      reportReaderManifest(),
      ...(canConfine ? policyManifests(configuration.settings.flagNamespace) : []),
      installationManifest({ ...installation, rbac, aliases }),
    ],
    catalog,
    own: own.filter((file) => replacesFeature(file, cluster.features)),
    overrides: own.filter((file) => !replacesFeature(file, cluster.features)),
    laid,
    features: configuration.features,
    policies: configuration.policies,
    problems: [...problems, ...unusual],
    notes,
  };
}

export function administered(
  feature: Feature,
  { features, settings }: Pick<Configuration, "features" | "settings">,
): KubeObject[] {
  if (feature.fault || feature.spec.suspend || settings.suspend) return [];
  const templates = feature.templates.filter(
    ({ manifest }) => isRbac(manifest) || groupKindOf(manifest) === "/Namespace",
  );
  const dependsOn = allDependencies(dependencyGraph(features), feature.id);
  return desiredObjects(templates, { feature, dependsOn }).map(({ manifest }) => manifest);
}
