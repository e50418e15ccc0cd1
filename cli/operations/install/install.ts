import { setTimeout as sleep } from "node:timers/promises";
import compare from "semver/functions/compare.js";
import valid from "semver/functions/valid.js";
import { CATALOG_SEPARATOR, checkChoices, mergeChoices, NO_CHOICES, type Choices } from "../catalog/choices.ts";
import {
  bareObject,
  keyOf,
  refKey,
  refOf,
  withoutServerFields,
  type KubeObject,
} from "../../../shared/kubernetes/objects/object.ts";
import type { Client } from "../../../shared/kubernetes/client/client.ts";
import type { Release } from "../../../infra/catalog/index.ts";
import type { Report } from "../../../shared/api/report.ts";
import { CONFIG_MAPS, CRDS, isRbac, NAMESPACES } from "../../../shared/kubernetes/objects/resources.ts";
import {
  ANNOTATION,
  FEATURE_SERVICES,
  INSTALLATION_NAME,
  LABEL,
  OWN_CRDS,
  SETTINGS_KEY,
  SETTINGS_NAME,
  SYSTEM_NAMESPACE,
} from "../../../shared/api/names.ts";
import { InputError } from "../../../shared/util/errors.ts";
import { readInstallation } from "../../../shared/api/installation.ts";
import { VERSION } from "../../../shared/api/version.ts";
import { planInstallation, type InstallPlan } from "./install-plan.ts";
import { foresee } from "./foresee.ts";
import { asArray, asObject, digest, getIn } from "../../../shared/util/json.ts";
import { ChangeSet } from "../../access/change-set.ts";
import { guessResource } from "../files/known-kinds.ts";
import { hasStatus } from "../../../shared/kubernetes/client/errors.ts";
import { mapInParallel, uniqueBy } from "../../../shared/util/collections.ts";
import { isInstalled, ROLE_BINDINGS, ROLE_NAME, ROLES } from "../catalog/own-manifests.ts";
import { diffOfValues } from "../inspect/diff.ts";
import { explainToPerson } from "../../process/exit.ts";
import { FIELD_MANAGER } from "../../../shared/kubernetes/apply/managed-fields.ts";
import { listAll } from "../../../shared/kubernetes/client/list.ts";
import { keepingPermits } from "./require-permits.ts";
import { INSTALL_MANAGER } from "../../../shared/features/catalog-rules.ts";
import { keepDirectiveOn } from "../../../shared/features/keep.ts";
import { isOfChart, isOurs } from "../../../shared/features/ownership.ts";
import { readSettings } from "../../../shared/features/settings.ts";
import { ClusterReader } from "../../../shared/reading/cluster-reader.ts";
import { whole } from "../../../shared/reading/reader.ts";
import { confinementManifests } from "../catalog/admission-policies.ts";
import { nextStep } from "../../../shared/util/shell.ts";
import { advice } from "../../../shared/util/message.ts";

export interface InstallOptions {
  choices: Choices;
  /** The user's own features, policies and settings. */
  files?: readonly KubeObject[];
  dryRun?: boolean;
  force?: boolean;
  /** Given what a person must know before anything is written. */
  onNotice?: (message: string) => void;
}

/** A file with only an operator's fields has a manager of its own, or it would wipe the catalog's. */
const OVERRIDES_MANAGER = "housekeeper-overrides";
const SERVED_ATTEMPTS = 300;

/** Sets up or upgrades. Rights come before features, so that no pass meets a feature that it may not install. */
export async function install(client: Client, release: Release, options: InstallOptions): Promise<Report> {
  const { files = [], dryRun = false, force } = options;
  checkChoices(release, options.choices);
  const reader = new ClusterReader(client);
  const [stored, settings, features] = await Promise.all([
    client.get(CONFIG_MAPS, { namespace: SYSTEM_NAMESPACE, name: INSTALLATION_NAME }),
    client.get(CONFIG_MAPS, { namespace: SYSTEM_NAMESPACE, name: SETTINGS_NAME }),
    reader.list({ type: FEATURE_SERVICES }, whole),
  ]);
  if (features.state === "failed") throw new InputError(`cannot list FeatureServices: ${features.message}`);

  const before = readInstallation(stored);
  if (stored && !before && !force) {
    throw new InputError(
      `the ConfigMap ${INSTALLATION_NAME} is unreadable; give your catalogs and images again, with --force`,
    );
  }
  if (before && valid(before.version) && compare(before.version, release.version) > 0 && !force) {
    throw new InputError(
      advice`the cluster has Housekeeper ${before.version}, and this is ${release.version}; ${nextStep("housekeeper", "install")} with --force downgrades`,
    );
  }
  const labelled = features.items
    .filter((one) => !isOfChart(one))
    .flatMap(({ metadata }) => metadata.labels?.[LABEL.catalog]?.split(CATALOG_SEPARATOR) ?? []);
  const choices = mergeChoices(before ?? { ...NO_CHOICES, catalogs: labelled }, options.choices);
  const hasSettings = settings !== undefined && !isBlank(settings);
  const cluster = {
    reader,
    client,
    features: features.items,
    hasSettings,
    rbac: before?.rbac,
    aliases: before?.aliases,
  };
  const plan = await planInstallation(release, choices, files, cluster);

  const installer = new Installer(client, dryRun);
  const { problems, warnings, notes } = await foresee(client, plan, features.items);
  installer.changeSet.report.problems.push(...plan.problems, ...problems);
  installer.changeSet.report.warnings.push(...warnings);
  for (const note of [...plan.notes, ...notes]) installer.changeSet.note(note);
  for (const { granted } of plan.confinements) if (plan.notes.includes(granted) && !dryRun) options.onNotice?.(granted);
  await installer.run(
    plan,
    hasSettings && !plan.settings.given ? undefined : keepingPermits(plan.settings.manifest, settings),
  );
  return installer.changeSet.report;
}

/** Whether the settings have lost their text. Invalid ones are still the user's, and are never replaced. */
function isBlank(settings: KubeObject): boolean {
  const text = getIn(settings, ["data", SETTINGS_KEY]);
  if (typeof text !== "string")
    return Object.keys(asObject(settings.data)).length === 0 && !settings.metadata.annotations?.[ANNOTATION.defaults];
  const { isEmpty, fault } = readSettings(text);
  return isEmpty === true && fault !== undefined;
}

class Installer {
  readonly changeSet: ChangeSet;
  readonly #client: Client;
  readonly #dryRun: boolean;

  constructor(client: Client, dryRun: boolean) {
    this.changeSet = new ChangeSet(dryRun);
    this.#client = client;
    this.#dryRun = dryRun;
  }

  async run(plan: InstallPlan, settings: KubeObject | undefined): Promise<void> {
    for (const manifest of [...plan.foundation, ...plan.confinements.flatMap(confinementManifests)])
      if (!(await this.#apply(manifest, INSTALL_MANAGER))) return;
    if (settings) await this.#apply(settings, OVERRIDES_MANAGER);

    for (const manifest of plan.ofFeatures.filter(({ kind }) => kind === NAMESPACES.kind))
      await this.#applyIfOurs(manifest);
    const absent = await this.#ensureNamespaces(plan);
    for (const manifest of plan.ofFeatures.filter(({ kind }) => kind !== NAMESPACES.kind))
      await this.#applyIfOurs(manifest);

    const access = plan.access.filter(({ metadata }) => !absent.has(metadata.namespace ?? ""));
    const roles = access.filter(({ rules }) => rules);
    const applied = await this.#applyAll(roles, INSTALL_MANAGER, plan.incomplete);
    // A binding to someone else's role would give the functions its rights.
    const bindings = access.filter(
      ({ rules, metadata }) => !rules && applied.some((role) => role.metadata.namespace === metadata.namespace),
    );
    await this.#applyAll(bindings, INSTALL_MANAGER);
    if (!plan.incomplete) await this.#pruneRoles(access);
    await this.#applyAll(plan.rest, INSTALL_MANAGER);

    if (!this.#dryRun) await this.#untilServed();
    await this.#applyAll([...plan.catalog, ...plan.own], INSTALL_MANAGER);
    await this.#applyAll(plan.overrides, OVERRIDES_MANAGER);
  }

  async #read(manifest: KubeObject): Promise<KubeObject | undefined> {
    // Before its CRD exists, a kind answers with a bare 404.
    return this.#client.get(guessResource(manifest), manifest.metadata).catch((error: unknown) => {
      if (!hasStatus(error, 404)) throw error;
      return undefined;
    });
  }

  /** Returns the manifests that now stand. */
  async #applyAll(manifests: readonly KubeObject[], manager: string, keepRules = false): Promise<KubeObject[]> {
    const { changes } = this.changeSet.report;
    const first = changes.length;
    const succeeded = await mapInParallel(manifests, (manifest) => this.#apply(manifest, manager, keepRules));
    const order = manifests.map(keyOf);
    const position = ({ object }: (typeof changes)[number]): number => order.indexOf(refKey(object));
    changes.push(...changes.splice(first).toSorted((a, b) => position(a) - position(b)));
    return manifests.filter((_, index) => succeeded[index]);
  }

  /** Writes only what would change, so that a second install wakes nothing. */
  async #apply(wanted: KubeObject, manager: string, keepRules = false): Promise<boolean> {
    const resource = guessResource(wanted);
    const live = await this.#read(wanted);
    // Sharing its fields would make the chart's next upgrade fail.
    if (live && isOfChart(live) && live.kind !== CONFIG_MAPS.kind) {
      const chartVersion = live.metadata.labels?.[LABEL.chart];
      if (live.kind !== CRDS.kind) this.changeSet.keep(live, "the Helm chart has it; change it in the chart's values");
      else if (chartVersion !== VERSION)
        this.changeSet.note(`The CRDs belong to the Helm chart, which is at ${chartVersion}. Upgrade that too.`);
      return true;
    }
    if (live && isRbac(live) && isInstalled(wanted) && !isInstalled(live)) {
      this.changeSet.refuse(
        live,
        "the functions need a role and binding of this name, and this one is not ours; rename it",
      );
      return false;
    }
    const rules =
      keepRules &&
      wanted.rules &&
      uniqueBy([...asArray(wanted.rules), ...asArray(live?.rules)], (rule) => digest(rule));
    const manifest = withoutServerFields(rules ? { ...wanted, rules } : wanted);
    const write = (): Promise<unknown> => this.#client.apply(resource, manifest, { manager });
    if (!live) return this.changeSet.write("create", manifest, write);
    try {
      const result = await this.#client.apply(resource, manifest, { manager, dryRun: true });
      const diff = diffOfValues(withoutServerFields(live), withoutServerFields(result));
      return diff.length === 0 || (await this.changeSet.write("update", manifest, write, this.#dryRun ? { diff } : {}));
    } catch (error) {
      this.changeSet.report.problems.push({
        subject: refOf(manifest),
        reason: "WriteFailed",
        message: explainToPerson(error),
      });
      return false;
    }
  }

  async #applyIfOurs(manifest: KubeObject): Promise<void> {
    const live = await this.#read(manifest);
    if (!live || isOurs(live)) await this.#apply(manifest, FIELD_MANAGER);
    else this.changeSet.keep(live, "it exists and is not ours", { reason: "NotOurs" });
  }

  /** Returns the namespaces in which no role can be made. */
  async #ensureNamespaces({ namespaces, ofFeatures }: InstallPlan): Promise<Set<string>> {
    const absent = new Set<string>();
    await mapInParallel(namespaces, async ({ name, wanted, shipped }) => {
      const manifest = shipped ?? bareObject(NAMESPACES, name);
      const live = await this.#read(manifest);
      if (live?.metadata.deletionTimestamp || (!live && !wanted)) absent.add(name);
      else if (!live && !ofFeatures.some((other) => keyOf(other) === keyOf(manifest))) {
        const message = "a feature names it, and Housekeeper needs a Role there";
        await this.changeSet.write("create", manifest, () => this.#client.create(NAMESPACES, manifest), { message });
      }
    });
    return absent;
  }

  async #pruneRoles(access: readonly KubeObject[]): Promise<void> {
    const wanted = new Set(access.map(keyOf));
    for (const resource of [ROLE_BINDINGS, ROLES]) {
      for (const live of await listAll(this.#client, resource, { labelSelector: LABEL.installed })) {
        if (live.metadata.name !== ROLE_NAME || wanted.has(keyOf(live)) || keepDirectiveOn(live)) continue;
        const message = "neither a feature nor the record names this namespace";
        await this.changeSet.write("delete", live, () => this.#client.delete(resource, live), { message });
      }
    }
  }

  async #untilServed(): Promise<void> {
    for (const resource of OWN_CRDS) {
      for (let attempt = 1; ; attempt++) {
        const failure = await listAll(this.#client, resource, { metadataOnly: true }).then(
          () => undefined,
          (error: unknown) => error,
        );
        if (!failure) break;
        if (attempt === SERVED_ATTEMPTS || !hasStatus(failure, 404)) throw failure;
        await sleep(100);
      }
    }
  }
}
