// The chart of release 0.3.0 stored its policies as hooks, which Helm does not upgrade.
import { describe, expect, it } from "vitest";
import { helm, HELMS } from "../helm/helm.ts";
import { CHART } from "../helm/pod.ts";
import { readFixture } from "./released-build.ts";
import { useRestoredCluster } from "./restored-cluster.ts";

const VALUES = JSON.parse(readFixture("0.3.0", "chart-values.json"));
const selecting = (labels) => ({ namespaceSelector: { matchLabels: labels } });

describe.for([
  ...HELMS.map((one) => ({ ...one, change: "changes", first: { previews: selecting({ tier: "test" }) } })),
  { ...HELMS[0], change: "is taken out", first: {} },
])("a policy that $change in the upgrade from 0.3.0, under $name,", ({ version, flags, first }) => {
  const { cluster } = useRestoredCluster("0.3.0", "chart-cluster.jsonl");

  it("is as the values say, then and after each later upgrade", async () => {
    for (const policies of [first, { previews: selecting({ env: "other" }) }, {}]) {
      await helm(cluster, `upgrade housekeeper ${CHART} --namespace default${flags}`, { ...VALUES, policies }, version);
      const live = await cluster.list("housekeeper.dev/v1alpha1", "SleepPolicy");
      expect(Object.fromEntries(live.map(({ metadata, spec }) => [metadata.name, spec]))).toEqual(policies);
    }
  });
});
