// Deletes what one test left in a cluster, so that the next begins with a bare installation.
import { guessResource } from "../../cli/operations/files/known-kinds.ts";
import { FEATURE_SERVICES, LABEL, SERVICE_REPORTS, SLEEP_POLICIES } from "../../shared/api/names.ts";
import { pathOf } from "../../shared/kubernetes/client/client.ts";
import { listAll } from "../../shared/kubernetes/client/list.ts";
import { SERVICES } from "../../shared/kubernetes/objects/resources.ts";
import { mapInParallel } from "../../shared/util/collections.ts";

const SHARED_NAMESPACES = ["kusk-system", "housekeeper-system", "housekeeper-mocks", "gateway-services"];
const SWEPT = [
  ["housekeeper.dev/v1alpha1", "FlagService"],
  ["apps/v1", "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"],
  ["batch/v1", "CronJob", "Job"],
  ["v1", "Service", "ConfigMap", "ServiceAccount", "Pod"],
  ["networking.k8s.io/v1", "NetworkPolicy", "Ingress"],
  ["gateway.networking.k8s.io/v1", "HTTPRoute"],
  ["gateway.kusk.io/v1alpha1", "API", "StaticRoute", "EnvoyFleet"],
  ["coordination.k8s.io/v1", "Lease"],
].flatMap(([apiVersion, ...kinds]) => kinds.map((kind) => guessResource({ apiVersion, kind })));

export const ignoring404 = (error) => {
  if (error.status !== 404) throw error;
};

export async function sweep(admin, testNamespaces) {
  const deleteAll = (resource, namespace) =>
    admin
      .request({ method: "DELETE", path: pathOf(resource, { namespace }), body: { propagationPolicy: "Background" } })
      .catch(ignoring404);
  await Promise.all([FEATURE_SERVICES, SLEEP_POLICIES].map((resource) => deleteAll(resource)));
  // Most kinds have no objects, and one list shows that for less than a delete in each namespace.
  const sweepKind = async (resource) => {
    const objects = (await listAll(admin, resource, { metadataOnly: true }).catch(ignoring404)) ?? [];
    for (const namespace of [...SHARED_NAMESPACES, ...testNamespaces]) {
      if (objects.some(({ metadata }) => metadata.namespace === namespace)) await deleteAll(resource, namespace);
    }
  };
  await Promise.all(SWEPT.map(sweepKind));
  // A report remembers its namespace's workloads, and an alias counts as an instance's, wherever they are.
  const reports = (await listAll(admin, SERVICE_REPORTS, { metadataOnly: true }).catch(ignoring404)) ?? [];
  await mapInParallel(reports, ({ metadata }) => deleteAll(SERVICE_REPORTS, metadata.namespace));
  const aliases = await listAll(admin, SERVICES, { labelSelector: LABEL.alias });
  await mapInParallel(aliases, (alias) => admin.delete(SERVICES, alias));
}
