import { beforeEach, expect, it } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { configMap, demandFor, deployment, featureOf, listed } from "../../dev/harness/builders.ts";
import { status } from "../../dev/harness/proxy.ts";
import { DEPLOYMENTS } from "../../shared/kubernetes/objects/resources.ts";
import { RECORD, reportOf } from "./support/scenes.ts";

const cluster = useCluster({ audit: false });
let cache;

beforeEach(async () => {
  cache = deployment(cluster.ns, "cache", { spec: { replicas: 3 } });
  await cluster.apply(cache);
  await cluster.install({ features: [featureOf("sessions", undefined, { scaleToZero: [listed(cache)] })] });
});

it("a cleanup that meets a GitOps tool tries once, and prints the setting", async () => {
  let scalings = 0;
  cluster.proxy.intercept = async ({ path }, forward) => {
    if (!path.endsWith("/scale")) return undefined;
    scalings++;
    const answer = await forward();
    await cluster.admin.apply(DEPLOYMENTS, cache, { manager: "argocd-controller" });
    return answer;
  };
  expect(await cluster.cleanup({ skipGracePeriod: true })).toMatchObject({
    problems: [],
    warnings: [{ reason: "PutBack" }],
  });
  expect(scalings).toBe(1);
});

it("a feature that cannot be listed is not taken for deleted, so its workload sleeps on", async () => {
  const files = configMap(cluster.ns, "files");
  await cluster.install({ features: [featureOf("sessions", [files], { scaleToZero: [listed(cache)] })] });
  await cluster.apply(demandFor(cluster.ns, "sessions"));
  await cluster.pass();
  await cluster.patch(files, { metadata: { labels: { "housekeeper.dev/keep": "true" } } });
  await cluster.remove(demandFor(cluster.ns, "sessions"));
  await cluster.markAndSweep();
  cluster.proxy.intercept = ({ path }) => (path.endsWith("/featureservices") ? status(403, "Forbidden") : undefined);
  await cluster.pass();
  expect((await cluster.get(cache)).spec.replicas).toBe(0);
});

it("uninstall stops at counts that it cannot read, and names what it would leave at zero", async () => {
  await cluster.markAndSweep();
  await cluster.patch(RECORD, { data: { "memory.json": '{"version": 99}' }, binaryData: null });
  await cluster.patch(reportOf(cluster.ns), { memory: { version: 99 } });
  const report = await cluster.json("uninstall --yes");
  expect(report).toMatchObject({ changes: [], status: 1 });
  expect(new Set(report.problems.map(({ reason }) => reason))).toEqual(new Set(["Refused"]));
  expect(report.notes.join()).toContain("kubectl scale deployment cache");
  expect(await cluster.exists(RECORD)).toBe(true);
});
