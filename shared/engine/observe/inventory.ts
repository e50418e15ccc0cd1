import { LABEL } from "../../api/names.ts";
import { scopeKey, type RecordedScope } from "../../api/record.ts";
import { describeSubject } from "../../api/report.ts";
import { keyOf, kindRef, type KubeObject } from "../../kubernetes/objects/object.ts";
import { isRbac, NAMESPACES, type ObjectType, type Resource } from "../../kubernetes/objects/resources.ts";
import { sortedBy } from "../../util/collections.ts";
import { mapInParallel } from "../../util/parallel.ts";
import type { Feature } from "../features/feature.ts";
import { HOLDS_INSTANCE_NAME } from "../features/instance-name.ts";
import { isOurs } from "../features/ownership.ts";
import { isPerInstance } from "../render/per-definition.ts";
import { observeAutoscalers } from "./autoscalers.ts";
import { whole, type Listing, type Reader } from "./reader.ts";
import type { Inventory, InventoryScope, ReadIssues } from "./snapshot.ts";

/** A kind and namespace that a feature declares objects in, or the record names. */
interface Wanted {
  type: ObjectType | Resource;
  namespace: string;
  names: Set<string>;
  features: Set<string>;
  perDefinition: boolean;
}

/** One list a place, and a second where a declared object is not among ours: it may be someone else's. */
export async function observeInventory(
  reader: Reader,
  features: readonly Feature[],
  recorded: readonly RecordedScope[],
): Promise<ReadIssues & { inventory: Inventory }> {
  const issues: ReadIssues = { unknownCauses: [], problems: [], warnings: [] };
  const scopes = new Map<string, InventoryScope>();
  const objects = new Map<string, KubeObject>();
  const known = new Set(features.map(({ id }) => id));

  const results = await mapInParallel(
    sortedBy(scopesToList(features, recorded), ([key]) => key),
    async ([key, wanted]) => {
      const listing = await listScope(reader, wanted);
      return { key, wanted, listing, scope: await scopeFrom(reader, wanted, listing) };
    },
  );
  for (const { key, wanted, listing, scope } of results) {
    scopes.set(key, scope);
    if (scope.state === "listed") for (const object of listing.items) objects.set(keyOf(object), object);
    if (scope.state !== "failed" || listing.state !== "failed") continue;

    const subject = kindRef(wanted.type, wanted.namespace);
    const message = `it could not be listed: ${listing.message}`;
    issues.problems.push({ subject, reason: "ReadFailed", message });
    // What a lost feature left here may depend on any other.
    const affected = [...wanted.features].every((id) => known.has(id)) ? [...wanted.features] : "all";
    issues.unknownCauses.push({ features: affected, message: `${describeSubject(subject)}: ${message}` });
  }
  const autoscalers = await observeAutoscalers(reader, features, objects);
  return { ...issues, inventory: { scopes, objects, autoscalers } };
}

function scopesToList(features: readonly Feature[], recorded: readonly RecordedScope[]): Map<string, Wanted> {
  const scopes = new Map<string, Wanted>();
  for (const { features: owners, namespace, ...type } of recorded) {
    const resource = { ...type, namespaced: namespace !== "" };
    const wanted = { type: resource, namespace, names: new Set<string>(), features: new Set(owners) };
    scopes.set(scopeKey(type, namespace), { ...wanted, perDefinition: false });
  }
  for (const { id, templates } of features) {
    for (const template of templates.filter(({ manifest }) => !isRbac(manifest))) {
      const { apiVersion, kind, metadata } = template.manifest;
      const { namespace = "", name } = metadata;
      const key = scopeKey({ apiVersion, kind }, namespace);
      const fresh = { type: { apiVersion, kind }, namespace, perDefinition: false };
      const wanted = scopes.get(key) ?? { ...fresh, names: new Set(), features: new Set() };
      wanted.features.add(id);
      if (isPerInstance(template)) wanted.perDefinition = true;
      else wanted.names.add(name);
      scopes.set(key, { ...wanted, type: { ...wanted.type, apiVersion } });
    }
  }
  return scopes;
}

async function listScope(reader: Reader, wanted: Wanted): Promise<Listing<KubeObject>> {
  const { type, namespace, names, perDefinition } = wanted;
  const query = { type, namespace, anyVersion: true };
  const relevant = (object: KubeObject): KubeObject | undefined => {
    const { name } = object.metadata;
    return isOurs(object) || names.has(name) || (perDefinition && HOLDS_INSTANCE_NAME.test(name)) ? object : undefined;
  };
  if (perDefinition) return reader.list(query, relevant);

  const labelled = await reader.list({ ...query, labels: { [LABEL.feature]: true } }, relevant);
  const found = new Set(labelled.items.map(({ metadata }) => metadata.name));
  const missing = [...names].filter((name) => !found.has(name));
  if (labelled.state !== "complete" || missing.length === 0) return labelled;

  const narrowed = missing.length === 1 ? { name: missing[0] } : { metadataOnly: type.kind === "ConfigMap" };
  const namesakes = await reader.list({ ...query, type: labelled.resource, ...narrowed }, (object) =>
    missing.includes(object.metadata.name) ? object : undefined,
  );
  return { ...namesakes, items: [...labelled.items, ...namesakes.items] };
}

async function scopeFrom(
  reader: Reader,
  { type, namespace }: Wanted,
  listing: Listing<unknown>,
): Promise<InventoryScope> {
  const where = { apiVersion: type.apiVersion, kind: type.kind, namespace };
  if (listing.state === "complete") return { ...where, state: "listed", resource: listing.resource };
  if (listing.state === "wrongScope") return { ...where, state: "void", cause: listing.message };
  if (listing.state !== "failed") {
    const cause = `the cluster does not serve ${type.kind} (${type.apiVersion}); is its CRD installed?`;
    return { ...where, state: "void", cause };
  }
  // A Role cannot exist in a namespace that does not, so a list there is refused rather than empty.
  if (listing.cause === "refused" && namespace) {
    const { state, items } = await reader.list({ type: NAMESPACES, name: namespace }, whole);
    const cause = `the namespace ${namespace} does not exist; \`housekeeper install\` creates it`;
    if (state === "complete" && items.length === 0) return { ...where, state: "void", cause };
  }
  return { ...where, state: "failed" };
}
