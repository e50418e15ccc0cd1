// An add-on, and the objects that may call it.
import { withMetadata } from "../../shared/kubernetes/objects/object.ts";
import { configMap, deployment, feature, listed, service, statefulSet } from "./builders.ts";

/** With these, a Redis has no data that a sleep could lose. */
export const AS_A_CACHE = ["--save", ""];

export const DATA_CLAIM = {
  metadata: { name: "data" },
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "10Gi" } } },
};
export const DATA_MOUNT = { name: "data", mountPath: "/data" };

export function redis(namespace, name = "cache", { container = {}, ...options } = {}) {
  const args = [...(container.args ?? []), ...AS_A_CACHE];
  return deployment(namespace, name, { container: { image: "redis:8", ...container, args }, ...options });
}

/** A workload with the Service in front of it. */
export function served(workload, spec) {
  return [workload, service(workload.metadata.namespace, workload.metadata.name, spec)];
}

export function sleeper(workload, spec = {}, name = workload.metadata.name) {
  return feature(name, { scaleToZero: [listed(workload)], findCallers: true, ...spec });
}

export function withVariables(namespace, name, variables) {
  const env = Object.entries(variables).map(([key, value]) =>
    typeof value === "string" ? { name: key, value } : { name: key, valueFrom: value },
  );
  return deployment(namespace, name, { container: { env } });
}

export function fromSecret(name, key) {
  return { secretKeyRef: { name, key } };
}

export function ofRelease(object, chart = "shop-1.0.0", release = "shop") {
  return withMetadata(object, {
    labels: { "helm.sh/chart": chart },
    annotations: { "meta.helm.sh/release-name": release, "meta.helm.sh/release-namespace": object.metadata.namespace },
  });
}

export function resource(apiVersion, kind, namespace, name, content) {
  return { apiVersion, kind, metadata: { name, ...(namespace && { namespace }) }, ...content };
}

export function mounting(...names) {
  return { pod: { volumes: names.map((name) => ({ name, configMap: { name } })) } };
}

/** A policy for the namespaces whose label `env` has this value. */
export function sleepPolicy(name, env, spec = {}) {
  const namespaceSelector = { matchLabels: { env } };
  return {
    apiVersion: "housekeeper.dev/v1alpha1",
    kind: "SleepPolicy",
    metadata: { name },
    spec: { namespaceSelector, ...spec },
  };
}

/** A caller of the Service `cache` that is no workload, and so no possible caller once it lets go. */
export function callerIn(namespace, name = "cache") {
  return configMap(namespace, `uses-${name}`, { url: `redis://${name}:6379` });
}

/** A PostgreSQL whose data outlasts a sleep. */
export function postgres(namespace, name = "db", spec = {}) {
  const volumeMounts = [{ name: "data", mountPath: "/var/lib/postgresql/data" }];
  const container = { image: "postgres:17", volumeMounts };
  return statefulSet(namespace, name, { container, spec: { volumeClaimTemplates: [DATA_CLAIM], ...spec } });
}

/** An application that holds the address of each of these Services. */
export function calling(namespace, name, ...hosts) {
  return withVariables(
    namespace,
    name,
    Object.fromEntries(hosts.map((host, index) => [`URL_${index}`, `tcp://${host}:80`])),
  );
}

/** A Job with the pods of this Deployment. */
export function asJob({ metadata, spec: { template } }, status?) {
  const spec = { template: { spec: { ...template.spec, restartPolicy: "Never" } } };
  return { apiVersion: "batch/v1", kind: "Job", metadata, spec, ...(status && { status }) };
}

export function asCronJob(workload, suspend = false) {
  const spec = { schedule: "0 3 * * *", suspend, jobTemplate: { spec: asJob(workload).spec } };
  return { apiVersion: "batch/v1", kind: "CronJob", metadata: workload.metadata, spec };
}
