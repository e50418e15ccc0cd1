import { LABEL } from "../../shared/api/names.ts";
import type { Problem } from "../../shared/api/report.ts";
import type { Client } from "../../shared/kubernetes/client/client.ts";
import { listableKinds } from "../../shared/kubernetes/client/listable-kinds.ts";
import { pickFromList } from "../../shared/kubernetes/client/list.ts";
import { kindRef, type KubeObject } from "../../shared/kubernetes/objects/object.ts";
import type { Resource } from "../../shared/kubernetes/objects/resources.ts";
import { mapInParallel } from "../../shared/util/collections.ts";
import { explainToPerson } from "../process/exit.ts";
import { isOurs } from "../../shared/features/ownership.ts";
import { bare } from "../../shared/util/message.ts";

export interface Search {
  found: { resource: Resource; object: KubeObject }[];
  problems: Problem[];
}

/** Our objects in every kind that can be listed, whatever the record says. This takes an administrator's rights. */
export function findOwnedObjects(client: Client): Promise<Search> {
  return searchEveryKind(client, { labelSelector: LABEL.feature }, isOurs);
}

/** Reads metadata only, so no Secret's data is ever fetched. */
export async function searchEveryKind(
  client: Client,
  options: { labelSelector?: string; namespace?: string },
  wanted: (object: KubeObject) => boolean,
): Promise<Search> {
  const { resources, failures } = await listableKinds(client);
  const search: Search = { found: [], problems: [] };
  const fail = (type: { apiVersion: string; kind: string }, message: string): void =>
    void search.problems.push({
      subject: kindRef(type),
      reason: "ReadFailed",
      message: `it could not be searched: ${message}`,
    });
  for (const { apiVersion, message } of failures) fail({ apiVersion, kind: "*" }, message);

  const inScope = resources.filter(({ namespaced }) => namespaced || !options.namespace);
  await mapInParallel(inScope, async (resource) => {
    const { items, error } = await pickFromList(client, resource, { ...options, metadataOnly: true }, (object) =>
      wanted(object) ? { resource, object } : undefined,
    );
    search.found.push(...items);
    if (error) fail(resource, bare(explainToPerson(error)));
  });
  return search;
}
