import { dump } from "js-yaml";
import { INSTALLATION_KEY, type Installation } from "../../../shared/api/installation.ts";
import * as names from "../../../shared/api/names.ts";
import { ownConfigMap } from "../../../shared/api/names.ts";
import { defaultSettings } from "../../../shared/api/settings.ts";
import { bareObject, withMetadata, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { apiResource, DEPLOYMENTS, RBAC_GROUP } from "../../../shared/kubernetes/objects/resources.ts";
import { groupBy } from "../../../shared/util/collections.ts";
import type { JsonObject } from "../../../shared/util/json.ts";
import { type Grant, viewerGrants } from "../rights/grants.ts";
import { Client } from "../../../shared/kubernetes/client/client.ts";
import { listAll } from "../../../shared/kubernetes/client/list.ts";

/** The objects that Housekeeper itself consists of. */

export const ROLE_NAME = "housekeeper";
export const WAKE_ROLE_PREFIX = "housekeeper-wake";

const RBAC = `${RBAC_GROUP}/v1`;
export const ROLES = apiResource(RBAC, "Role", "roles", "Namespaced");
export const ROLE_BINDINGS = apiResource(RBAC, "RoleBinding", "rolebindings", "Namespaced");
export const CLUSTER_ROLES = apiResource(RBAC, "ClusterRole", "clusterroles", "Cluster");
export const CLUSTER_ROLE_BINDINGS = apiResource(RBAC, "ClusterRoleBinding", "clusterrolebindings", "Cluster");
export function installed(object: KubeObject): KubeObject {
  return withMetadata(object, { labels: { [names.LABEL.installed]: "true" } });
}

export function isInstalled({ metadata }: KubeObject): boolean {
  return metadata.labels?.[names.LABEL.installed] === "true";
}

export function settingsManifest(): KubeObject {
  return installed(ownConfigMap(names.SETTINGS_NAME, { [names.SETTINGS_KEY]: dump(defaultSettings()) }));
}

export function installationManifest(installation: Installation): KubeObject {
  return installed(
    ownConfigMap(names.INSTALLATION_NAME, { [INSTALLATION_KEY]: JSON.stringify(installation, null, 2) }),
  );
}

/** A role and its binding for the cluster, and for each namespace with a grant. */
export function rbacManifests(grants: readonly Grant[], name = ROLE_NAME): KubeObject[] {
  return [...groupBy(grants, ({ namespace }) => namespace)].flatMap(([namespace, here]) => {
    const [role, binding] = namespace ? [ROLES, ROLE_BINDINGS] : [CLUSTER_ROLES, CLUSTER_ROLE_BINDINGS];
    return [
      installed({ ...bareObject(role, name, namespace), rules: here.map(ruleOf) }),
      installed({
        ...bareObject(binding, name, namespace),
        roleRef: { apiGroup: RBAC_GROUP, kind: role.kind, name },
        subjects: [
          { apiGroup: RBAC_GROUP, kind: "Group", name: names.FUNCTIONS_GROUP },
          { kind: "ServiceAccount", name: names.POD_ACCOUNT, namespace: names.SYSTEM_NAMESPACE },
        ],
      }),
    ];
  });
}

/** It is bound to nobody. An administrator binds it to whoever may look. */
export function viewerManifest(grants: readonly Grant[]): KubeObject {
  return installed({ ...bareObject(CLUSTER_ROLES, names.VIEWER_ROLE), rules: viewerGrants(grants).map(ruleOf) });
}

/** Kubernetes adds it to the built-in role `view`, and so to `edit` and `admin`. */
export function reportReaderManifest(): KubeObject {
  const role = withMetadata(bareObject(CLUSTER_ROLES, "housekeeper-view-reports"), {
    labels: { [`${RBAC_GROUP}/aggregate-to-view`]: "true" },
  });
  const grant = {
    namespace: "",
    group: names.GROUP,
    resource: names.SERVICE_REPORTS.plural,
    verbs: ["get", "list", "watch"],
  };
  return installed({ ...role, rules: [ruleOf(grant)] });
}

export function ruleOf({ group, resource, verbs, names: only }: Grant): JsonObject {
  return { apiGroups: [group], resources: [resource], ...(only && { resourceNames: only }), verbs };
}

/** The Helm chart's Deployment, if it is installed. */
export function chartPodsIn(client: Client): Promise<KubeObject[]> {
  return listAll(client, DEPLOYMENTS, { namespace: names.SYSTEM_NAMESPACE, labelSelector: names.LABEL.chart });
}
