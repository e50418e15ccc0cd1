import { Client } from "../../../shared/kubernetes/client/client.ts";
import type { Contents } from "./contents.ts";
import type { Warning } from "../../../shared/api/report.ts";
import { compileRules } from "../../../shared/openapi/rules.ts";
import { groupKindOf, refOf } from "../../../shared/kubernetes/objects/object.ts";
import { mapInParallel } from "../../../shared/util/collections.ts";
import { clip } from "../../../shared/util/text.ts";
import { ClusterReader } from "../../../shared/reading/cluster-reader.ts";
import { observeConfiguration } from "../../../shared/reading/configuration.ts";
import { definitionSources } from "../../../shared/reading/definition-sources.ts";

/**
 * Kustomize and Helm add the namespace after the file is written. Such an object looks like a new one in `default`,
 * and the one that it really replaces goes on asking for what it did.
 */
export async function namespaceWarnings(client: Client, { origins }: Contents): Promise<Warning[]> {
  const assumed = [...origins.values()].filter(({ isNamespaceAssumed }) => isNamespaceAssumed);
  if (assumed.length === 0) return [];
  const reader = new ClusterReader(client);
  const { settings, features } = await observeConfiguration(reader);
  const asking = [...definitionSources(settings).map(({ type }) => type), ...compileRules(features).object].map(
    groupKindOf,
  );
  const relevant = assumed.filter(({ object }) => asking.includes(groupKindOf(object)));
  const warnings = await mapInParallel(relevant, async ({ object }): Promise<Warning[]> => {
    const { apiVersion, kind } = object;
    const query = { type: { apiVersion, kind }, name: object.metadata.name, listOnly: true, metadataOnly: true };
    const listing = await reader.list(query, ({ metadata }) => metadata.namespace ?? "");
    const { items } = listing;
    if (listing.state !== "complete" || !listing.resource.namespaced) return [];
    const elsewhere = items.filter((namespace) => namespace && namespace !== "default");
    if (items.length > 0 && elsewhere.length === 0) return [];
    const namesakes =
      elsewhere.length > 0 ? `; the cluster has one of this name in ${clip(elsewhere.join(", "), 200)}` : "";
    const message = `it names no namespace, so it is taken to be in default, and what it would stop asking for elsewhere is not shown${namesakes}; give its namespace with -n`;
    return [{ subject: refOf(object), reason: "NoNamespace", message }];
  });
  return warnings.flat();
}
