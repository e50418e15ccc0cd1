import * as names from "../../../shared/api/names.ts";
import * as own from "../catalog/own-manifests.ts";
import type { Client } from "../../../shared/kubernetes/client/client.ts";
import { exclusively, type CommandOptions } from "../../access/exclusively.ts";
import type { Report } from "../../../shared/api/report.ts";
import { ChangeSet } from "../../access/change-set.ts";
import {
  CONFIG_MAPS,
  crdName,
  CRDS,
  LEASES,
  NAMESPACES,
  type Resource,
} from "../../../shared/kubernetes/objects/resources.ts";
import { listAll } from "../../../shared/kubernetes/client/list.ts";
import { noteLeftAtZero, wakeAll } from "../override/wake.ts";
import { findOwnedObjects, searchEveryKind } from "../../access/full-scan.ts";
import { releaseAll } from "../adoption/release.ts";
import { FLAG_SERVICES, OWN_CRDS, SERVICE_REPORTS } from "../../../shared/api/names.ts";
import { describeObject, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { keepDirectiveOn } from "../../../shared/features/keep.ts";
import { ClusterReader } from "../../../shared/reading/cluster-reader.ts";
import { observeConfiguration } from "../../../shared/reading/configuration.ts";
import { observeWorkloads } from "../../../shared/reading/workloads.ts";
import { hasAdmissionPolicies, POLICIES, POLICY_BINDINGS, SUSPENDS } from "../catalog/admission-policies.ts";
import { InputError } from "../../../shared/util/errors.ts";
import { isOfChart } from "../../../shared/features/ownership.ts";
import { nextStep } from "../../../shared/util/shell.ts";
import { advice } from "../../../shared/util/message.ts";

const { SYSTEM_NAMESPACE } = names;
const OWN_CONFIG_MAPS = [names.SETTINGS_NAME, names.RECORD_NAME, names.INSTALLATION_NAME];

/** Removes Housekeeper, and leaves every service running and released. */
export async function uninstall(base: Client, options: CommandOptions): Promise<Report> {
  const changeSet = new ChangeSet(options.dryRun === true);
  const client = base.with({ signal: options.signal });
  const remove = async (resource: Resource, name: string, namespace?: string, message?: string): Promise<void> => {
    const live = await client.get(resource, { name, namespace });
    // The rights to wake, and what the chart leaves behind, are marked only so that other tools leave them.
    const directive =
      live &&
      !name.startsWith(own.WAKE_ROLE_PREFIX) &&
      name !== SUSPENDS.policy &&
      !isOfChart(live) &&
      keepDirectiveOn(live);
    if (live && directive) changeSet.keep(live, `it is marked ${directive}`);
    else if (live)
      await changeSet.write("delete", live, () => client.delete(resource, live), message ? { message } : {});
  };
  const removeLabelled = async (...resources: Resource[]): Promise<void> => {
    for (const resource of resources) {
      const found = await listAll(client, resource, { labelSelector: names.LABEL.installed });
      for (const { metadata } of found) await remove(resource, metadata.name, metadata.namespace);
    }
  };

  const [pod] = await own.chartPodsIn(client);
  if (pod) {
    changeSet.refuse(pod, "the Helm chart's pod would go on; uninstall that release first, and then run this again");
    return changeSet.report;
  }

  let isAwake = false;
  const dismantle = async (): Promise<Report> => {
    // The sleeping workloads' counts go with it, so nothing goes until they are awake.
    const reader = new ClusterReader(client);
    const configuration = await observeConfiguration(reader);
    const unread = configuration.problems.find(
      ({ reason, subject }) => reason === "ReadFailed" && "kind" in subject && subject.kind === SERVICE_REPORTS.kind,
    );
    if (unread) changeSet.report.problems.push(unread);
    if (!configuration.stored.configMap && configuration.stored.fault)
      throw new InputError(advice`the record: ${configuration.stored.fault.message}`);
    await wakeAll(client, configuration.stored, changeSet, { ...options, because: "Housekeeper is being uninstalled" });
    noteLeftAtZero({ ...configuration, ...(await observeWorkloads(reader, configuration)) }, changeSet);
    isAwake = !changeSet.failed;
    if (!isAwake) return changeSet.report;
    const search = await findOwnedObjects(client);
    changeSet.report.problems.push(...search.problems);
    // The functions lose their rights first, so that no pass sees a half-removed configuration.
    await removeLabelled(own.CLUSTER_ROLE_BINDINGS, own.ROLE_BINDINGS, own.CLUSTER_ROLES, own.ROLES);
    await releaseAll(client, search.found, changeSet);
    if (await hasAdmissionPolicies(client)) await removeLabelled(POLICY_BINDINGS, POLICIES);
    for (const resource of OWN_CRDS) {
      await remove(CRDS, crdName(resource), undefined, `every ${resource.kind} goes with it`);
    }
    for (const name of OWN_CONFIG_MAPS) await remove(CONFIG_MAPS, name, SYSTEM_NAMESPACE);
    return changeSet.report;
  };

  const namespace = await client.get(NAMESPACES, { name: SYSTEM_NAMESPACE });
  const isUsable = namespace && !namespace.metadata.deletionTimestamp;
  // Search before the CRDs are deleted. While they terminate, their kinds are in discovery but cannot be listed.
  const { found, problems } = await searchEveryKind(client, { namespace: SYSTEM_NAMESPACE }, isTenant);
  await (isUsable ? exclusively(base, { ...options, servesRequeue: false }, dismantle) : dismantle());
  if (!isAwake) return changeSet.report;
  if (isUsable) {
    await remove(LEASES, names.LEASE_NAME, SYSTEM_NAMESPACE);
    const tenant = found[0] ? `it still holds ${describeObject(found[0].object)}` : problems[0]?.message;
    if (tenant) changeSet.keep(namespace, tenant);
    else await remove(NAMESPACES, SYSTEM_NAMESPACE);
  }
  changeSet.note(
    advice`If you deployed the functions, ${nextStep("housekeeper", "deploy", "--cluster", "NAME", "--remove")} removes their stack.`,
  );
  return changeSet.report;
}

/** Whatever would be lost with our namespace, such as a flagd or a saved copy. */
function isTenant(object: KubeObject): boolean {
  const ours = [...OWN_CONFIG_MAPS.map((name) => `ConfigMap/${name}`), `Lease/${names.LEASE_NAME}`];
  const everywhere = ["ServiceAccount/default", "ConfigMap/kube-root-ca.crt"];
  const isOwn = own.isInstalled(object) || [...ours, ...everywhere].includes(`${object.kind}/${object.metadata.name}`);
  return !isOwn && !["Event", FLAG_SERVICES.kind, names.SERVICE_REPORTS.kind].includes(object.kind);
}
