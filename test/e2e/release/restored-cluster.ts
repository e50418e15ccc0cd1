// A cluster as a release left it, put back into etcd.
import { afterAll, beforeAll } from "vitest";
import { TestCluster } from "../../../dev/harness/test-cluster.ts";
import { until } from "../../../dev/harness/until.ts";
import { restore } from "./etcd.ts";
import { readFixture } from "./released-build.ts";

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
