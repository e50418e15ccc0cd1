// The chart's pod as a local process.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { onTestFinished } from "vitest";
import { freePort } from "../../../dev/control-plane/ports.ts";
import { deployment } from "../../../dev/harness/builders.ts";
import { folderWith } from "../../../dev/harness/cli.ts";
import { finishJob } from "../../../dev/harness/jobs.ts";
import { until } from "../../../dev/harness/until.ts";
import { PACKAGE_ROOT } from "../../../infra/build/package-root.js";

export const CHART = join(PACKAGE_ROOT, "infra/chart");
export const POD = deployment("housekeeper-system", "housekeeper");
const GIVE_BACK = { apiVersion: "batch/v1", kind: "Job", metadata: { ...POD.metadata, name: "housekeeper-give-back" } };
const ACCOUNT = "var/run/secrets/kubernetes.io/serviceaccount";

/** A folder with only the files that the image would hold and the pod would mount, and the image's entry point in it. */
async function podRoot(cluster, { serviceAccountName, volumes = [], containers: [{ volumeMounts = [] }] }) {
  const { clusters } = load(readFileSync(cluster.plane.admin.kubeconfig, "utf8"));
  const { server, "certificate-authority": caFile, "certificate-authority-data": ca } = clusters[0].cluster;
  const files = {
    [`${ACCOUNT}/token`]: await cluster.kubectl(`create token ${serviceAccountName} --namespace housekeeper-system`),
    [`${ACCOUNT}/ca.crt`]: ca ? Buffer.from(ca, "base64") : readFileSync(caFile),
    "mounts.cjs": readFileSync(join(import.meta.dirname, "mounts.cjs")),
  };
  for (const { name, mountPath } of volumeMounts) {
    const { secretName, items } = volumes.find((volume) => volume.name === name).secret;
    const { data } = await cluster.get({
      apiVersion: "v1",
      kind: "Secret",
      metadata: { ...POD.metadata, name: secretName },
    });
    for (const { key, path } of items) files[`${mountPath}/${path}`] = Buffer.from(data[key], "base64");
  }
  const root = folderWith(files);
  const dockerfile = readFileSync(join(PACKAGE_ROOT, "infra/image/Dockerfile"), "utf8");
  for (const [, from, to] of dockerfile.matchAll(/^COPY --from=build \/source\/(\S+) (\S+)$/gm))
    cpSync(join(PACKAGE_ROOT, from), join(root, to), { recursive: true });
  return { root, server: new URL(server), script: join(root, JSON.parse(/^ENTRYPOINT (.*)$/m.exec(dockerfile)[1])[1]) };
}

/** Runs the installed workload's command and environment. Node's permissions let it write no file, and read no other. */
export async function startPod(cluster, workload = POD) {
  const { spec } = (await cluster.get(workload)).spec.template;
  const [{ args, env = [] }] = spec.containers;
  const { root, server, script } = await podRoot(cluster, spec);
  const address = `127.0.0.1:${await freePort()}`;
  const node = ["--permission", `--allow-fs-read=${root}`, "--require", join(root, "mounts.cjs")];
  const child = spawn(process.execPath, [...node, script, ...args.map((arg) => arg.replace(":8080", address))], {
    cwd: root,
    env: {
      ...Object.fromEntries(env.map(({ name, value }) => [name, value])),
      KUBERNETES_SERVICE_HOST: server.hostname,
      KUBERNETES_SERVICE_PORT: server.port,
      POD_ROOT: root,
      HOME: root,
    },
  });
  const pod = { child, address, log: "", ended: once(child, "close") };
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (pod.log += text));
  const stop = () => (child.kill(), pod.ended);
  onTestFinished(async ({ task }) => {
    // It gives the Lease back, so that the next test need not wait for that.
    await stop();
    if (task.result?.errors) console.log(pod.log);
  });
  const statusOf = (path) =>
    fetch(`http://${address}${path}`).then(
      ({ status }) => status,
      () => 0,
    );
  return Object.assign(pod, { statusOf, stop });
}

/** Waits for the chart's last Job, runs it, and reports its outcome as a node would. */
export async function runGiveBack(cluster) {
  await until(async () => {
    const job = await cluster.get(GIVE_BACK);
    return job && !job.status.startTime;
  });
  const pod = await startPod(cluster, GIVE_BACK);
  const [status] = await pod.ended;
  await finishJob(cluster, GIVE_BACK, status === 0);
  return pod.log;
}
