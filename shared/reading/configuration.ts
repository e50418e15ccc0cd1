import { failureOf, whole, type Listing, type Reader } from "./reader.ts";
import { CONFIG_MAPS } from "../kubernetes/objects/resources.ts";
import {
  ANNOTATION,
  FEATURE_SERVICES,
  FLAG_SERVICES,
  INSTALL_AGAIN,
  INSTALLATION_NAME,
  LABEL,
  ownRef,
  RECORD_NAME,
  SETTINGS_KEY,
  SETTINGS_NAME,
  SLEEP_POLICIES,
  SYSTEM_NAMESPACE,
} from "../api/names.ts";
import { readInstallation } from "../api/installation.ts";
import { observeFlagServices } from "./flag-services.ts";
import { kindRef, type KubeObject } from "../kubernetes/objects/object.ts";
import { withCycleFaults } from "../features/dependencies.ts";
import { readFeatureService } from "../features/parse.ts";
import { FLAG_SERVICE_KIND } from "../features/kinds.ts";
import { type Problem, type ProblemReason, type Subject } from "../api/report.ts";
import { defaultSettings, type Settings } from "../api/settings.ts";
import { getIn } from "../util/json.ts";
import { readSettings } from "../features/settings.ts";
import { EVERY_NAMESPACE, isAlias } from "../api/record.ts";
import { sortedBy } from "../util/collections.ts";
import { readPolicy } from "../features/policy.ts";
import type { Configuration, ReadIssues } from "./state.ts";
import { withReports, NO_REPORTS } from "../api/stored.ts";
import type { Feature } from "../features/feature.ts";
import { SourceCache } from "./source-cache.ts";
import { observeReports, recordFrom, reportProblems, type ObservedReports } from "./stored.ts";
import { describeNotice } from "../api/describe.ts";
import { nextStep } from "../util/shell.ts";
import { advice, type Message } from "../util/message.ts";

/** Nothing could be read at all. */
export class ClusterUnreachable extends Error {}

/**
 * Reads what Housekeeper itself keeps in the cluster. If an essential part is missing or unreadable, nothing is
 * removed.
 */
export async function observeConfiguration(
  reader: Reader,
  cache?: SourceCache,
  previous?: Configuration,
  reportsRead?: Promise<ObservedReports>,
): Promise<Configuration & ReadIssues> {
  const inSystem = { type: CONFIG_MAPS, namespace: SYSTEM_NAMESPACE };
  const [settingsRead, recordRead, installationRead, copies, featuresRead, flagsRead, policiesRead, reports] =
    await Promise.all([
      reader.list({ ...inSystem, name: SETTINGS_NAME }, whole),
      reader.list({ ...inSystem, name: RECORD_NAME }, whole),
      reader.list({ ...inSystem, name: INSTALLATION_NAME }, whole),
      // They matter only once they expire, so a pass that began with none has none to see to.
      previous?.savedCopies.length === 0
        ? ({ items: [], state: "absent" } satisfies Listing<KubeObject>)
        : reader.list({ ...inSystem, labels: { [LABEL.savedCopies]: "true" }, metadataOnly: true }, whole),
      reader.list({ type: FEATURE_SERVICES, checkCrd: true }, notBeingDeleted),
      reader.list({ type: FLAG_SERVICES, checkCrd: true }, notBeingDeleted),
      reader.list({ type: SLEEP_POLICIES }, notBeingDeleted),
      reportsRead ?? observeReports(reader, cache),
    ]);
  const unreachable = [settingsRead, recordRead, featuresRead].map(
    (listing) => listing.state === "failed" && listing.cause === "unreachable" && listing.message,
  );
  if (unreachable.every(Boolean)) throw new ClusterUnreachable(String(unreachable[0]));

  const { settings, isMissing, problem: settingsProblem } = settingsFrom(settingsRead);
  // With nothing installed, as under `scan` or a policy's preview, no report is missed.
  const seen = reports.isAbsent && featuresRead.state === "absent" ? NO_REPORTS : reports;
  const stored = withReports(recordFrom(recordRead), seen);
  const installation = readInstallation(installationRead.items[0]);
  const flags = await observeFlagServices(reader, flagsRead, settings, installation);

  const policiesUnread =
    policiesRead.state === "failed" ? `the SleepPolicies could not be read: ${policiesRead.message}` : undefined;

  const recordProblem =
    stored.fault && problem(ownRef("ConfigMap", RECORD_NAME), "InvalidRecord", stored.fault.message);
  const installationProblem = readProblem(installationRead, ownRef("ConfigMap", INSTALLATION_NAME));
  const featuresProblem = readProblem(featuresRead, kindRef(FEATURE_SERVICES));
  const holding = settingsProblem ?? featuresProblem ?? (stored.fault?.kind === "unusable" ? recordProblem : undefined);
  const problems = [
    settingsProblem,
    recordProblem,
    featuresProblem,
    featuresRead.state === "absent" &&
      problem(
        kindRef(FEATURE_SERVICES),
        "NotInstalled",
        advice`its CRD is not in the cluster; run ${nextStep("housekeeper", "install")}`,
      ),
    installationProblem,
    readProblem(copies, kindRef(CONFIG_MAPS, SYSTEM_NAMESPACE)),
  ];
  // Aliases that exist must not look dropped because the installation could not be read, or is gone.
  const hasAliases = stored.record.places.some(({ namespace }) => namespace === EVERY_NAMESPACE);
  const mayHaveAliases = installation ? installation.aliases === "granted" : hasAliases;
  return {
    settings,
    settingsAreMissing: isMissing,
    settingsUnread: settingsProblem?.reason === "ReadFailed",
    featuresUnread: featuresProblem !== undefined,
    stored,
    installation,
    savedCopies: copies.items,
    features: withCycleFaults([
      ...featuresRead.items.map((object) =>
        withAliasesIfGranted(
          readFeatureService(object, reader.now()),
          mayHaveAliases || object.metadata.annotations?.[ANNOTATION.aliases] === "granted",
        ),
      ),
      ...flags.features,
    ]),
    policies: sortedBy(policiesUnread ? [] : policiesRead.items.map(readPolicy), ({ id }) => id),
    policiesUnread,
    featureKinds: new Map([[FLAG_SERVICE_KIND, flags.state]]),
    pruneBlockedReason: holding && describeNotice(holding),
    unknownCauses: [],
    problems: [...problems.filter((item) => typeof item === "object"), ...reportProblems(seen), ...flags.problems],
    warnings: flags.warnings,
  };
}

function withAliasesIfGranted(feature: Feature, isGranted: boolean): Feature {
  const templates = feature.templates.filter(({ manifest }) => !isAlias(manifest));
  const isWhole = isGranted || templates.length === feature.templates.length;
  return isWhole ? feature : { ...feature, templates, lacksAliases: true };
}

function notBeingDeleted(object: KubeObject): KubeObject | undefined {
  return object.metadata.deletionTimestamp ? undefined : object;
}

function problem(subject: Subject, reason: ProblemReason, message: Message): Problem {
  return { subject, reason, message };
}

function readProblem(listing: Listing<unknown>, subject: Subject): Problem | undefined {
  const failure = failureOf(listing, CONFIG_MAPS);
  return failure === undefined ? undefined : problem(subject, "ReadFailed", `it could not be read: ${failure}`);
}

function settingsFrom(listing: Listing<KubeObject>): { settings: Settings; isMissing?: boolean; problem?: Problem } {
  const subject = ownRef("ConfigMap", SETTINGS_NAME);
  const failure = readProblem(listing, subject);
  // The unread settings may say `suspend`, so assume that they do.
  if (failure) return { settings: { ...defaultSettings(), suspend: true }, problem: failure };

  const [configMap] = listing.items;
  const text = getIn(configMap, ["data", SETTINGS_KEY]);
  if (configMap?.metadata.annotations?.[ANNOTATION.defaults] && !configMap.data) return { settings: defaultSettings() };
  if (!configMap || typeof text !== "string") {
    const message = configMap ? `it has no key ${SETTINGS_KEY}` : advice`the settings are missing; ${INSTALL_AGAIN}`;
    return { settings: defaultSettings(), isMissing: true, problem: problem(subject, "InvalidSettings", message) };
  }
  const { settings, fault, isEmpty } = readSettings(text);
  const message = advice`${SETTINGS_KEY}: ${fault}${isEmpty ? advice`; ${INSTALL_AGAIN}` : ""}`;
  return { settings, isMissing: isEmpty, problem: fault ? problem(subject, "InvalidSettings", message) : undefined };
}
