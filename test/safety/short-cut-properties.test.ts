// Each way in which a pass reads less is held to the plain way of reading everything.
import * as fc from "fast-check";
import { NOW, settingsOf } from "../support/snapshots.ts";
import { NO_RESULTS } from "../../shared/engine/execute/results.ts";
import { SourceCache } from "../../shared/reading/source-cache.ts";
import { UNREADABLE, configMap, definition, definitionMap, feature, featureOf } from "../../dev/harness/builders.ts";
import { decide } from "../../shared/engine/plan/decide.ts";
import { digest } from "../../shared/util/json.ts";
import { emptyReader, overlayReader } from "../../cli/operations/files/overlay-reader.ts";
import { expect, it } from "vitest";
import { isPlannedWrite, objectsOf, randomCluster } from "./support/random-cluster.ts";
import { keyOf } from "../../shared/kubernetes/objects/object.ts";
import { narrowedWork, withDependents } from "../../shared/engine/pass/batches.ts";
import { observe } from "../../shared/engine/observe/observe.ts";
import { sortedBy } from "../../shared/util/collections.ts";
import { workFor } from "../../shared/engine/pass/work.ts";
import { propertyRuns } from "../support/properties.ts";
import { observeAllButDormant } from "../../shared/engine/pass/dormant.ts";

/** As a server does, it gives each content a version of its own, and leaves content out of a metadata-only list. */
function serverWith(objects, queries = []) {
  const stored = sortedBy(objects, keyOf).map((object) => ({
    ...object,
    metadata: { uid: keyOf(object), generation: 1, ...object.metadata, resourceVersion: digest(object) },
  }));
  const reader = overlayReader(emptyReader(NOW), stored);
  return {
    now: reader.now,
    list(query, pick) {
      queries.push(query);
      return reader.list(query, (object) => {
        const { apiVersion, kind, metadata } = object;
        const { name, namespace, uid, resourceVersion } = metadata;
        if (query.metadataOnly === "versions")
          return pick({ apiVersion, kind, metadata: { name, namespace, uid, resourceVersion } });
        return pick(query.metadataOnly ? { apiVersion, kind, metadata } : object);
      });
    },
  };
}

const writesOf = ({ steps, record }) => ({ record, changes: steps.filter(isPlannedWrite).map(({ change }) => change) });

it.for([
  ["by name", 32],
  ["in a whole list", 0],
])("remembered results are those of reading every object again, with changes read %s", async ([, maxChanged]) => {
  const text = fc.constantFrom(
    definition(),
    definition({ "x-a": true }),
    definition({ "x-a": true, "x-b": true }),
    UNREADABLE,
  );
  const state = fc.record({
    texts: fc.array(fc.option(text, { nil: undefined }), { minLength: 4, maxLength: 4 }),
    path: fc.constantFrom("x-a", "x-a", "x-a", "x-b"),
    policy: fc.constantFrom("data.key", "data.key", "data.other"),
    perDefinition: fc.constantFrom({ maxInstances: 1 }, { maxInstances: 1 }, { maxInstances: 2 }, { mode: "Enabled" }),
    sources: fc.constantFrom([], [], [{ apiVersion: "v1", kind: "ConfigMap", path: "data.key", optional: true }]),
  });
  const objectsIn = ({ texts, path, policy, perDefinition, sources }) => [
    settingsOf({ sources }),
    configMap("teams", "policy"),
    feature("plain", {
      neededWhen: [{ operation: { path } }, { object: { apiVersion: "v1", kind: "ConfigMap", path: policy } }],
    }),
    featureOf("b", [configMap("apps", "${instance}", { text: "${definition}" })], {
      perDefinition: true,
      ...perDefinition,
    }),
    ...texts.flatMap((one, index) => (one ? definitionMap("teams", `d${index}`, one) : [])),
  ];
  const queries = [];
  await fc.assert(
    fc.asyncProperty(fc.array(state, { minLength: 2, maxLength: 5 }), async (history) => {
      const sourceCache = new SourceCache(0, maxChanged);
      for (const objects of history.map(objectsIn)) {
        const [short, plain] = [
          await observe(serverWith(objects, queries), { sourceCache }),
          await observe(serverWith(objects)),
        ];
        expect(short.features.filter(({ fault }) => fault)).toEqual([]);
        expect([short.sourceMatches, short.problems]).toEqual([plain.sourceMatches, plain.problems]);
      }
    }),
    propertyRuns(300),
  );
  expect(queries.some(({ listOnly, name }) => listOnly && name === "d0")).toBe(maxChanged > 0);
});

/** Each feature's objects stand in a namespace of their own, so that each has lists that can be skipped. */
function spreadOut(cluster) {
  const homeOf = new Map(cluster.objects.map(({ name, labelled }) => [name, `apps-${labelled}`]));
  const moved = JSON.stringify(objectsOf(cluster))
    .replace(
      /"name":"(object-\d)","namespace":"apps"/g,
      (_, name) => `"name":"${name}","namespace":"${homeOf.get(name)}"`,
    )
    .replace(/\/apps\/(object-\d)/g, (_, name) => `/${homeOf.get(name)}/${name}`);
  const objects = JSON.parse(moved);
  const record = JSON.parse(objects[1].data["record.json"]);
  record.places = record.places.flatMap((place) =>
    [
      ...new Set(
        cluster.objects
          .filter(({ kind, live }) => kind === place.kind && live === "ours")
          .map(({ labelled }) => labelled),
      ),
    ].map((name) => ({ ...place, namespace: `apps-${name}`, features: [name] })),
  );
  objects[1].data["record.json"] = JSON.stringify(record);
  return objects;
}

it("skipping dormant features changes no write, even if every status wrongly says that nothing is there", async () => {
  const conditions = [
    { type: "Needed", reason: "Unused" },
    { type: "Ready", reason: "NotInstalled" },
  ];
  let skipped = 0;
  await fc.assert(
    fc.asyncProperty(randomCluster, async (cluster) => {
      const objects = spreadOut(cluster).map((object) => ({
        ...object,
        status: { observedGeneration: 1, conditions },
      }));
      const [short, plain] = [await observeAllButDormant(serverWith(objects)), await observe(serverWith(objects))];
      skipped += plain.inventory.scopes.size - short.inventory.scopes.size;
      expect(writesOf(decide(short, cluster))).toEqual(writesOf(decide(plain, cluster)));
    }),
    propertyRuns(900),
  );
  expect(skipped).toBeGreaterThan(0);
});

it("a narrowed observation deletes only what a whole one would, whatever has changed since the last", async () => {
  let deleted = 0;
  await fc.assert(
    fc.asyncProperty(randomCluster, randomCluster, fc.constantFrom("a", "b", "c", "d"), async (given, other, next) => {
      const cluster = { ...given, maxRemovals: 20 };
      const options = { cleanup: { skipGracePeriod: true } };
      const before = spreadOut(cluster);
      const snapshot = await observe(serverWith(before));
      // Only the holder of the Lease makes objects of ours. Anyone can make others, ask for a feature or keep an object.
      const objects = cluster.objects.map((object, index) => ({
        ...object,
        keep: other.objects[index]?.keep,
        live: object.live === "absent" ? "foreign" : object.live,
      }));
      const now = serverWith(spreadOut({ ...cluster, objects, definitions: other.definitions }));
      const features = withDependents(new Set([next]), decide(snapshot, options));
      const narrowed = decide(await observe(now, { narrowTo: { features, snapshot } }), options);
      const { deletes } = narrowedWork(narrowed, { ...workFor(narrowed, NO_RESULTS), record: undefined });
      const whole = writesOf(decide(await observe(now), options)).changes;
      deleted += deletes.length;
      expect(whole).toEqual(expect.arrayContaining(deletes.map(({ change }) => change)));
    }),
    propertyRuns(900),
  );
  expect(deleted).toBeGreaterThan(0);
});
