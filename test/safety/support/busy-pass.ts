// A cluster in which one pass installs, updates, removes, wakes and puts to sleep, and which can be put back to before that pass.
import { expect } from "vitest";
import {
  configMap,
  definition,
  demandFor,
  deployment,
  featureOf,
  kuskApi,
  listed,
} from "../../../dev/harness/builders.ts";
import { LEASE, PAST_LEASE, RECORD, reportOf } from "./scenes.ts";
import { guessResource } from "../../../cli/operations/files/known-kinds.ts";
import { withoutServerFields } from "../../../shared/kubernetes/objects/object.ts";

const SURVIVORS = ["copied", "foreign", "kept", "steady", "unheard", "updated"];

export function nameOf({ method, path, query }) {
  const selector = query.get("labelSelector");
  return `${method} ${path}${selector ? `?${selector}` : ""}`;
}

/** Requests run side by side, so each is known by what it asks and by how often that has been asked. */
export function numbering() {
  const counts = new Map();
  return (request) => {
    const name = nameOf(request);
    counts.set(name, (counts.get(name) ?? 0) + 1);
    return { name, turn: counts.get(name), isWrite: request.method !== "GET" };
  };
}

export async function prepareBusyPass(cluster) {
  const { ns } = cluster;
  const map = (name, data?) => configMap(ns, name, data);
  const mounting = (name, mounted) =>
    deployment(ns, name, { pod: { volumes: [{ name: "files", configMap: { name: mounted } }] } });
  const [created, leaving] = [mounting("created", "mounted"), mounting("leaving", "removed")];
  const [dozing, waking] = ["dozing", "waking"].map((name) => deployment(ns, name, { spec: { replicas: 2 } }));
  const unwanted = featureOf("unwanted", [leaving, map("removed"), map("kept"), map("foreign")], {
    scaleToZero: [listed(dozing)],
  });
  const roused = featureOf("roused", undefined, { scaleToZero: [listed(waking)], dependsOn: ["growing"] });
  const misspelt = featureOf("misspelt", [map("unheard")]);
  const steady = featureOf("steady", [map("steady")]);
  const growing = featureOf("growing", [map("updated", { key: "new" }), created, map("mounted")]);
  const features = [unwanted, misspelt, steady, growing, roused];

  // With no grace period, nothing but the other rules stands between a misreading and a deletion.
  await cluster.install({ features, settings: { gracePeriod: "0s" } });
  await cluster.apply(
    dozing,
    waking,
    map("foreign"),
    demandFor(ns, "steady"),
    demandFor(ns, "unwanted"),
    demandFor(ns, "misspelt"),
  );
  await cluster.apply(kuskApi(ns, "asks", definition({ "x-growing": true })));
  await cluster.patch(growing, { spec: { resources: [map("updated")] } });
  await cluster.pass();
  await cluster.patch(map("kept"), { metadata: { labels: { "housekeeper.dev/keep": "true" } } });
  const { labels, annotations } = (await cluster.get(map("removed"))).metadata;
  await cluster.apply({ ...map("copied"), metadata: { ...map("copied").metadata, labels, annotations } });
  await cluster.remove(demandFor(ns, "unwanted"));
  await cluster.apply(demandFor(ns, "roused"));
  await cluster.patch(growing, { spec: growing.spec });
  await cluster.patch(misspelt, { spec: { neededWhen: [{ operation: { path: "x-mispelt" } }] } });

  const before = await Promise.all(
    [leaving, dozing, waking, map("removed"), map("updated"), RECORD, LEASE, reportOf(ns)].map((one) =>
      cluster.get(one),
    ),
  );
  const featuresBefore = await Promise.all(features.map((one) => cluster.get(one)));
  const survivors = async () =>
    (await cluster.list("v1", "ConfigMap", ns))
      .filter(({ metadata }) => SURVIVORS.includes(metadata.name))
      .map(({ metadata }) => `${metadata.name} ${metadata.uid}`);
  const survivorsBefore = await survivors();
  expect(survivorsBefore).toHaveLength(SURVIVORS.length);

  cluster.proxy.requests.length = 0;
  // So long a Lease is not renewed, which would add a request.
  expect((await cluster.pass({ leaseSeconds: 3600 })).problems).toEqual([]);
  const requests = cluster.proxy.requests.map(numbering());
  const undisturbed = await stateOf(cluster);

  const expectFinished = async (label) => expect(await stateOf(cluster), label).toEqual(undisturbed);

  return {
    requests,
    expectFinished,

    rewind: () =>
      Promise.all([
        cluster.remove(created, map("mounted")),
        ...before.map((object) => putBack(cluster, object)),
        ...featuresBefore.map((one) =>
          cluster.patch(one, [{ op: "add", path: "/status", value: one.status }], "/status"),
        ),
      ]),

    /** Nothing needed or foreign is gone, nothing runs without what it relies on, and one clean pass ends where the undisturbed one did. */
    async expectRecovery(label) {
      cluster.proxy.intercept = undefined;
      cluster.proxy.requests.length = 0;
      expect(await survivors(), label).toEqual(survivorsBefore);
      for (const [workload, mounted] of [
        [created, "mounted"],
        [leaving, "removed"],
      ]) {
        expect((await cluster.exists(workload)) && !(await cluster.exists(map(mounted))), label).toBe(false);
      }
      cluster.advance(PAST_LEASE);
      const clean = await cluster.pass();
      expect([clean.problems, clean.deferred], label).toEqual([[], undefined]);
      await expectFinished(label);
    },
  };
}

export async function putBack(cluster, object) {
  const { uid: _, resourceVersion: __, creationTimestamp: ___, ...metadata } = object.metadata;
  const live = await cluster.get(object);
  const resource = guessResource(object);
  if (!live) return cluster.admin.apply(resource, withoutServerFields(object));
  const { resourceVersion } = live.metadata;
  return cluster.admin.replace(resource, { ...object, metadata: { ...metadata, resourceVersion } });
}

async function stateOf(cluster) {
  const [maps, workloads, features, record, memory, report] = await Promise.all([
    cluster.list("v1", "ConfigMap", cluster.ns),
    cluster.list("apps/v1", "Deployment", cluster.ns),
    cluster.list("housekeeper.dev/v1alpha1", "FeatureService"),
    cluster.record(),
    cluster.memory(),
    cluster.report(cluster.ns),
  ]);
  const state = {
    objects: [...maps, ...workloads].map(withoutServerFields),
    record,
    memory,
    statuses: features.map(({ status }) => status),
    // Whether a service is still starting or has stopped being ready depends on what an earlier report said.
    askers: report.status.askers.map(({ name, version, services }) => [
      name,
      version,
      services.map((one) => one.state === "Ready"),
    ]),
    workloads: report.status.workloads,
  };
  return JSON.parse(
    JSON.stringify(state)
      .replaceAll(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, "a time")
      .replaceAll(/"generation":\d+/g, '"generation":0'),
  );
}
