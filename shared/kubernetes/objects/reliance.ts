import { groupKindOf, type KubeObject, isService } from "./object.ts";
import { configMapsUsedBy, podTemplatesOf, selects } from "./workloads.ts";
import { asObject, getIn, isObject, nestedObjects, objectsIn } from "../../util/json.ts";

/** What an object relies on: what must be there before it, and must outlast it. */
export interface Reliance {
  /** The objects that its own fields name, such as a mounted ConfigMap. */
  named: KubeObject[];
  /** The objects that serve it without being named, such as a NetworkPolicy that selects its pods. */
  implied: KubeObject[];
}

/** Kubernetes itself serves these, so no workload has to outlast them. */
const BUILT_IN_FINALIZER = /^(foregroundDeletion|orphan|kubernetes|([^/]*\.)?(kubernetes|k8s)\.io\/.*)$/;

/** What each of these objects relies on among the others. No object ever relies on itself, however indirectly. */
export function relianceAmong(objects: readonly KubeObject[]): Map<KubeObject, Reliance> {
  const workloads = objects.filter((object) => podTemplatesOf(object).length > 0);
  const others = objects.filter((object) => !workloads.includes(object));
  const reliance = new Map(workloads.map((workload) => [workload, relianceOfWorkload(workload, others)]));

  // A finalizer does not say which controller serves it, so any workload may be the one, and its Service may carry a
  // webhook for the update that removes the finalizer. A workload that relies on the object must go first all the same.
  const reaches = (from: KubeObject, to: KubeObject): boolean => {
    const reached = new Set([from]);
    for (const object of reached) {
      const { named = [], implied = [] } = reliance.get(object) ?? {};
      for (const under of [...named, ...implied]) reached.add(under);
    }
    return reached.has(to);
  };
  for (const object of [...others, ...workloads].filter(needsController)) {
    const { named = [], implied = [] } = reliance.get(object) ?? {};
    const services = others.filter((other) =>
      workloads.some((workload) => workload !== object && leadsTo(other, workload)),
    );
    const controllers = [...workloads, ...services].filter((candidate) => !reaches(candidate, object));
    const used = others.filter((other) => isNamedBy(object, other) && !reaches(other, object));
    reliance.set(object, { named: [...new Set([...named, ...used])], implied: [...implied, ...controllers] });
  }
  return reliance;
}

/** An operator that cleans up after a resource may act as the ServiceAccount that it names, and read whatever else it names. */
function isNamedBy(object: KubeObject, { kind, metadata: { name, namespace } }: KubeObject): boolean {
  // Argo CD looks an Application's project up in order to delete its objects.
  const key = kind === "AppProject" ? "project" : kind.toLowerCase();
  const isMeant = (value: unknown): boolean => {
    const { name: named = value, namespace: where = object.metadata.namespace } = asObject(value);
    return named === name && (namespace === undefined || namespace === where);
  };
  return nestedObjects(object.spec).some(
    (node) =>
      (node.kind === kind && isMeant(node)) ||
      Object.entries(node).some(
        ([field, value]) =>
          field
            .replace(/(Name|KeyRef|Ref)$/, "")
            .toLowerCase()
            .endsWith(key) && isMeant(value),
      ),
  );
}

function needsController({ metadata }: KubeObject): boolean {
  return metadata.finalizers?.some((finalizer) => !BUILT_IN_FINALIZER.test(finalizer)) ?? false;
}

export function leadsTo(service: KubeObject, workload: KubeObject): boolean {
  const matchLabels = getIn(service, ["spec", "selector"]);
  return (
    isService(service) &&
    service.metadata.namespace === workload.metadata.namespace &&
    isObject(matchLabels) &&
    podTemplatesOf(workload).some(({ labels }) => selects({ matchLabels }, labels))
  );
}

function relianceOfWorkload(workload: KubeObject, candidates: readonly KubeObject[]): Reliance {
  const pods = podTemplatesOf(workload);
  const accounts = pods.map(({ spec }) => spec.serviceAccountName || spec.serviceAccount);
  const volumes = pods.flatMap(({ spec }) => objectsIn(spec.volumes));
  const names: Record<string, unknown[]> = {
    "/ServiceAccount": accounts,
    "/ConfigMap": configMapsUsedBy(workload),
    "/PersistentVolumeClaim": volumes.map((volume) => getIn(volume, ["persistentVolumeClaim", "claimName"])),
    "/Service": [getIn(workload, ["spec", "serviceName"])],
    "scheduling.k8s.io/PriorityClass": pods.map(({ spec }) => spec.priorityClassName),
    "node.k8s.io/RuntimeClass": pods.map(({ spec }) => spec.runtimeClassName),
  };
  const isImplied = (object: KubeObject): boolean => {
    const kind = groupKindOf(object);
    if (kind === "/ServiceAccount") return object.metadata.name === "default" && !accounts.every(Boolean);
    const selector = getIn(object, ["spec", "podSelector"]);
    return kind === "networking.k8s.io/NetworkPolicy" && pods.some(({ labels }) => selects(selector, labels));
  };
  const inReach = candidates.filter(({ metadata }) =>
    [undefined, workload.metadata.namespace].includes(metadata.namespace),
  );
  return {
    named: inReach.filter((object) => names[groupKindOf(object)]?.includes(object.metadata.name)),
    implied: inReach.filter(isImplied),
  };
}
