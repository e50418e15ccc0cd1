import { asArray, asObject, getIn, objectsIn, type JsonObject } from "../../util/json.ts";
import { clip } from "../../util/text.ts";
import { groupKindOf, type KubeObject } from "./object.ts";

type Check = (object: KubeObject, status: JsonObject) => string | undefined;

function condition(status: JsonObject, type: string): JsonObject | undefined {
  return objectsIn(status.conditions).find((item) => item.type === type);
}

function pods(wanted: number, updated: unknown, available: unknown): string | undefined {
  if (Number(available ?? 0) < wanted) return `${Number(available ?? 0)} of ${wanted} pods are available`;
  return Number(updated ?? 0) < wanted ? `${Number(updated ?? 0)} of ${wanted} pods are up to date` : undefined;
}

function observed({ metadata }: KubeObject, status: JsonObject): string | undefined {
  const behind = Number(status.observedGeneration ?? 0) < (metadata.generation ?? 0);
  return behind ? "its controller has not caught up" : undefined;
}

const CHECKS: Record<string, Check> = {
  "apps/Deployment": (object, status) => {
    const stuck = [condition(status, "ReplicaFailure"), condition(status, "Progressing")].find(
      (item) => item?.reason === "FailedCreate" || item?.reason === "ProgressDeadlineExceeded",
    );
    const wanted = Number(getIn(object, ["spec", "replicas"]) ?? 1);
    const lacking = pods(wanted, status.updatedReplicas, status.availableReplicas);
    if (lacking) return stuck ? `${lacking}: ${clip(String(stuck.message), 200)}` : lacking;
    const old = Number(status.replicas ?? 0) > Number(status.updatedReplicas ?? 0);
    return observed(object, status) ?? (old ? "old pods are still running" : undefined);
  },
  "apps/StatefulSet": (object, status) => {
    const rolls = !getIn(object, ["spec", "updateStrategy", "rollingUpdate", "partition"]);
    const automatic = rolls && getIn(object, ["spec", "updateStrategy", "type"]) !== "OnDelete";
    const wanted = Number(getIn(object, ["spec", "replicas"]) ?? 1);
    return pods(wanted, automatic ? status.updatedReplicas : wanted, status.readyReplicas) ?? observed(object, status);
  },
  "apps/DaemonSet": (object, status) =>
    observed(object, status) ??
    pods(Number(status.desiredNumberScheduled ?? 0), status.updatedNumberScheduled, status.numberAvailable),
  "batch/Job": (_, status) => (condition(status, "Complete")?.status === "True" ? undefined : "it has not completed"),
  "/Service": (object, status) => {
    const waiting = asArray(getIn(status, ["loadBalancer", "ingress"])).length === 0;
    return getIn(object, ["spec", "type"]) === "LoadBalancer" && waiting
      ? "its load balancer has no address"
      : undefined;
  },
  "argoproj.io/Application": (_, status) =>
    getIn(status, ["health", "status"]) === "Healthy" ? undefined : "it is not Healthy",
};

/** Any other kind is ready unless its own status says otherwise. */
const byConvention: Check = (object, status) => {
  const ready = condition(status, "Ready");
  if (ready && ready.status !== "True") return clip(`it is not Ready: ${String(ready.message ?? ready.reason)}`, 200);
  return status.observedGeneration === undefined ? undefined : observed(object, status);
};

export function whyNotReady(object: KubeObject): string | undefined {
  if (object.metadata.deletionTimestamp) return "it is being deleted";
  return (CHECKS[groupKindOf(object)] ?? byConvention)(object, asObject(object.status));
}
