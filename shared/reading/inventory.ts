import {
  AUTOSCALERS,
  isRbac,
  NAMESPACES,
  SERVICES,
  type ObjectType,
  type Resource,
} from "../kubernetes/objects/resources.ts";
import { whole, type Listing, type Reader } from "./reader.ts";
import { isPerInstance, type Feature } from "../features/feature.ts";
import { EVERY_NAMESPACE, isAlias, scopeKey, scopeKeyOf, scopeNamespaceOf, type RecordedScope } from "../api/record.ts";
import { groupKindOf, keyOf, kindRef, type KubeObject } from "../kubernetes/objects/object.ts";
import { groupBy, mapInParallel, sortedBy } from "../util/collections.ts";
import { isAdopted, isOurs, unitIdOf } from "../features/ownership.ts";
import { HOLDS_INSTANCE_NAME } from "../features/instance-name.ts";
import { FEATURE_SERVICES, LABEL } from "../api/names.ts";
import { asObject, getIn } from "../util/json.ts";
import { failedListIssues, mergeIssues, type Inventory, type InventoryScope, type ReadIssues } from "./state.ts";
import { whyNoAlias } from "../api/feature-service.ts";
import { nextStep } from "../util/shell.ts";
import { advice } from "../util/message.ts";

/** A kind and namespace that a feature declares objects in, or the record names. */
interface ScopeQuery {
  type: ObjectType | Resource;
  namespace: string;
  names: Set<string>;
  features: Set<string>;
  hasInstances: boolean;
}

export interface InventoryOptions {
  recorded: readonly RecordedScope[];
  wholeObjects: boolean;
  /** Features whose declared objects are not looked for. */
  skipped?: ReadonlySet<string>;
  /** An earlier inventory, which stands for every scope that none of the features in `reread` has a part in. */
  earlier?: { inventory: Inventory; reread: ReadonlySet<string> };
}

/**
 * Lists our objects in each scope. If a declared object is not among them, a second read checks whether it is someone
 * else's.
 */
export async function observeInventory(
  reader: Reader,
  features: readonly Feature[],
  { recorded, wholeObjects, skipped, earlier }: InventoryOptions,
): Promise<ReadIssues & { inventory: Inventory }> {
  const issues: Partial<ReadIssues>[] = [];
  const scopes = new Map<string, InventoryScope>();
  const objects = new Map<string, KubeObject>();
  const known = new Set(features.map(({ id }) => id));
  const queries = scopesToList(
    features.filter(({ id }) => !skipped?.has(id)),
    recorded,
  );

  for (const [key, toList] of queries) {
    const scope = earlier?.inventory.scopes.get(key);
    if (scope?.state === "listed" && ![...toList.features].some((id) => earlier?.reread.has(id)))
      scopes.set(key, scope);
  }
  for (const [key, object] of earlier?.inventory.objects ?? [])
    if (scopes.has(scopeKeyOf(object))) objects.set(key, object);

  let otherServices = new Set(earlier?.inventory.otherServices);
  const results = await mapInParallel(
    sortedBy(queries, ([key]) => key).filter(([key]) => !scopes.has(key)),
    async ([key, toList]) => {
      const isOfAliases = toList.namespace === EVERY_NAMESPACE;
      if (isOfAliases) otherServices = new Set();
      const listing = await (isOfAliases
        ? listAliases(reader, otherServices)
        : listScope(reader, toList, wholeObjects));
      return { key, toList, listing, scope: await scopeFrom(reader, toList, listing) };
    },
  );
  for (const { key, toList, listing, scope } of results) {
    scopes.set(key, scope);
    if (scope.state === "listed") for (const object of listing.items) objects.set(keyOf(object), object);
    if (scope.state !== "failed" || listing.state !== "failed") continue;

    const subject = kindRef(toList.type, toList.namespace.replace(EVERY_NAMESPACE, ""));
    const message = `it could not be listed: ${listing.message}`;
    // Objects of a deleted feature may be here, and may depend on any other feature.
    const affected = [...toList.features].every((id) => known.has(id)) ? [...toList.features] : "all";
    issues.push(failedListIssues(subject, message, { features: affected }));
  }
  const autoscalers = await observeAutoscalers(reader, features, objects);
  return { ...mergeIssues(...issues), inventory: { scopes, objects, otherServices, autoscalers } };
}

function scopesToList(features: readonly Feature[], recorded: readonly RecordedScope[]): Map<string, ScopeQuery> {
  const scopes = new Map<string, ScopeQuery>();
  for (const { features: owners, namespace, ...type } of recorded) {
    const resource = { ...type, namespaced: namespace !== "" };
    const toList = { type: resource, namespace, names: new Set<string>(), features: new Set(owners) };
    scopes.set(scopeKey(type, namespace), { ...toList, hasInstances: false });
  }
  for (const { id, templates } of features) {
    for (const template of templates.filter(({ manifest }) => !isRbac(manifest))) {
      const { apiVersion, kind, metadata } = template.manifest;
      const [namespace, name] = [scopeNamespaceOf(template.manifest), metadata.name];
      const key = scopeKey({ apiVersion, kind }, namespace);
      const fresh = { type: { apiVersion, kind }, namespace, hasInstances: false };
      const toList = scopes.get(key) ?? { ...fresh, names: new Set(), features: new Set() };
      toList.features.add(id);
      if (isPerInstance(template)) toList.hasInstances = true;
      else toList.names.add(name);
      scopes.set(key, { ...toList, type: { ...toList.type, apiVersion } });
    }
  }
  return scopes;
}

/** A team can give its own Services our labels. More than these in one namespace are not ours. */
const MAX_ALIASES_PER_NAMESPACE = 500;

/** One list, however many namespaces have one. What a team has made into anything but a name is that team's. */
async function listAliases(reader: Reader, others: Set<string>): Promise<Listing<KubeObject>> {
  const listing = await reader.list({ type: SERVICES }, (service) => {
    const { owner, instance } = unitIdOf(service);
    if (isAlias(service) && isOurs(service) && instance && owner.kind === FEATURE_SERVICES.kind && !whyNoAlias(service))
      return service;
    return void others.add(keyOf(service));
  });
  const byNamespace = groupBy(
    sortedBy(listing.items, ({ metadata }) => metadata.creationTimestamp ?? ""),
    ({ metadata }) => metadata.namespace,
  );
  for (const aliases of byNamespace.values())
    for (const extra of aliases.splice(MAX_ALIASES_PER_NAMESPACE)) others.add(keyOf(extra));
  return { ...listing, items: [...byNamespace.values()].flat() };
}

async function listScope(reader: Reader, toList: ScopeQuery, wholeObjects: boolean): Promise<Listing<KubeObject>> {
  const { type, namespace, names, hasInstances } = toList;
  const query = { type, namespace, anyVersion: true };
  const relevant = (object: KubeObject): KubeObject | undefined => {
    const { name } = object.metadata;
    if (isOurs(object) && isAlias(object)) return undefined;
    if (isOurs(object)) return wholeObjects ? object : withoutDefinitions(object);
    return names.has(name) || (hasInstances && HOLDS_INSTANCE_NAME.test(name)) ? object : undefined;
  };
  if (hasInstances) return reader.list(query, relevant);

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

/**
 * An instance's ConfigMap may hold a whole definition. Its manifest hash says whether that is up to date, so only the
 * keys are kept. An adopted object stays whole, since a copy of it is saved before it is deleted.
 */
export function withoutDefinitions(object: KubeObject): KubeObject {
  if (groupKindOf(object) !== "/ConfigMap" || !unitIdOf(object).instance || isAdopted(object)) return object;
  return { ...object, data: Object.fromEntries(Object.keys(asObject(object.data)).map((key) => [key, ""])) };
}

async function scopeFrom(
  reader: Reader,
  { type, namespace }: ScopeQuery,
  listing: Listing<unknown>,
): Promise<InventoryScope> {
  const where = { apiVersion: type.apiVersion, kind: type.kind, namespace };
  if (listing.state === "complete") return { ...where, state: "listed", resource: listing.resource };
  if (listing.state === "wrongScope")
    return { ...where, state: "unavailable", cause: listing.message, isMistake: true };
  if (listing.state !== "failed") {
    const cause = `the cluster does not serve ${type.kind} (${type.apiVersion}); is its CRD installed?`;
    return { ...where, state: "unavailable", cause };
  }
  // A Role cannot exist in a namespace that does not, so a list there is refused rather than empty.
  if (listing.cause === "refused" && namespace && namespace !== EVERY_NAMESPACE) {
    const { state, items } = await reader.list({ type: NAMESPACES, name: namespace }, whole);
    const cause = advice`the namespace ${namespace} does not exist; ${nextStep("housekeeper", "install")} creates it`;
    if (state === "complete" && items.length === 0) return { ...where, state: "unavailable", cause };
  }
  return { ...where, state: "failed" };
}

/** The namespaces of the workloads that have `min` or `max`: only there does an autoscaler matter. */
function clampedNamespaces(features: readonly Feature[], objects: ReadonlyMap<string, KubeObject>): string[] {
  const clamped = features
    .flatMap(({ templates }) => templates)
    .filter(({ replicas }) => replicas?.min !== undefined || replicas?.max !== undefined);
  const occupied = new Set([...objects.values()].map(({ metadata }) => metadata.namespace));
  return [...new Set(clamped.flatMap(({ manifest }) => manifest.metadata.namespace ?? []))].filter((name) =>
    occupied.has(name),
  );
}

async function observeAutoscalers(
  reader: Reader,
  features: readonly Feature[],
  objects: ReadonlyMap<string, KubeObject>,
): Promise<Map<string, string>> {
  const autoscalers = new Map<string, string>();
  const observe = async (namespace: string): Promise<void> => {
    const listing = await reader.list({ type: AUTOSCALERS, namespace }, (object) => ({
      name: object.metadata.name,
      target: asObject(getIn(object, ["spec", "scaleTargetRef"])),
    }));
    for (const [key, { kind, metadata }] of objects) {
      if (metadata.namespace !== namespace) continue;
      const found = listing.items.find(({ target }) => target.kind === kind && target.name === metadata.name);
      if (found) autoscalers.set(key, `the HorizontalPodAutoscaler ${found.name} scales it`);
      else if (listing.state === "failed")
        autoscalers.set(key, `an autoscaler cannot be ruled out: ${listing.message}`);
    }
  };
  await Promise.all(clampedNamespaces(features, objects).map(observe));
  return autoscalers;
}
