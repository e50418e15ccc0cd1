import type { V1DaemonSet, V1Deployment, V1Service, V1StatefulSet } from "@kubernetes/client-node";
import { asObject, getIn, objectsIn, textOf, type JsonObject } from "../../util/json.ts";
import { clip } from "../../util/text.ts";
import { groupKindOf, type BuiltIn, type KubeObject } from "./object.ts";

function condition(object: KubeObject, type: string): JsonObject | undefined {
  return objectsIn(getIn(object, ["status", "conditions"])).find((item) => item.type === type);
}

function stuckCondition(deployment: KubeObject): JsonObject | undefined {
  return [condition(deployment, "ReplicaFailure"), condition(deployment, "Progressing")].find(
    (item) => item?.reason === "FailedCreate" || item?.reason === "ProgressDeadlineExceeded",
  );
}

/** Whether its controller has given up on this very generation. */
export function hasRolloutFailed(object: KubeObject): boolean {
  if (groupKindOf(object) === "batch/Job") return condition(object, "Failed")?.status === "True";
  return stuckCondition(object) !== undefined && !observed(object, getIn(object, ["status", "observedGeneration"]));
}

/** A Deployment's deadline runs only until its rollout is complete. */
export function hasProgressDeadline(object: KubeObject): boolean {
  const isCurrent = getIn(object, ["status", "observedGeneration"]) === object.metadata.generation;
  return (
    object.kind === "Deployment" &&
    !(isCurrent && condition(object, "Progressing")?.reason === "NewReplicaSetAvailable")
  );
}

/** Whether it has a pod that takes requests, although it may lack others. */
export function hasReadyPod({ status }: KubeObject): boolean {
  const { readyReplicas, numberReady } = asObject(status);
  return Number(readyReplicas ?? numberReady) > 0;
}

function pods(wanted: number, updated = 0, available = 0): string | undefined {
  if (available < wanted) return `${available} of ${wanted} pods are available`;
  return updated < wanted ? `${updated} of ${wanted} pods are up to date` : undefined;
}

function observed({ metadata }: KubeObject, generation: unknown): string | undefined {
  return Number(generation ?? 0) < (metadata.generation ?? 0) ? "its controller has not caught up" : undefined;
}

const CHECKS: Record<string, (object: never) => string | undefined> = {
  "apps/Deployment": (object: BuiltIn<V1Deployment>) => {
    const { replicas = 0, updatedReplicas = 0, availableReplicas, observedGeneration } = object.status ?? {};
    const stuck = stuckCondition(object);
    const lacking = pods(object.spec?.replicas ?? 1, updatedReplicas, availableReplicas);
    if (lacking) return stuck ? `${lacking}: ${clip(String(stuck.message), 200)}` : lacking;
    const old = replicas > updatedReplicas ? "old pods are still running" : undefined;
    return observed(object, observedGeneration) ?? old;
  },
  "apps/StatefulSet": (object: BuiltIn<V1StatefulSet>) => {
    const { spec, status } = object;
    const automatic = !spec?.updateStrategy?.rollingUpdate?.partition && spec?.updateStrategy?.type !== "OnDelete";
    const wanted = spec?.replicas ?? 1;
    const updated = automatic ? status?.updatedReplicas : wanted;
    return pods(wanted, updated, status?.readyReplicas) ?? observed(object, status?.observedGeneration);
  },
  "apps/DaemonSet": ({ status, ...object }: BuiltIn<V1DaemonSet>) =>
    observed(object, status?.observedGeneration) ??
    pods(status?.desiredNumberScheduled ?? 0, status?.updatedNumberScheduled, status?.numberAvailable),
  "batch/Job": (object) => (condition(object, "Complete")?.status === "True" ? undefined : "it has not completed"),
  "/Service": ({ spec, status }: BuiltIn<V1Service>) =>
    spec?.type === "LoadBalancer" && !status?.loadBalancer?.ingress?.length
      ? "its load balancer has no address"
      : undefined,
  "gateway.networking.k8s.io/HTTPRoute": (object: KubeObject) => {
    const conditions = objectsIn(getIn(object, ["status", "parents"])).flatMap((parent) =>
      objectsIn(parent.conditions),
    );
    const accepted = conditions.filter(
      ({ type, observedGeneration }) => type === "Accepted" && !observed(object, observedGeneration),
    );
    const isRefused = accepted.length > 0 && accepted.every(({ status }) => status === "False");
    return isRefused ? clip(`no gateway accepts it: ${textOf(accepted[0]?.message)}`, 200) : undefined;
  },
  // An Application whose objects are missing, but for one, is Healthy.
  "argoproj.io/Application": ({ status }: KubeObject) => {
    const { health, sync, operationState } = asObject(status);
    const { phase, message } = asObject(operationState);
    const failure =
      phase === "Failed" || phase === "Error" ? clip(`; its last sync failed: ${textOf(message)}`, 200) : "";
    if (getIn(sync, ["status"]) !== "Synced") return `it is not Synced${failure}`;
    return getIn(health, ["status"]) === "Healthy" ? undefined : `it is not Healthy${failure}`;
  },
};

/** Any other kind is ready unless its own status says otherwise. */
function byConvention(object: KubeObject): string | undefined {
  const ready = condition(object, "Ready");
  if (ready && ready.status !== "True") return clip(`it is not Ready: ${String(ready.message ?? ready.reason)}`, 200);
  const generation = getIn(object, ["status", "observedGeneration"]);
  return generation === undefined ? undefined : observed(object, generation);
}

export function whyNotReady(object: KubeObject): string | undefined {
  if (object.metadata.deletionTimestamp) return "it is being deleted";
  // The key of a check says which type it takes.
  return (CHECKS[groupKindOf(object)] ?? byConvention)(object as never);
}
