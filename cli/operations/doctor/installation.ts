import type { V1CustomResourceDefinition, VersionInfo } from "@kubernetes/client-node";
import type { Client } from "../../../shared/kubernetes/client/client.ts";
import type { StackDiagnosis } from "./stack.ts";
import { check, failed, ok, warning, type CheckResult, type Finding } from "./finding.ts";
import { grantsFor } from "../install/plurals.ts";
import { checkOutsideNeeds } from "./outside-needs.ts";
import { checkPermissions } from "./permissions.ts";
import { checkAliases, checkConfinement, checkFeatureRoles, checkFlagPolicy } from "./administered.ts";
import { hasStatus } from "../../../shared/kubernetes/client/errors.ts";
import { OWN_CRDS, SETTINGS_NAME, SYSTEM_NAMESPACE } from "../../../shared/api/names.ts";
import { readRecord } from "../../../shared/api/record.ts";
import { crdName, CRDS, PODS } from "../../../shared/kubernetes/objects/resources.ts";
import { NEEDS_LISTED, type Problem } from "../../../shared/api/report.ts";
import { checkObjectRules } from "../install/rule-check.ts";
import { withoutFlagGrants, type Grant } from "../rights/grants.ts";
import { NextStep, nextStep } from "../../../shared/util/shell.ts";
import {
  DEFAULT_WAKING_RESOURCES,
  GATEWAY_GROUPS,
  beyondDefaults,
  isAmong,
} from "../../../shared/aws/lambda/audit-filter.ts";
import { checkNetworkPolicies } from "./network-policies.ts";
import { ClusterReader } from "../../../shared/reading/cluster-reader.ts";
import { ClusterUnreachable, observeConfiguration } from "../../../shared/reading/configuration.ts";
import type { Configuration, ReadIssues } from "../../../shared/reading/state.ts";
import { observeWorkloads } from "../../../shared/reading/workloads.ts";
import { isFailed, reportStatusSchema } from "../../../shared/api/service-report.ts";
import { withReports } from "../../../shared/api/stored.ts";
import { describeNotice } from "../../../shared/api/describe.ts";
import { SUSPENDS } from "../catalog/admission-policies.ts";
import { checkWatcher } from "./watcher.ts";
import { SCALER_KINDS } from "../../../shared/add-ons/waking-marks.ts";
import { chartPodsIn } from "../catalog/own-manifests.ts";
import { advice } from "../../../shared/util/message.ts";

/** Checks what is in the cluster. Without `stack`, kinds are compared with the default filter. */
export async function diagnoseInstallation(client: Client, stack?: StackDiagnosis): Promise<Finding[]> {
  let configuration: Configuration & ReadIssues;
  try {
    configuration = await observeConfiguration(new ClusterReader(client));
  } catch (error) {
    if (!(error instanceof ClusterUnreachable)) throw error;
    return check("API server", () => failed(error.message, "check your route to it, and that it knows your identity"));
  }

  const crds = await check("CRDs", () => checkCrds(client));
  // Everything else would only repeat that nothing is installed.
  if (configuration.problems.some(({ reason }) => reason === "NotInstalled")) return crds;

  // Where `install` has never run, all comes from the chart: its pod has the rights, and it runs no FlagService.
  const isChartAlone = !configuration.installation && (await chartPodsIn(client).catch(() => [])).length > 0;
  const { grants: needed, absent } = await grantsFor(configuration, client);
  const grants = isChartAlone ? withoutFlagGrants(needed, configuration) : needed;
  // Only a watcher follows these, which is a check of its own.
  const ofRest = [PODS, ...SCALER_KINDS.filter(({ kind }) => kind !== "Rollout")];
  const inUse = grants.filter(({ resource }) => ![...absent, ...ofRest].some(({ plural }) => plural === resource));
  const gone = [
    ...(
      await observeWorkloads(new ClusterReader(client), {
        ...configuration,
        stored: withReports(readRecord(undefined)),
      })
    ).goneNamespaces,
  ];
  const onEks = stack !== undefined || (await isEks(client).catch(() => false));
  const others = await Promise.all([
    check("Settings", () => checkSettings(configuration)),
    check("Features", () => checkFeatures(configuration)),
    check("Rules", () => checkRules(client, configuration)),
    check("Workloads' needs", () => checkOutsideNeeds(client, configuration).catch(unlessForbidden)),
    check("Namespaces", () =>
      gone.map((name) =>
        warning(`${name} has been deleted, and a feature lists a workload there`, "take it out of scaleToZero"),
      ),
    ),
    check("Permissions", () =>
      checkPermissions(
        client,
        grants.filter(({ namespace }) => !gone.includes(namespace)),
        isChartAlone,
      ).catch(unlessForbidden),
    ),
    check("Features' roles", () => checkFeatureRoles(client, configuration).catch(unlessForbidden)),
    check("Network policies", () => checkNetworkPolicies(client, configuration, onEks).catch(unlessForbidden)),
    check("Flag policy", () => (isChartAlone ? [] : checkFlagPolicy(client, configuration).catch(unlessForbidden))),
    check("Aliases", () => checkAliases(client, configuration, grants).catch(unlessForbidden)),
    check("CronJobs", () => checkConfinement(client, SUSPENDS, grants).catch(unlessForbidden)),
    check("Watcher", () => checkWatcher(client, configuration, stack).catch(unlessForbidden)),
    check("Askers", () => checkAskers(configuration)),
    check("Waking kinds", () =>
      (stack ? stack.waking : onEks && !isChartAlone) ? checkWaking(inUse, stack?.waking, stack?.cluster) : [],
    ),
  ]);
  return [...crds, ...others.flat()];
}

/** Only EKS has the audit log that wakes the functions. Its servers say so in their version. */
async function isEks(client: Client): Promise<boolean> {
  return ((await client.request({ method: "GET", path: "/version" })) as VersionInfo).gitVersion.includes("-eks-");
}

/** A 403 means that this person may not run the check. It says nothing about the installation. */
function unlessForbidden(error: unknown): CheckResult {
  if (!hasStatus(error, 403)) throw error;
  return warning(`not checked: ${error.message}`, advice`run ${nextStep("housekeeper", "doctor")} as an administrator`);
}

async function checkCrds(client: Client): Promise<CheckResult> {
  const names = OWN_CRDS.map(crdName);
  const crds = await Promise.all(names.map((name) => client.get<V1CustomResourceDefinition>(CRDS, { name })));
  const unserved = names.filter((_, index) => {
    const crd = crds[index];
    return (
      crd?.metadata.deletionTimestamp ||
      !crd?.status?.conditions?.some(({ type, status }) => type === "Established" && status === "True")
    );
  });
  if (unserved.length === 0) return ok(names.join(", "));
  return failed(`missing or being deleted: ${unserved.join(", ")}`, advice`run ${nextStep("housekeeper", "install")}`);
}

function checkSettings({
  problems,
  settings,
  settingsAreMissing,
}: Configuration & ReadIssues): CheckResult | CheckResult[] {
  const edit = nextStep("kubectl", "edit", "configmap", SETTINGS_NAME, "--namespace", SYSTEM_NAMESPACE);
  // Missing settings have a step of their own in the message.
  const fixOf = ({ reason }: Problem): NextStep | undefined =>
    reason === "InvalidSettings" && !settingsAreMissing ? edit : undefined;

  if (problems.length > 0) {
    return problems.map((problem) => failed(describeNotice(problem), fixOf(problem)));
  }
  if (settings.suspend) return warning("`suspend` is set, so no pass changes any feature", edit);
  return ok(`grace period ${settings.gracePeriod}, at most ${settings.maxRemovals} removals at once`);
}

function checkFeatures(configuration: Configuration): CheckResult | CheckResult[] {
  const features = [...configuration.features, ...configuration.policies];
  if (features.length === 0)
    return warning(
      "there are none",
      advice`run ${nextStep("housekeeper", "install")} with --catalog NAME or -f PATH, or set the chart's catalogs`,
    );
  const faults = features.flatMap(({ id, fault, object: { kind, metadata } }) => {
    const place = metadata.namespace ? ["--namespace", metadata.namespace] : [];
    const edit = nextStep("kubectl", "edit", kind.toLowerCase(), metadata.name, ...place);
    return fault ? [failed(advice`${id}: ${fault.message}`, edit)] : [];
  });
  return faults.length > 0 ? faults : ok(`${features.length} valid`);
}

/** As the last pass told their teams. */
function checkAskers({ stored }: Configuration): CheckResult[] {
  const failures = [...stored.reports].flatMap(([namespace, { object }]) => {
    const [ready] = reportStatusSchema.safeParse(object.status).data?.conditions ?? [];
    return ready && isFailed({ state: ready.reason }) ? { namespace, message: ready.message } : [];
  });
  return failures
    .slice(0, NEEDS_LISTED)
    .map(({ namespace, message }) =>
      warning(`in ${namespace}, ${message}`, nextStep("housekeeper", "status", "-n", namespace)),
    );
}

async function checkRules(client: Client, { features }: Configuration): Promise<CheckResult[]> {
  const slips = await checkObjectRules(client, features);
  return slips.map(({ feature, message }) =>
    warning(advice`${feature}: ${message}`, advice`correct the rule, and run ${nextStep("housekeeper", "install")}`),
  );
}

function checkWaking(grants: readonly Grant[], deployed: StackDiagnosis["waking"], cluster = "NAME"): CheckResult {
  // The grants show the kinds that matter: sources are listed cluster-wide, and features' objects are patched under any
  // name.
  const watched = grants.filter(
    ({ namespace, resource, verbs, names }) =>
      !names &&
      !resource.includes("/") &&
      (verbs.includes("patch") || (!namespace && verbs.toSorted().join() === "list,watch")),
  );
  const { resources: waking, groups } = deployed ?? { resources: DEFAULT_WAKING_RESOURCES, groups: GATEWAY_GROUPS };
  const outsideGroups = watched.filter(({ group }) => !groups.some((part) => group.includes(part)));
  const missed = [...new Set(outsideGroups.map(({ resource }) => resource))].filter(
    (resource) => !isAmong(resource, waking),
  );
  const filter = deployed ? "the deployed filter" : "the default filter";
  if (missed.length === 0) return ok(`${filter} passes every kind that features read or hold`);

  // The flag replaces the stack's whole list.
  const extra = beyondDefaults([...waking, ...missed]);
  return warning(
    `${filter} misses ${missed.join(", ")}, so changes to them wait for a tick`,
    nextStep("housekeeper", "deploy", "--cluster", cluster, ...extra.flatMap((resource) => ["--wake-on", resource])),
  );
}
