// Random features, definitions and live objects, and the plan for them, with no server involved.
import * as fc from "fast-check";
import { keyOf, refKey } from "../../../shared/kubernetes/objects/object.ts";
import { SETTINGS } from "./scenes.ts";
import { afterStoring, recordMap, stores, NOW, snapshotOf } from "../../support/snapshots.ts";
import { configMap, definition, definitionMap, featureOf, MINUTE, UNREADABLE } from "../../../dev/harness/builders.ts";
import { decide } from "../../../shared/engine/plan/decide.ts";
import { isObject } from "../../../shared/util/json.ts";

const NAMES = ["a", "b", "c", "d"];
const NAMESPACE = "apps";

const name = fc.constantFrom(...NAMES);
const mostly = (usual, ...others) =>
  fc.oneof({ arbitrary: fc.constant(usual), weight: 4 }, { arbitrary: fc.constantFrom(...others), weight: 1 });

const randomFeature = (own, index) =>
  fc.record({
    name: fc.constant(own),
    state: mostly("valid", "deleted", "deleted", "invalid"),
    mode: mostly("Auto", "Enabled", "Disabled", "Disabled"),
    suspend: mostly(false, false, true),
    dependsOn: fc.subarray(NAMES.slice(index + 1), { maxLength: Math.min(1, NAMES.length - index - 1) }),
  });

const randomObject = name.chain((feature) =>
  fc.record({
    kind: mostly("ConfigMap", "Service", "PersistentVolumeClaim"),
    labelled: fc.constant(feature),
    declaredBy: mostly([feature], [], [], ["a"], ["d"], ["b", "c"]),
    live: mostly("ours", "absent", "foreign", "copied"),
    keep: mostly(undefined, "true", "false"),
    markedMinutesAgo: mostly(60, undefined, 1),
  }),
);

export const randomCluster = fc.record({
  features: fc.tuple(...NAMES.map(randomFeature)),
  objects: fc
    .array(randomObject, { minLength: 2, maxLength: 8 })
    .map((objects) => objects.map((object, index) => ({ ...object, name: `object-${index}` }))),
  definitions: fc.array(fc.record({ asks: fc.subarray(NAMES, { maxLength: 1 }), readable: mostly(true, false) }), {
    maxLength: 3,
  }),
  maxRemovals: mostly(20, 0, 1),
  cleanup: mostly(undefined, {}, { skipGracePeriod: true }),
});

const manifestOf = ({ kind, name: own }) => ({ apiVersion: "v1", kind, metadata: { name: own, namespace: NAMESPACE } });

function liveObject(object) {
  const manifest = manifestOf(object);
  const owned = keyOf(object.live === "copied" ? manifestOf({ ...object, name: "original" }) : manifest);
  const marks = object.live !== "foreign" && {
    labels: { "housekeeper.dev/feature": object.labelled, ...(object.keep && { "housekeeper.dev/keep": object.keep }) },
    annotations: { "housekeeper.dev/owned": owned },
  };
  return { ...manifest, metadata: { ...manifest.metadata, uid: object.name, ...marks } };
}

/** Everything that a cluster so described would hold. */
export function objectsOf({ features, objects, definitions, maxRemovals }) {
  const places = ["configmaps ConfigMap", "services Service", "persistentvolumeclaims PersistentVolumeClaim"]
    .map((words) => words.split(" "))
    .map(([plural, kind]) => ({ apiVersion: "v1", kind, plural, namespace: NAMESPACE, features: NAMES }));
  const marks = objects
    .filter(({ markedMinutesAgo }) => markedMinutesAgo)
    .map((object) => {
      const since = new Date(NOW - object.markedMinutesAgo * MINUTE).toISOString();
      return [keyOf(manifestOf(object)), { uid: object.name, instance: object.labelled, since }];
    });
  return [
    configMap(SETTINGS.metadata.namespace, SETTINGS.metadata.name, { "settings.yaml": `maxRemovals: ${maxRemovals}` }),
    recordMap({ record: { version: 1, places, marks: Object.fromEntries(marks) } }),
    ...features
      .filter(({ state }) => state !== "deleted")
      .map(({ name: own, state, ...spec }) => {
        const resources = objects.filter(({ declaredBy }) => declaredBy.includes(own)).map(manifestOf);
        return featureOf(own, resources, state === "invalid" ? { ...spec, misspelt: true } : spec);
      }),
    ...definitions.map(({ asks, readable }, index) => {
      const text = definition(Object.fromEntries(asks.map((asked) => [`x-${asked}`, true])));
      return definitionMap("teams", `definition-${index}`, readable ? text : UNREADABLE);
    }),
    ...objects.filter(({ live }) => live !== "absent").map(liveObject),
  ];
}

export async function planFor(objects, options) {
  return decide(await snapshotOf(objects), options);
}

export const isPlannedWrite = ({ change }) => change.outcome === "planned";

/** The objects after one round. As in a pass, deletes wait for a round with nothing else to write. */
export function carriedOut(objects, decision) {
  const { steps } = decision;
  const byKey = new Map(afterStoring(objects, decision).map((object) => [keyOf(object), object]));
  const planned = steps.filter(isPlannedWrite);
  const mayDelete = !stores(decision) && !planned.some(({ manifest }) => manifest);
  for (const { change, manifest, live } of planned) {
    if (change.action === "delete" && mayDelete) byKey.delete(refKey(change.object));
    if (!manifest) continue;
    const managedFields = [{ manager: "housekeeper", operation: "Apply", fieldsV1: fieldsOf(manifest) }];
    const labels = { ...live?.metadata.labels, ...manifest.metadata.labels };
    const metadata = { ...manifest.metadata, labels, uid: manifest.metadata.name, managedFields };
    byKey.set(keyOf(manifest), { ...manifest, metadata });
  }
  return [...byKey.values()];
}

function fieldsOf(value) {
  return Object.fromEntries(
    Object.entries(isObject(value) ? value : {}).map(([key, child]) => [`f:${key}`, fieldsOf(child)]),
  );
}
