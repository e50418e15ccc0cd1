import { groupKindOf, refKey, type KubeObject } from "../kubernetes/objects/object.ts";
import { runningContainersOf, type PodTemplate } from "../kubernetes/objects/workloads.ts";
import { asArray, asObject, getIn, objectsIn, textOf, type JsonObject } from "../util/json.ts";
import { commandLineOf, identify, type Identity } from "./recognise.ts";
import { wakerMarkedOn } from "./waking-marks.ts";
import { countOf } from "../api/sleep.ts";

/** What the search keeps of anything that runs pods. */
export interface PodFacts extends Identity {
  labels: Record<string, string>;
  configMaps: string[];
  hostPorts: number[];
  isFinished: boolean;
  /** Whether its command names a configuration file. */
  isConfigured: boolean;
  /** The workload that made it, as `Kind/name`. */
  madeBy?: string;
  /** Set if it is at zero replicas or suspended. It is `draining` while its status still counts pods. */
  stopped?: "draining" | "drained";
  /** What may start its pods for a request, going by its own marks. */
  wokenBy?: string;
  /** Set for a Job or a Pod that no schedule or controller made. */
  isByHand?: boolean;
  /** When it was made, or last given a pod template. That is a guess on the late side, and unset if nothing tells. */
  changedAt?: string;
  /** The key of the Flux object that its labels name. */
  deployedBy?: string;
}

export function podFactsOf(object: KubeObject, templates: readonly PodTemplate[]): PodFacts | undefined {
  if (!templates[0]) return undefined;
  const containers = templates.flatMap(({ spec }) => runningContainersOf(spec));
  const isOnHostNetwork = templates.some(({ spec }) => spec.hostNetwork === true);
  const identity = identify(object.metadata.name, containers);
  const hostPorts = containers
    .flatMap(({ ports }) => objectsIn(ports))
    .map(({ hostPort, containerPort }) => (isOnHostNetwork ? containerPort : hostPort))
    .filter((port): port is number => typeof port === "number" && port > 0);
  return {
    ...identity,
    labels: Object.fromEntries(Object.entries(templates[0].labels).map(([key, value]) => [key, textOf(value)])),
    configMaps: configMapsOf(templates),
    // On the host's network, a port need not be declared to be open.
    hostPorts: isOnHostNetwork && hostPorts.length === 0 ? (identity.addOn?.ports ?? [0]) : hostPorts,
    isFinished: isFinished(object),
    isConfigured: containers.some((container) => /--config\b/.test(commandLineOf(container))),
    madeBy: makerOf(object),
    stopped: stoppedStateOf(object),
    wokenBy: wakerMarkedOn(object),
    isByHand: isMadeByHand(object),
    changedAt: lastChangeOf(object),
    deployedBy: deployerOf(object),
  };
}

function configMapsOf(templates: readonly PodTemplate[]): string[] {
  const all = templates.flatMap(({ spec }) => [...objectsIn(spec.initContainers), ...objectsIn(spec.containers)]);
  const references = [
    ...templates
      .flatMap(({ spec }) => objectsIn(spec.volumes))
      .flatMap((volume) => [volume, ...objectsIn(getIn(volume, ["projected", "sources"]))])
      .map(({ configMap }) => configMap),
    ...all.flatMap(({ envFrom }) => objectsIn(envFrom)).map(({ configMapRef }) => configMapRef),
    ...all.flatMap(({ env }) => objectsIn(env)).map(({ valueFrom }) => getIn(valueFrom, ["configMapKeyRef"])),
  ];
  return [...new Set(objectsIn(references).map(({ name }) => textOf(name)))];
}

function isFinished(object: KubeObject): boolean {
  const { phase, conditions } = asObject(object.status);
  if (groupKindOf(object) === "/Pod") return phase === "Succeeded" || phase === "Failed";
  const hasEnded = ({ type, status }: JsonObject): boolean =>
    (type === "Complete" || type === "Failed") && status === "True";
  return groupKindOf(object) === "batch/Job" && objectsIn(conditions).some(hasEnded);
}

/** ReplicaSets are not read. Each is named after its Deployment or Rollout, with the template's hash added. */
function makerOf({ kind, metadata: { ownerReferences = [], labels = {} } }: KubeObject): string | undefined {
  const owner = ownerReferences.find(({ controller }) => controller) ?? ownerReferences[0];
  if (!owner || (kind !== "Pod" && kind !== "Job")) return undefined;
  if (owner.kind !== "ReplicaSet") return `${owner.kind}/${owner.name}`;
  return `${labels["rollouts-pod-template-hash"] ? "Rollout" : "Deployment"}/${owner.name.replace(/-[a-z0-9]+$/, "")}`;
}

const STOPPABLE = new Set(["apps/Deployment", "apps/StatefulSet", "argoproj.io/Rollout", "batch/CronJob"]);

function stoppedStateOf(object: KubeObject): PodFacts["stopped"] {
  if (!STOPPABLE.has(groupKindOf(object)) || countOf(object) !== 0) return undefined;
  const { replicas, terminatingReplicas, active } = asObject(object.status);
  return [replicas, terminatingReplicas, asArray(active).length].some(Boolean) ? "draining" : "drained";
}

function isRun(object: KubeObject): boolean {
  return ["/Pod", "batch/Job"].includes(groupKindOf(object));
}

/** `kubectl create job --from` gives the Job an owner, and says that a person asked for it. */
function isMadeByHand(object: KubeObject): boolean {
  const { ownerReferences = [], annotations } = object.metadata;
  return (
    isRun(object) && (ownerReferences.length === 0 || annotations?.["cronjob.kubernetes.io/instantiate"] === "manual")
  );
}

/** The server notes when each writer last changed any of its fields. */
function lastChangeOf(object: KubeObject): string | undefined {
  const { creationTimestamp, generation, managedFields = [] } = object.metadata;
  if (isRun(object) || generation === 1) return creationTimestamp;
  const times = managedFields.flatMap(({ fieldsV1, time }) =>
    time && ["f:template", "f:jobTemplate"].some((field) => getIn(fieldsV1, ["f:spec", field])) ? time : [],
  );
  return times.toSorted().at(-1);
}

function deployerOf({ metadata: { labels = {} } }: KubeObject): string | undefined {
  for (const [group, kind] of [
    ["helm.toolkit.fluxcd.io", "HelmRelease"],
    ["kustomize.toolkit.fluxcd.io", "Kustomization"],
  ] as const) {
    const [name, namespace = ""] = [labels[`${group}/name`], labels[`${group}/namespace`]];
    if (name) return refKey({ group, kind, namespace, name });
  }
  return undefined;
}
