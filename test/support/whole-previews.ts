// A preview with a store, two applications and a CronJob, under a policy with `applications`.
import { expect } from "vitest";
import { asCronJob, calling, postgres, served, sleepPolicy } from "../../dev/harness/add-ons.ts";
import { MINUTE } from "../../dev/harness/builders.ts";
import { countOf, withCount } from "../../shared/api/sleep.ts";

export const DAY = 24 * 60 * MINUTE;
export const [AWAKE, ASLEEP] = [
  [1, 2, 3, 1],
  [0, 0, 0, 0],
];

export function workloadsIn(namespace) {
  return {
    db: postgres(namespace),
    api: withCount(calling(namespace, "api", "db"), 2),
    web: withCount(calling(namespace, "web", "api"), 3),
    nightly: asCronJob(calling(namespace, "nightly", "db")),
  };
}

export function wholePreviewsIn(cluster) {
  const policy = (spec = {}) =>
    sleepPolicy("previews", cluster.ns, { gracePeriod: "0s", applications: { unchangedFor: "3d" }, ...spec });
  const counts = (namespace) =>
    Promise.all(Object.values(workloadsIn(namespace)).map(async (one) => countOf(await cluster.get(one))));

  async function addPreview() {
    const namespace = await cluster.freshNamespace({ env: cluster.ns });
    cluster.leftovers.push(namespace);
    const { nightly, ...others } = workloadsIn(namespace);
    await cluster.apply(...Object.values(others).flatMap((one) => served(one, { clusterIP: "None" })), nightly);
    return namespace;
  }

  async function sleepingPreview() {
    const namespace = await addPreview();
    await cluster.install({ features: [policy()] });
    await cluster.pass();
    cluster.advance(3 * DAY);
    expect([(await cluster.pass()).problems, await counts(namespace)]).toEqual([[], ASLEEP]);
    return namespace;
  }

  return { policy, counts, addPreview, sleepingPreview };
}
