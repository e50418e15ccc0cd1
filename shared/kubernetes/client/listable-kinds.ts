import type { Client } from "./client.ts";
import { Discovery } from "./discovery.ts";
import { crdName, type ListableKinds } from "../objects/resources.ts";
import { uniqueBy } from "../../util/collections.ts";
import { messageOf } from "../../util/errors.ts";
import { asArray, getIn, objectsIn, type JsonObject } from "../../util/json.ts";

const AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";
const GROUP_TIMEOUT_MS = 10_000;

/** Two requests, however many groups there are. It throws if the server cannot even name its groups. */
export async function listableKinds(client: Client): Promise<ListableKinds> {
  const answers = await Promise.all(
    ["/api", "/apis"].map((path) => client.request({ method: "GET", path, accept: AGGREGATED })),
  );
  const parts = answers.every((answer) => getIn(answer, ["kind"]) === "APIGroupDiscoveryList")
    ? answers.flatMap((answer) => objectsIn(getIn(answer, ["items"]))).flatMap(versionsIn)
    : await groupByGroup(new Discovery(client, GROUP_TIMEOUT_MS));
  return {
    resources: uniqueBy(
      parts.flatMap(({ resources }) => resources),
      crdName,
    ),
    failures: parts.flatMap(({ failures }) => failures),
  };
}

/** The preferred version comes first. */
function versionsIn(group: JsonObject): ListableKinds[] {
  return objectsIn(group.versions).map(({ version, resources, freshness }) => {
    const apiVersion = [getIn(group, ["metadata", "name"]), version].filter(Boolean).map(String).join("/");
    if (freshness === "Stale")
      return { resources: [], failures: [{ apiVersion, message: "its server does not answer" }] };
    const listable = objectsIn(resources).filter(({ verbs }) => asArray(verbs).includes("list"));
    return {
      resources: listable.map(({ resource, responseKind, scope }) => ({
        apiVersion,
        kind: String(getIn(responseKind, ["kind"])),
        plural: String(resource),
        namespaced: scope === "Namespaced",
      })),
      failures: [],
    };
  });
}

/** Kubernetes before 1.30 has no stable aggregated discovery. */
async function groupByGroup(discovery: Discovery): Promise<ListableKinds[]> {
  const versions = [...(await discovery.servedGroups()).values()].flat();
  return Promise.all(
    versions.map((apiVersion) =>
      discovery.resourcesOf(apiVersion).then(
        (offered) => ({ resources: offered.filter(({ listable }) => listable), failures: [] }),
        (error: unknown) => ({ resources: [], failures: [{ apiVersion, message: messageOf(error) }] }),
      ),
    ),
  );
}
