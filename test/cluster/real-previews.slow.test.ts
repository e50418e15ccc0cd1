// What a policy saves on thirty previews of public applications, under the functions' own rights.
import { setTimeout as sleep } from "node:timers/promises";
import { load } from "js-yaml";
import { beforeEach, expect, it } from "vitest";
import { deployment, MINUTE } from "../../dev/harness/builders.ts";
import { needsOutsideData } from "../../dev/harness/outside-data.ts";
import { mapInParallel } from "../../shared/util/collections.ts";
import { useCluster } from "../support/cluster.ts";
import { folderWith } from "../../dev/harness/cli.ts";
import { realPreviewsIn } from "../support/real-previews.ts";

const cluster = useCluster({ kusk: false, audit: false });
const { deploy, counts, workloadsOf } = realPreviewsIn(cluster);
const HOUR = 60 * MINUTE;
/** These keep their data on no persistent volume. */
const LOSSY = /^\w+-(retail-store|robot-shop)-\d\/.*(redis|mysql|postgresql|rabbitmq|dynamodb|mongodb)$/;

beforeEach(needsOutsideData);

async function touchThoseInUse(version) {
  const namespaces = new Set(
    (await workloadsOf("used")).concat(await workloadsOf("resting")).map(({ metadata }) => metadata.namespace),
  );
  await mapInParallel(namespaces, (namespace) =>
    cluster.apply(deployment(namespace, "latest", { container: { image: `app:${version}` }, spec: { replicas: 0 } })),
  );
}

const zeroed = (before, after) =>
  Object.keys(before)
    .filter((name) => before[name] > 0 && after[name] === 0)
    .toSorted();
const planned = ({ changes }) =>
  changes.flatMap(({ action, object }) => (action === "sleep" ? `${object.namespace}/${object.name}` : [])).toSorted();

async function settle() {
  for (const wait of [25 * HOUR, 10 * MINUTE, 0]) {
    expect((await cluster.pass()).problems).toEqual([]);
    cluster.advance(wait);
  }
}

it("scan prices the waste, plan agrees with what then happens, and deleting the policy gives it all back", async () => {
  await deploy(2);
  await sleep(11_000);
  await touchThoseInUse(1);
  const before = await counts();

  const { savings, policy, candidates } = await cluster.json("scan --unchanged-for 10s");
  expect(policy.spec).toMatchObject({
    namespaceSelector: { matchLabels: { env: "preview" } },
    applications: { unchangedFor: "10s" },
  });
  const plan = await cluster.json(`plan -f ${folderWith({ "policy.yaml": JSON.stringify(policy) })}`);
  expect(planned(plan)).toHaveLength(
    savings.idle.workloads + savings.restingCallers.workloads + savings.unchangedNamespaces.workloads,
  );
  expect(candidates.find(({ service }) => service.namespace === "resting-netbox-0").cautions).toContainEqual(
    expect.stringContaining("CronJob resting-netbox-0/netbox-housekeeping"),
  );
  const { stdout } = await cluster.cli("scan --unchanged-for 10s", { env: { COLUMNS: "120" } });
  expect(stdout.split("\n").length, stdout).toBeLessThanOrEqual(30);
  expect(stdout).toMatch(/^Sleep would save about \$\d.* and 1 like it/s);
  expect(load(stdout.slice(stdout.indexOf("---\n")))).toEqual(policy);
  console.info(
    stdout,
    JSON.stringify({ savings, addOns: candidates.reduce((sum, { cost }) => sum + cost.monthly, 0) }),
  );

  // The clock is about to jump, so the previews in use are changed again after the policy has first seen them.
  const installed = { ...policy, spec: { ...policy.spec, applications: { unchangedFor: "3d" } } };
  await cluster.install({ features: [installed] });
  await cluster.pass();
  cluster.advance(47 * HOUR);
  await touchThoseInUse(2);
  await settle();
  const asleep = zeroed(before, await counts());
  expect(asleep).toEqual(planned(plan));
  expect(asleep.filter((name) => name.startsWith("used") || name.startsWith("production") || LOSSY.test(name))).toEqual(
    [],
  );

  for (const one of await workloadsOf("resting"))
    if (one.kind === "CronJob") await cluster.patch(one, { spec: { suspend: true } });
  await cluster.patch(installed, { spec: { ephemeralData: "Discard" } });
  await touchThoseInUse(3);
  await settle();
  const [all, { policies }] = [zeroed(before, await counts()), await cluster.pass()];
  const running = Object.keys(before).filter((name) => before[name] > 0 && /^(resting|abandoned)/.test(name));
  console.info(
    JSON.stringify({ asleep: asleep.length, withDiscard: all.length, of: running.length, saving: policies[0].saving }),
  );
  expect(all.filter((name) => !running.includes(name))).toEqual([]);
  expect(all.length / running.length).toBeGreaterThanOrEqual(0.9);

  await cluster.remove(installed);
  await cluster.pass();
  expect(zeroed(before, await counts())).toEqual([
    "resting-netbox-0/netbox-housekeeping",
    "resting-netbox-1/netbox-housekeeping",
  ]);
  expect(await counts("abandoned")).toEqual(
    Object.fromEntries(Object.entries(before).filter(([name]) => name.startsWith("abandoned"))),
  );
});
