// Snapshots and decisions made from plain objects, with no server.
import { emptyReader, overlayReader } from "../../cli/operations/files/overlay-reader.ts";
import { observe } from "../../shared/engine/observe/observe.ts";
import { bareObject, keyOf, withMetadata } from "../../shared/kubernetes/objects/object.ts";
import { configMap } from "../../dev/harness/builders.ts";
import { SERVICE_REPORTS } from "../../shared/api/names.ts";
import { packed } from "../../shared/api/record.ts";
import { jsonClone } from "../../shared/util/json.ts";

export const NOW = Date.parse("2030-01-01T00:00:00Z");

export function snapshotOf(objects, now = NOW) {
  return observe(overlayReader(emptyReader(now), objects));
}

export function settingsOf(settings = {}) {
  return configMap("housekeeper-system", "housekeeper", { "settings.yaml": JSON.stringify(settings) });
}

/** The object as it is live once a pass has made it for `owner`. */
export function ownedBy(owner, object) {
  const labelled = withMetadata(object, {
    labels: { "housekeeper.dev/feature": owner },
    annotations: { "housekeeper.dev/owned": keyOf(object) },
  });
  return { ...labelled, metadata: { ...labelled.metadata, uid: `uid-${object.metadata.name}`, resourceVersion: "7" } };
}

export const stores = ({ storage }) => storage.record !== undefined || storage.reports.size > 0;

/** The record and the reports among `objects`, once the first `limit` of a decision's writes to them are made. */
export function afterStoring(objects, { storage: { record, reports } }, limit = Infinity) {
  const byKey = new Map(objects.map((object) => [keyOf(object), object]));
  const written = [
    ...[...reports].map(([namespace, memory]) => ({
      ...bareObject(SERVICE_REPORTS, "housekeeper", namespace),
      memory,
    })),
    ...(record ? [recordMap(record)] : []),
  ];
  for (const object of written.slice(0, limit)) byKey.set(keyOf(object), jsonClone(object));
  return [...byKey.values()];
}

export function recordMap({ record, memory, spare }) {
  const data = { "record.json": JSON.stringify(record), "memory.json": JSON.stringify(memory) };
  const binaryData = spare && { "spare.json.br": packed(spare).toString("base64") };
  return { ...configMap("housekeeper-system", "housekeeper-record", data), binaryData };
}
