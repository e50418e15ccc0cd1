// What people see of a preview that sleeps whole, and how they get it back.
import { describe, expect, it } from "vitest";
import { asJob, calling, resource } from "../../dev/harness/add-ons.ts";
import { housekeeper } from "../../dev/harness/cli.ts";
import { status } from "../../dev/harness/proxy.ts";
import { pathOf } from "../../shared/kubernetes/client/client.ts";
import { CRON_JOBS } from "../../shared/kubernetes/objects/resources.ts";
import { eventually, useCluster } from "../support/cluster.ts";
import { teamsIn } from "../support/teams.ts";
import { ASLEEP, AWAKE, DAY, wholePreviewsIn, workloadsIn } from "../support/whole-previews.ts";

const cluster = useCluster({ kusk: false, audit: false });
const { policy, counts, addPreview, sleepingPreview } = wholePreviewsIn(cluster);
const { teamWith } = teamsIn(cluster);

/** For commands, whose clock cannot be moved. */
async function sleepingNow() {
  const namespace = await addPreview();
  await cluster.install({ features: [policy({ applications: { unchangedFor: "1h" } })] });
  cluster.advance(-DAY);
  await cluster.pass();
  cluster.advance(DAY);
  expect([(await cluster.pass()).problems, await counts(namespace)]).toEqual([[], ASLEEP]);
  return namespace;
}

it("its report says when it will sleep, and an Event says how to wake it", async () => {
  const namespace = await addPreview();
  await cluster.install({ features: [policy()] });
  await cluster.pass();
  const { sleepsAt } = (await cluster.report(namespace)).status;
  expect(Math.abs(Date.parse(sleepsAt) - Date.now() - 3 * DAY)).toBeLessThan(60_000);
  expect((await cluster.cli(`why ${namespace}`)).stdout.replace(/\s+/g, " ")).toContain(`sleeps at ${sleepsAt}`);
  expect(await cluster.kubectl(`get servicereport -n ${namespace}`)).toContain(sleepsAt);

  cluster.advance(3 * DAY);
  await cluster.pass();
  const events = await cluster.list("v1", "Event", namespace);
  expect(events.find(({ involvedObject }) => involvedObject.name === "web").message).toContain(
    `housekeeper wake ${namespace}`,
  );
  cluster.proxy.requests.length = 0;
  await cluster.pass();
  expect(cluster.proxy.requests.filter(({ method }) => method !== "GET")).toEqual([]);
});

describe("it wakes", () => {
  it("with `wake NAMESPACE`, stores first", async () => {
    const namespace = await sleepingNow();
    expect((await cluster.cli(`why ${namespace}`)).stdout).toContain(`housekeeper wake ${namespace}`);
    const { stdout, status: exit } = await cluster.cli(`wake ${namespace}`);
    expect([exit, stdout, await counts(namespace)]).toEqual([
      0,
      expect.stringContaining("once their stores are ready"),
      [1, 0, 0, 0],
    ]);
    await cluster.makeReady(workloadsIn(namespace).db);
    await cluster.pass();
    expect(await counts(namespace)).toEqual(AWAKE);
    expect((await cluster.cli("wake nowhere")).stderr).toContain("there is no namespace nowhere");
  });

  it("for a team that has only `edit` there", async () => {
    const namespace = await sleepingNow();
    const team = await teamWith("edit", namespace);
    expect((await cluster.cli(`why ${namespace}`, team)).stdout).toContain("nobody has changed");
    expect((await cluster.cli(`wake ${namespace}`, team)).status).toBe(0);
    await cluster.makeReady(workloadsIn(namespace).db);
    await cluster.pass();
    expect(await counts(namespace)).toEqual(AWAKE);
  });

  it.for([
    ["Job", (hook) => asJob(hook)],
    [
      "Pod",
      ({ metadata: { namespace }, spec }) => resource("v1", "Pod", namespace, "migrate", { spec: spec.template.spec }),
    ],
  ])("under `watch`, for a hook that is a %s, and goes on as its store turns ready", async ([, hookOf], context) => {
    const namespace = await sleepingNow();
    const watch = housekeeper("watch", { env: { KUBECONFIG: cluster.proxiedKubeconfig } });
    context.onTestFinished(() => (watch.child.kill(), watch));
    await eventually(() => watch.output.stdout).not.toBe("");
    await cluster.apply(
      resource("v1", "ServiceAccount", namespace, "default", {}),
      hookOf(calling(namespace, "migrate", "db")),
    );
    await eventually(() => counts(namespace)).toEqual([1, 0, 0, 0]);
    await cluster.makeReady(workloadsIn(namespace).db);
    await eventually(() => counts(namespace)).toEqual(AWAKE);
    expect(watch.output.stderr).toBe("");
  });

  it("when Housekeeper is uninstalled", async () => {
    const namespace = await sleepingNow();
    const { changes } = await cluster.json("uninstall");
    expect(
      changes.flatMap(({ action, object }) => (action === "wake" && object.namespace === namespace ? object.kind : [])),
    ).toEqual(["StatefulSet", "Deployment", "Deployment", "CronJob"]);
  });
});

it("none of it sleeps if one workload's sleep would be refused", async () => {
  const namespace = await addPreview();
  await cluster.install({ features: [policy()] });
  await cluster.pass();
  cluster.advance(3 * DAY);
  cluster.proxy.intercept = ({ path }) => (path.endsWith("/api/scale") ? status(403, "Forbidden") : undefined);
  expect((await cluster.pass()).problems).not.toEqual([]);
  expect(await counts(namespace)).toEqual(AWAKE);
});

it("a server-side apply that sets `suspend` meets no conflict while it sleeps", async () => {
  const { nightly } = workloadsIn(await sleepingPreview());
  await expect(cluster.kubectl("apply --server-side --field-manager helm -f -", [nightly])).resolves.toContain(
    "applied",
  );
});

it("the functions can change only `suspend` of a CronJob, and not in kube-system", async () => {
  const [{ nightly }, ofTheCluster] = [workloadsIn(await addPreview()), workloadsIn("kube-system").nightly];
  await cluster.apply(ofTheCluster);
  await cluster.install({ features: [policy()] });
  const outcomeOf = (object, body) =>
    cluster.functions
      .request({
        method: "PATCH",
        path: pathOf(CRON_JOBS, object.metadata),
        body,
        contentType: "application/merge-patch+json",
        query: { dryRun: "All" },
      })
      .then(
        () => "allowed",
        ({ message }) => (message.includes("housekeeper-cronjobs") ? "denied" : message),
      );
  await eventually(() => outcomeOf(nightly, { spec: { schedule: "* * * * *" } })).toBe("denied");
  const patches = [
    { spec: { jobTemplate: { spec: { template: { spec: { serviceAccountName: "admin" } } } } } },
    { spec: { timeZone: "Etc/UTC" } },
    { metadata: { labels: { a: "b" } } },
    { metadata: { finalizers: ["example.test/stay"] } },
  ];
  for (const patch of patches) expect(await outcomeOf(nightly, patch), JSON.stringify(patch)).toBe("denied");
  const suspend = { spec: { suspend: true } };
  expect([await outcomeOf(nightly, suspend), await outcomeOf(ofTheCluster, suspend)]).toEqual(["allowed", "denied"]);
  await cluster.remove(ofTheCluster);
});

it("the server refuses a selector that only excludes, and a counter with no alive", async () => {
  await cluster.install();
  const excluding = { matchExpressions: [{ key: "env", operator: "NotIn", values: ["prod"] }] };
  await expect(cluster.apply(policy({ namespaceSelector: excluding }))).rejects.toThrow("spec.namespaceSelector");
  const applications = { unchangedFor: "3d", traffic: { counter: "requests" } };
  await expect(cluster.apply(policy({ applications }))).rejects.toThrow("spec.applications.traffic.alive");
});

it("doctor warns when callers are followed with no watcher", async () => {
  await cluster.install({ features: [policy()] });
  const { findings } = await cluster.json("doctor");
  expect(findings.filter((one) => one.status !== "ok")).toMatchObject([{ check: "Watcher", status: "warning" }]);
});
