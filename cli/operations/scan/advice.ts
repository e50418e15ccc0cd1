import { formatServiceName, type ServiceName } from "../../../shared/addresses/service-name.ts";
import { NEEDS_LISTED } from "../../../shared/api/report.ts";
import { workloadOfKey } from "../../../shared/api/sleep.ts";
import { describeObject, describeRef, keyOf, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { NextStep, nextStep } from "../../../shared/util/shell.ts";
import { keepDirectiveOn, whyNeverSleeps } from "../../../shared/features/keep.ts";
import { isAtZero, isDoubt, isMeasured, lossOf, openSuspicionOf, trafficOf } from "./state.ts";
import type { JudgedAddOn } from "../../../shared/engine/index.ts";
import { describeCronJobs } from "../../../shared/api/describe.ts";
import type { Profile } from "../../../shared/add-ons/profile.ts";
import { digest } from "../../../shared/util/json.ts";
import { advice, type Message } from "../../../shared/util/message.ts";

/** The one step that would turn `unknown` into an answer. */
export interface Settling {
  advice: string;
  command?: NextStep;
}

export function whyCannotSleep(workload: KubeObject): string | undefined {
  if (workload.kind === "DaemonSet") return "a DaemonSet has no replica count to set to zero";
  const controller = workload.metadata.ownerReferences?.find((owner) => owner.controller);
  if (workload.kind === "Pod" && controller) return `its operator runs it, for ${controller.kind} ${controller.name}`;
  if (!workloadOfKey(keyOf(workload))) return "only Deployments and StatefulSets are scaled";
  const directive = keepDirectiveOn(workload);
  return whyNeverSleeps(workload) ?? (directive && `it is marked ${directive}`);
}

/** Reasons to think twice before putting it to sleep. */
export function cautionsOf(finding: JudgedAddOn): Message[] {
  const { addOn, workloads, calls, needs: usedBy, isSettledBySecrets, holds } = finding;
  const [loss, traffic] = [lossOf(finding), trafficOf(finding)];
  const following = holds.find(({ through }) => through);
  const siblings = calls.excused.filter((one) => calls.ownParts.workloads.has(one) && !addOn.workloads.includes(one));
  const isOnlyInSecrets =
    usedBy.length > 0 && usedBy.every(({ source }) => "kind" in source && source.kind === "Secret");
  return [
    ...(loss && usedBy.length === 0 ? [advice`it stays awake, since ${loss}`] : []),
    ...(following && !isDoubt(following) ? [advice`it stays awake, since ${following.message}`] : []),
    ...(finding.keptByCronJobs && !isAtZero(finding)
      ? [`with followCallers, ${describeCronJobs(finding.keptByCronJobs)}`]
      : []),
    ...(usedBy.length > 0 && isAtZero(finding) ? ["it is at zero replicas, although it is used"] : []),
    ...(usedBy.length > 0 && traffic?.state === "quiet"
      ? [`it has callers, but none has used it in ${traffic.window}; it stays until they drop its address`]
      : []),
    ...(isOnlyInSecrets ? ["only Secrets hold its address, and no pass reads those, so do not let it sleep"] : []),
    ...(isSettledBySecrets && !isMeasured(finding)
      ? [
          "Secrets that it might have been named in do not name it; no pass reads those, so it needs a feature of its own with possibleCallers: Ignore to sleep",
        ]
      : []),
    ...siblings
      .slice(0, NEEDS_LISTED)
      .map(({ ref }) => `${describeRef(ref)} holds its address, but is one of its own parts and so does not count`),
    ...workloads.flatMap((workload) => {
      const cause = whyCannotSleep(workload);
      return cause ? `${describeObject(workload)} is never put to sleep: ${cause}` : [];
    }),
  ];
}

/** What this scan has used, and the Prometheus that it could use. */
export interface Means {
  readSecrets?: boolean;
  prometheus?: string;
}

export function settlingOf(finding: JudgedAddOn, { readSecrets, prometheus }: Means): Settling {
  const { addOn, owned, demand, holds } = finding;
  const [traffic, possibleCallers] = [trafficOf(finding), openSuspicionOf(finding).listed];
  if (holds.find(isDoubt)?.through) return { advice: "settle the add-on through which it is needed" };
  if (demand === "Unknown" && addOn.services.length > 0)
    return { advice: "mend what could not be read, or scan as someone who may list every kind" };
  if (demand === "Unused" && possibleCallers.length === 0 && traffic)
    return { advice: "complete its data in Prometheus; nothing in the cluster suggests that it is used" };
  if (
    demand === "Unused" &&
    possibleCallers.length > 0 &&
    possibleCallers.every(({ reason }) => reason === "Unsearched")
  )
    return { advice: "bring that object within the limit, or list it in excludedSources if it calls no add-on" };
  if (demand === "Unused" && prometheus) {
    const scan = nextStep("housekeeper", "scan", "-n", addOn.name.namespace, "--prometheus", prometheus);
    return { advice: "ask Prometheus whether anything has used it", command: scan };
  }
  const isInSecrets = possibleCallers.every(({ reason }) => reason === "Secret" || reason === "MovedToSecret");
  if (demand === "Unused" && isInSecrets && !readSecrets) {
    const scan = nextStep("housekeeper", "scan", "--read-secrets", "-n", addOn.name.namespace);
    return { advice: "search the Secrets too, with your own rights", command: scan };
  }
  if (addOn.services.length === 0) return { advice: "ask its owners what reaches its pods" };
  const ask = "ask the owners of these whether they use it; if none does";
  if (owned && !owned.policy) return { advice: `${ask}, set possibleCallers: Ignore on the feature ${owned.feature}` };
  if (finding.workloads.some(whyCannotSleep))
    return { advice: `${ask}, remove it by hand, since it cannot be put to sleep` };
  const draft = nextStep(
    "housekeeper",
    "new",
    qualifiedFeatureName(addOn.name),
    "--service",
    formatServiceName(addOn.name),
  );
  return { advice: `${ask}, set possibleCallers: Ignore in what this prints`, command: draft };
}

/**
 * A feature's name is the whole cluster's, and add-ons have namesakes in other namespaces. A digest keeps `a-b/c` apart from
 * `a/b-c`, and long names apart from each other.
 */
export function qualifiedFeatureName({ namespace, name }: ServiceName): string {
  const joined = `${namespace}-${name}`;
  return joined.length <= 63 && !name.includes("-")
    ? joined
    : `${joined.slice(0, 58).replace(/-+$/, "")}-${digest([namespace, name], 4)}`;
}

/** Such as CloudNativePG's, which runs its Pods with no StatefulSet. */
export function isOperatorsPod({ ref, pods }: Profile): boolean {
  return (
    ref.kind === "Pod" &&
    pods?.addOn?.store !== undefined &&
    !/^(|Node|Job|StatefulSet|DaemonSet|Deployment)$/.test(pods.madeBy?.split("/")[0] ?? "")
  );
}
