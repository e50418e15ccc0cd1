import { LABEL } from "../../api/names.ts";
import { placeKey, type RecordedPlace } from "../../api/record.ts";
import { describeSubject } from "../../api/report.ts";
import { keyOf, kindRef, type KubeObject } from "../../kubernetes/objects/object.ts";
import { isRbac, NAMESPACES, type ObjectType, type Resource } from "../../kubernetes/objects/resources.ts";
import { sortedBy } from "../../util/json.ts";
import { mapInParallel } from "../../util/parallel.ts";
import type { Feature } from "../features/feature.ts";
import { HOLDS_INSTANCE_NAME } from "../features/instance-name.ts";
import { isOurs } from "../features/ownership.ts";
import { isPerInstance } from "../render/per-definition.ts";
import { observeAutoscalers } from "./autoscalers.ts";
import { whole, type Listing, type Reader } from "./reader.ts";
import type { Findings, Live, Place } from "./snapshot.ts";

/** A kind and namespace that a feature declares objects in, or the record names. */
interface Wanted {
  type: ObjectType | Resource;
  namespace: string;
  names: Set<string>;
  features: Set<string>;
  perDefinition: boolean;
}

/** One list a place, and a second where a declared object is not among ours: it may be someone else's. */
export async function observeLive(
  reader: Reader,
  features: readonly Feature[],
  recorded: readonly RecordedPlace[],
): Promise<Findings & { live: Live }> {
  const findings: Findings = { doubts: [], problems: [], warnings: [] };
  const places = new Map<string, Place>();
  const objects = new Map<string, KubeObject>();
  const known = new Set(features.map(({ id }) => id));

  const results = await mapInParallel(
    sortedBy(wantedPlaces(features, recorded), ([key]) => key),
    async ([key, wanted]) => {
      const listing = await listPlace(reader, wanted);
      return { key, wanted, listing, place: await placeFrom(reader, wanted, listing) };
    },
  );
  for (const { key, wanted, listing, place } of results) {
    places.set(key, place);
    if (place.state === "listed") for (const object of listing.items) objects.set(keyOf(object), object);
    if (place.state !== "failed" || listing.state !== "failed") continue;

    const subject = kindRef(wanted.type, wanted.namespace);
    const message = `it could not be listed: ${listing.message}`;
    findings.problems.push({ subject, reason: "ReadFailed", message });
    // What a lost feature left here may depend on any other.
    const affected = [...wanted.features].every((id) => known.has(id)) ? [...wanted.features] : "all";
    findings.doubts.push({ features: affected, message: `${describeSubject(subject)}: ${message}` });
  }
  const autoscalers = await observeAutoscalers(reader, features, objects);
  return { ...findings, live: { places, objects, autoscalers } };
}

function wantedPlaces(features: readonly Feature[], recorded: readonly RecordedPlace[]): Map<string, Wanted> {
  const places = new Map<string, Wanted>();
  for (const { features: owners, namespace, ...type } of recorded) {
    const resource = { ...type, namespaced: namespace !== "" };
    const wanted = { type: resource, namespace, names: new Set<string>(), features: new Set(owners) };
    places.set(placeKey(type, namespace), { ...wanted, perDefinition: false });
  }
  for (const { id, templates } of features) {
    for (const template of templates.filter(({ manifest }) => !isRbac(manifest))) {
      const { apiVersion, kind, metadata } = template.manifest;
      const { namespace = "", name } = metadata;
      const key = placeKey({ apiVersion, kind }, namespace);
      const fresh = { type: { apiVersion, kind }, namespace, perDefinition: false };
      const wanted = places.get(key) ?? { ...fresh, names: new Set(), features: new Set() };
      wanted.features.add(id);
      if (isPerInstance(template)) wanted.perDefinition = true;
      else wanted.names.add(name);
      places.set(key, { ...wanted, type: { ...wanted.type, apiVersion } });
    }
  }
  return places;
}

async function listPlace(reader: Reader, wanted: Wanted): Promise<Listing<KubeObject>> {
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

async function placeFrom(reader: Reader, { type, namespace }: Wanted, listing: Listing<unknown>): Promise<Place> {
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
