// A team: an identity with one built-in role in one namespace, and a definition that asks for a mock.
import { join } from "node:path";
import { writeKubeconfig } from "../../dev/control-plane/kubeconfig.ts";
import { looseCrd } from "../../dev/control-plane/loose-crds.ts";
import { definition, definitionMap, service } from "../../dev/harness/builders.ts";
import { hasOutsideData, outsideObjects } from "../../dev/harness/outside-data.ts";

const RBAC = "rbac.authorization.k8s.io/v1";
export const MOCKS = "housekeeper-mocks";

export const asking = (namespace, name, features = ["mocking"], extensions = {}) =>
  definitionMap(namespace, name, definition(extensions, { "x-housekeeper": { features } }));

export const aliasOf = (namespace, name) => service(namespace, `${name}-mock`);

export function gatewayApiCrd(kind, version = "v1") {
  const plural = `${kind.toLowerCase()}s`;
  const crd = looseCrd("gateway.networking.k8s.io", kind, plural, { version });
  const annotations = { "api-approved.kubernetes.io": "unapproved, a test" };
  const isReal = hasOutsideData && kind === "HTTPRoute";
  return isReal
    ? outsideObjects(`gateway-api/${plural}.yaml`)[0]
    : { ...crd, metadata: { ...crd.metadata, annotations } };
}

export function teamsIn(cluster) {
  /** What the controller manager does for the built-in roles. */
  async function aggregateRoles() {
    for (const name of ["view", "edit"]) {
      const parts = await cluster.list(
        RBAC,
        "ClusterRole",
        undefined,
        `rbac.authorization.k8s.io/aggregate-to-${name}=true`,
      );
      const role = { apiVersion: RBAC, kind: "ClusterRole", metadata: { name } };
      await cluster.patch(role, { rules: parts.flatMap(({ rules }) => rules ?? []) });
    }
  }

  /** The options with which a command runs as the team. */
  async function teamWith(role, namespace = cluster.ns) {
    await aggregateRoles();
    await cluster.kubectl(`create serviceaccount ${role} -n ${namespace}`);
    await cluster.kubectl(
      `create rolebinding ${role} --clusterrole ${role} --serviceaccount ${namespace}:${role} -n ${namespace}`,
    );
    await cluster.rbacInForce();
    const KUBECONFIG = join(cluster.plane.directory, `${namespace}-${role}.kubeconfig`);
    writeKubeconfig(KUBECONFIG, {
      ...cluster.plane,
      token: (await cluster.kubectl(`create token ${role} -n ${namespace}`)).trim(),
    });
    return { env: { KUBECONFIG } };
  }

  const objectOfMock = async (apiVersion, kind, name, namespace = cluster.ns) =>
    (await cluster.list(apiVersion, kind, MOCKS)).find(
      ({ metadata }) => metadata.annotations?.["housekeeper.dev/source"] === `${namespace}/${name}`,
    );

  return {
    teamWith,
    objectOfMock,
    mockOf: (name, namespace?) => objectOfMock("apps/v1", "Deployment", name, namespace),
    servicesOf: async (name, namespace = cluster.ns) =>
      (await cluster.report(namespace))?.status.askers.find((one) => one.name === name)?.services,
    /** As `type reason`, in order of their names. */
    async eventsOn(name, namespace = cluster.ns) {
      const events = (await cluster.list("v1", "Event", namespace)).filter(
        ({ involvedObject }) => involvedObject.name === name,
      );
      return events.map(({ type, reason }) => `${type} ${reason}`).toSorted();
    },
    async otherNamespace(labels?) {
      const namespace = await cluster.freshNamespace(labels);
      cluster.leftovers.push(namespace);
      return namespace;
    },
  };
}
