import {
  groupKindOf,
  keyOf,
  refOf,
  withMetadata,
  withoutServerFields,
  type KubeObject,
} from "../../../shared/kubernetes/objects/object.ts";
import type { Problem } from "../../../shared/api/report.ts";
import type { Release } from "../../../infra/catalog/index.ts";
import { catalogFeatures, checkChoices, mergeChoices, NO_CHOICES, type Choices } from "../catalog/choices.ts";
import { emptyReader, overlayReader } from "../files/overlay-reader.ts";
import { planInstallation, type InstallPlan } from "./install-plan.ts";
import { combined, hasOnlyOverrides, isSettings } from "../catalog/choose-features.ts";
import { LABEL, SYSTEM_NAMESPACE } from "../../../shared/api/names.ts";
import { workloadKey } from "../../../shared/api/sleep.ts";
import { uniqueBy } from "../../../shared/util/collections.ts";
import { rbacManifests, WAKE_ROLE_PREFIX } from "../catalog/own-manifests.ts";
import { suspendGrants, wakeGrants } from "../rights/search-grants.ts";
import { confinementManifests, SUSPENDS } from "../catalog/admission-policies.ts";
import { nextStep } from "../../../shared/util/shell.ts";
import { advice, type Message } from "../../../shared/util/message.ts";

export interface Printed {
  manifests: KubeObject[];
  /** Other people's namespaces. They are not printed, since whatever applies a manifest may one day prune it. */
  presumed: string[];
  problems: Problem[];
  notes: Message[];
}

/** What `install` would apply to an empty cluster, for a GitOps tool to apply. `forChart` leaves out all that the chart has. */
export async function printInstallation(
  release: Release,
  choices: Choices,
  files: readonly KubeObject[],
  forChart = false,
): Promise<Printed> {
  checkChoices(release, choices);
  const chosen = mergeChoices(NO_CHOICES, choices);
  const ofCatalogs = (forChart ? catalogFeatures(release, chosen) : []).map((feature) =>
    withMetadata(feature, { labels: { [LABEL.chart]: release.version } }),
  );
  const cluster = { reader: overlayReader(emptyReader(0), ofCatalogs), features: ofCatalogs, hasSettings: false };
  const plan = await planInstallation(release, forChart ? { ...chosen, catalogs: [] } : chosen, files, cluster);
  const shipped = forChart ? [] : plan.namespaces.flatMap((one) => one.shipped ?? []);
  const manifests = [
    ...(forChart ? [] : [...plan.foundation, plan.settings.manifest]),
    ...shipped,
    ...plan.ofFeatures,
    // The right to resume a CronJob outlives its place in Git, and must stay confined.
    ...plan.confinements.flatMap((one) =>
      confinementManifests(one).map((manifest) => (one === SUSPENDS ? lasting(manifest) : manifest)),
    ),
    ...plan.access,
    // The chart's pod may always wake.
    ...(forChart ? [] : wakeRoles(plan)),
    ...plan.rest,
    ...combined(plan.catalog, [...plan.own, ...plan.overrides]),
  ].map((manifest) => withoutServerFields(isNamespace(manifest) ? unprunable(manifest) : manifest));
  const problems = [...plan.problems, ...(forChart ? files.flatMap((file) => whyOfChart(file, ofCatalogs)) : [])];

  const printed = new Set([
    SYSTEM_NAMESPACE,
    ...[...shipped, ...plan.ofFeatures.filter(isNamespace)].map(({ metadata }) => metadata.name),
  ]);
  const presumed = plan.namespaces.filter(({ name, wanted }) => wanted && !printed.has(name)).map(({ name }) => name);
  const notes = plan.confinements.map(
    ({ granted }) =>
      advice`${granted} That takes Kubernetes 1.30; on an older server, run ${nextStep("housekeeper", "install")} in place of applying this.`,
  );
  if (ofCatalogs[0]) notes.push("The catalogs' features are left out. Name the same catalogs in the chart's values.");
  return { manifests, presumed, problems, notes };
}

function whyOfChart(file: KubeObject, ofCatalogs: readonly KubeObject[]): Problem[] {
  const isCatalogs = hasOnlyOverrides(file) || ofCatalogs.some((feature) => keyOf(feature) === keyOf(file));
  const value = isSettings(file) ? "settings" : isCatalogs && `features.${file.metadata.name}`;
  const message = `it is the chart's; put its fields under ${value} in the chart's values`;
  return value ? [{ subject: refOf(file), reason: "Refused", message }] : [];
}

function isNamespace(manifest: KubeObject): boolean {
  return groupKindOf(manifest) === "/Namespace";
}

/** A commit that takes a feature out also takes its rights, and its workloads must still be woken after that. */
function wakeRoles({ features, policies, confinements }: InstallPlan): KubeObject[] {
  const roles = [
    ...uniqueBy(
      features.flatMap(({ spec }) => spec.scaleToZero ?? []),
      workloadKey,
    ).flatMap((workload) =>
      rbacManifests(
        wakeGrants(workload),
        `${WAKE_ROLE_PREFIX}-${workload.kind.toLowerCase()}-${workload.name}`.slice(0, 253),
      ),
    ),
    ...(policies.length > 0
      ? rbacManifests([...wakeGrants(), ...(confinements.includes(SUSPENDS) ? suspendGrants() : [])], WAKE_ROLE_PREFIX)
      : []),
  ];
  return roles.map(lasting);
}

function lasting(manifest: KubeObject): KubeObject {
  const annotations = { "argocd.argoproj.io/compare-options": "IgnoreExtraneous", "helm.sh/resource-policy": "keep" };
  return withMetadata(unprunable(manifest), { annotations });
}

/** For what must outlive its place in Git, such as a namespace in which services run. */
function unprunable(manifest: KubeObject): KubeObject {
  const annotations = {
    "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
    "kustomize.toolkit.fluxcd.io/prune": "disabled",
  };
  return withMetadata(manifest, { annotations });
}
