// A cluster as a release left it, put back into etcd.
import { afterAll, beforeAll, expect } from "vitest";
import { TestCluster } from "../../../dev/harness/test-cluster.ts";
import { until } from "../../../dev/harness/until.ts";
import { restore } from "./etcd.ts";
import { readFixture } from "./released-build.ts";
import { withCallerIds } from "../../../shared/api/memory.ts";
import { bareObject } from "../../../shared/kubernetes/objects/object.ts";
import { CRDS } from "../../../shared/kubernetes/objects/resources.ts";

const isAwaited = ({ apiVersion, metadata }) =>
  apiVersion.startsWith("housekeeper.dev/") || metadata.labels?.["housekeeper.dev/feature"];

export function useRestoredCluster(version, file) {
  const backup = readFixture(version, file)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const objects = backup.map(({ object }) => object);

  const cluster = new TestCluster();
  beforeAll(async () => {
    await cluster.start({ audit: false });
    await restore(cluster.plane, backup);
    for (const object of objects.filter(isAwaited)) await until(() => cluster.exists(object));
    await cluster.rbacInForce();
  });
  afterAll(() => cluster.stop());
  return { cluster, objects };
}

/** Under a release's own CRDs, the one problem of a pass is that `install` must be run. */
export async function expectNoOtherProblem(cluster, { problems }) {
  const crd = bareObject(CRDS, "servicereports.housekeeper.dev");
  const due = [{ reason: "NotInstalled", message: expect.stringContaining("housekeeper install") }];
  expect(problems).toMatchObject((await cluster.exists(crd)) ? [] : due);
}

/** A memory of format 1, as it reads in today's format. */
export function asReadToday({ instances, sleeping }) {
  const converted = Object.entries(instances).map(
    ([id, { features: _features, sources: _sources, told: _told, callers, ...rest }]) => [
      id,
      { ...rest, ...(callers && { callers: withCallerIds(callers) }) },
    ],
  );
  return { instances: Object.fromEntries(converted), sleeping };
}
