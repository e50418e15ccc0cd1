// The files of docs/examples/gitops in a Git repository, synced by the real Argo CD with self-healing on.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { dump, load } from "js-yaml";
import { afterAll, beforeAll, beforeEach, expect, it } from "vitest";
import { asJob, calling, resource } from "../../../dev/harness/add-ons.ts";
import {
  configMap,
  demandFor,
  deployment,
  feature,
  featureOf,
  MINUTE,
  statefulSet,
} from "../../../dev/harness/builders.ts";
import { folderWith } from "../../../dev/harness/cli.ts";
import { keepWorkloadsReady } from "../../../dev/control-plane/stand-in-nodes.ts";
import { finishJob } from "../../../dev/harness/jobs.ts";
import { TestCluster } from "../../../dev/harness/test-cluster.ts";
import { PACKAGE_ROOT } from "../../../infra/build/package-root.js";
import { countOf } from "../../../shared/api/sleep.ts";
import { withMetadata } from "../../../shared/kubernetes/objects/object.ts";
import { eventually } from "../../support/cluster.ts";
import { aliasOf } from "../../support/teams.ts";
import { CHART, POD, runGiveBack, startPod } from "../helm/pod.ts";
import { ARGO, startArgoCd } from "./programs.ts";

const GUIDE = join(PACKAGE_ROOT, "docs/examples/gitops");
const REFRESH = "argocd.argoproj.io/refresh";
const PREVIEW = [
  statefulSet("pr-42", "db"),
  deployment("pr-42", "web"),
  resource("batch/v1", "CronJob", "pr-42", "report"),
];
const [AWAKE, ASLEEP] = [
  [1, 2, 1],
  [0, 0, 0],
];

const cluster = new TestCluster();
const repository = folderWith({});
const git = (...args) =>
  execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.test", ...args], {
    cwd: repository,
    encoding: "utf8",
  }).trim();
const platform = load(
  readFileSync(join(GUIDE, "application.yaml"), "utf8")
    .replace("https://git.example.com/platform.git", `file://${repository}`)
    .replace("2h", "0s")
    .replace("3d", "8s"),
);
let [programs, stopNodes, printedSetting] = [[], undefined, undefined];

const counts = () => Promise.all(PREVIEW.map(async (one) => countOf(await cluster.get(one))));
const statusOf = async (application = platform) => (await cluster.get(application)).status ?? {};
const stateOf = async (application?) => {
  const { sync, health, operationState, resources = [] } = await statusOf(application);
  const unsynced = resources.filter(({ status }) => status === "OutOfSync").map(({ kind, name }) => `${kind}/${name}`);
  return [sync?.status, health?.status, operationState?.phase, ...unsynced].join(" ");
};

/** As a webhook would. Argo CD takes the annotation off when it is done. */
async function refresh() {
  await cluster.patch(platform, { metadata: { annotations: { [REFRESH]: "hard" } } });
  await eventually(async () => (await cluster.get(platform)).metadata.annotations?.[REFRESH]).toBeUndefined();
}

const synced = () => eventually(stateOf).toMatch(/^Synced \w+ Succeeded$/);

async function commit(path, change) {
  mkdirSync(join(repository, path, ".."), { recursive: true });
  writeFileSync(
    join(repository, path),
    typeof change === "string" ? change : change(readFileSync(join(repository, path), "utf8")),
  );
  git("add", "--all");
  git("commit", "--message", `Change ${path}`);
  await refresh();
}

beforeAll(async () => {
  await cluster.start({ kusk: false, audit: false });
  cpSync(GUIDE, repository, { recursive: true });
  cpSync(CHART, join(repository, "chart"), { recursive: true });
  git("init", "--quiet");
  git("add", "--all");
  git("commit", "--message", "Start");
  programs = await startArgoCd(cluster);
  stopNodes = keepWorkloadsReady(cluster.admin);
});
beforeEach(({ onTestFailed }) =>
  onTestFailed(async () => {
    const { conditions, operationState } = await statusOf().catch(() => ({}));
    console.log(
      conditions,
      operationState?.message,
      ...programs.map((one) => one.logTail().match(/.*"level":"(error|fatal)".*/g)),
    );
  }),
);
afterAll(async () => {
  await stopNodes?.();
  await Promise.all(programs.map((one) => one.stop()));
  await cluster.stop();
});

it("one Application gives a team its mock and puts a preview to sleep, and stays Synced", async () => {
  await cluster.apply(platform);
  // Argo CD waits for the status that the disruption controller would write.
  const budget = { ...POD, apiVersion: "policy/v1", kind: "PodDisruptionBudget" };
  const allowed = {
    type: "DisruptionAllowed",
    status: "True",
    reason: "SufficientPods",
    message: "",
    lastTransitionTime: "2026-01-01T00:00:00Z",
  };
  await eventually(() => cluster.exists(budget)).toBe(true);
  await cluster.patch(budget, { status: { conditions: [allowed] } }, "/status");
  await eventually(stateOf).toBe("Synced Healthy Succeeded");
  // The chart grants the API groups that Argo CD tells it of, which now include its own.
  await refresh();
  await synced();
  const pod = await startPod(cluster);
  await eventually(async () => (await cluster.report("shop"))?.status?.conditions?.[0].status).toBe("True");
  expect((await cluster.get(aliasOf("shop", "stock"))).spec.type).toBe("ExternalName");
  await eventually(counts).toEqual(ASLEEP);

  const { operationState } = await statusOf();
  await refresh();
  expect(await stateOf()).toMatch(/^Synced (Healthy|Suspended) Succeeded$/);
  expect([(await statusOf()).operationState.startedAt, await counts()]).toEqual([operationState.startedAt, ASLEEP]);
  expect(pod.log).not.toMatch(/warning|Problems/i);
});

it("a commit that changes a pod template wakes it, while its sync is still under way", async () => {
  const pod = await startPod(cluster);
  await eventually(() => pod.statusOf("/readyz")).toBe(200);
  await commit("apps/preview.yaml", (text) => text.replace("web:1", "web:2"));
  await synced();
  await eventually(counts).toEqual(AWAKE);
  await eventually(counts).toEqual(ASLEEP);
  expect(pod.log).not.toMatch(/warning|Problems/i);
});

it("a PreSync hook wakes the database that it migrates", async () => {
  const annotations = { "argocd.argoproj.io/hook": "PreSync", "argocd.argoproj.io/hook-delete-policy": "HookFailed" };
  const hook = withMetadata(asJob(calling("pr-42", "migrate", "db")), { annotations });
  const pod = await startPod(cluster);
  await commit("apps/migrate.yaml", `${dump(hook)}---\n${dump(configMap("pr-42", "schema"))}`);
  await eventually(counts).toEqual(AWAKE);
  expect(await cluster.exists(configMap("pr-42", "schema"))).toBe(false);
  // With these short times, the next sleep could fall into the sync.
  await pod.stop();
  await finishJob(cluster, hook);
  await eventually(() => cluster.exists(configMap("pr-42", "schema"))).toBe(true);
  await commit("apps/migrate.yaml", dump(configMap("pr-42", "schema")));
  await synced();
  await startPod(cluster);
  await eventually(counts).toEqual(ASLEEP);
});

it("an Application in a feature is ready once Synced and Healthy, and takes its objects when it goes", async () => {
  const owned = configMap("shop", "of-the-portal");
  const spec = {
    ...platform.spec,
    sources: undefined,
    source: { repoURL: `file://${repository}`, path: "portal" },
    syncPolicy: {},
  };
  const bare = JSON.parse(JSON.stringify(resource(ARGO, "Application", "argocd", "portal", { spec })));
  const portal = {
    ...bare,
    metadata: { ...bare.metadata, finalizers: ["resources-finalizer.argocd.argoproj.io/background"] },
  };
  const print = (application) =>
    cluster.cli("install --print --for-chart -f -", {
      input: dump(featureOf("portal", [application], { gracePeriod: "0s" })),
    });
  expect(await print(bare)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("would leave its objects behind"),
  });

  await commit("portal/owned.yaml", dump(owned));
  await commit("apps/portal.yaml", (await print(portal)).stdout);
  await eventually(() => cluster.exists(feature("portal"))).toBe(true);
  await startPod(cluster);
  const asker = demandFor("shop", "portal");
  await cluster.apply(asker);
  const ready = async () =>
    (await cluster.get(feature("portal"))).status?.conditions?.find(({ type }) => type === "Ready");
  await eventually(ready).toMatchObject({ status: "False", message: expect.stringContaining("not Synced") });
  await cluster.patch(portal, { operation: { sync: {} } });
  await eventually(ready).toMatchObject({ status: "True" });
  expect([await stateOf(portal), await cluster.exists(owned)]).toEqual(["Synced Healthy Succeeded", true]);

  await cluster.remove(asker);
  await eventually(() => Promise.all([portal, owned].map((one) => cluster.exists(one)))).toEqual([false, false]);
});

it("without the setting the preview is put back, and the policy prints that setting once", async () => {
  await startPod(cluster);
  await cluster.patch(platform, { spec: { ignoreDifferences: null } });
  const advice = async () =>
    JSON.stringify((await cluster.json("status")).warnings).match(/ignoreDifferences: \[.*?\]}\]/g);
  await eventually(advice).toHaveLength(1);
  printedSetting = load((await advice())[0]);
  await eventually(counts).toEqual(AWAKE);
});

it("with that setting, the cleanup that it printed lets the preview sleep again", async () => {
  await cluster.patch(platform, { spec: printedSetting });
  await refresh();
  // A cleanup does not retry within a minute of the last sleep.
  cluster.advance(2 * MINUTE);
  await cluster.pass({ cleanup: { features: ["SleepPolicy/previews"] }, whenBusy: "wait" }, cluster.admin);
  await eventually(() => cluster.pass({}, cluster.admin).then(counts)).toEqual(ASLEEP);
  await refresh();
  expect(await counts()).toEqual(ASLEEP);
});

it("deleting the Application wakes what sleeps first, and applying it again starts the pods", async () => {
  await cluster.remove(platform);
  await runGiveBack(cluster);
  expect([await counts(), countOf(await cluster.get(POD))]).toEqual([AWAKE, 0]);
  await eventually(() => cluster.exists(platform)).toBe(false);
  await cluster.apply(platform);
  await eventually(() => cluster.get(POD).then(countOf)).toBe(2);
});
