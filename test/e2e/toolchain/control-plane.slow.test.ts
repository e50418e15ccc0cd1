import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startControlPlane, type ControlPlane } from "../../../dev/control-plane/index.ts";
import { findKubernetes } from "../../../dev/toolchain/kubernetes.ts";
import { PACKAGE_ROOT } from "../../../infra/build/package-root.js";
import { folder, setEnvironment } from "./support.ts";

const PATIENTLY = { timeout: 60_000 };

const processesUsing = (directory) =>
  execFileSync("ps", ["-A", "-ww", "-o", "args="], { encoding: "utf8" })
    .split("\n")
    .filter((line) => line.includes(directory));

describe("a running control plane", () => {
  let plane: ControlPlane;
  beforeAll(async () => void (plane = await startControlPlane()));
  afterAll(() => plane?.stop());

  const kubectl = (identity, command) =>
    spawnSync(plane.kubectl, ["--kubeconfig", identity.kubeconfig, ...command.split(" ")], { encoding: "utf8" });
  const audited = (name) =>
    readFileSync(plane.auditLog, "utf8")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .filter((event) => event.verb === "create" && event.objectRef?.name === name);

  test("knows the functions' user and group, and gives them no rights", () => {
    const { userInfo } = JSON.parse(kubectl(plane.functions, "auth whoami -o json").stdout).status;
    expect(userInfo).toMatchObject({ username: "housekeeper", groups: expect.arrayContaining(["housekeeper"]) });
    expect(kubectl(plane.functions, "get configmaps").stderr).toContain("Forbidden");
    expect(kubectl(plane.admin, "get configmaps").status).toBe(0);
  });

  test("audits as EKS does: one event for a write, with a body for a Service and none for a ConfigMap", async () => {
    kubectl(plane.admin, "create configmap settings");
    kubectl(plane.admin, "create service clusterip web --tcp=80");
    await expect
      .poll(() => audited("settings"), PATIENTLY)
      .toMatchObject([{ level: "Metadata", stage: "ResponseComplete" }]);
    await expect
      .poll(() => audited("web").filter((event) => event.objectRef.resource === "services"), PATIENTLY)
      .toMatchObject([{ level: "RequestResponse", requestObject: { kind: "Service" } }]);
  });

  test("has controllers that make children", async ({ skip }) => {
    skip(!(await plane.startControllers()), "there is no kube-controller-manager");
    kubectl(plane.admin, "create deployment parent --image=example");
    await expect.poll(() => kubectl(plane.admin, "get pods -o name").stdout, PATIENTLY).toContain("pod/parent-");
  });

  test("leaves no process and no file when it is stopped", async () => {
    expect(processesUsing(plane.directory)).not.toEqual([]);
    await plane.stop();
    expect(processesUsing(plane.directory)).toEqual([]);
    expect(existsSync(plane.directory)).toBe(false);
  });
});

test("a control plane does not outlive a parent that is killed", async () => {
  const script = `
    import { startControlPlane } from "./dev/control-plane/index.ts";
    console.log((await startControlPlane()).directory);`;
  const parent = spawn(process.execPath, ["-e", script], { cwd: PACKAGE_ROOT, stdio: ["ignore", "pipe", "inherit"] });
  onTestFinished(() => void parent.kill());
  const directory = String(await once(parent.stdout, "data")).trim();
  expect(processesUsing(directory).join("\n")).toContain("kube-apiserver");

  parent.kill("SIGKILL");
  await expect.poll(() => processesUsing(directory), PATIENTLY).toEqual([]);
  expect(existsSync(directory)).toBe(false);
});

test("a failure to start shows the end of the log, and leaves no process", async () => {
  const temporary = folder();
  setEnvironment({ TMPDIR: temporary });
  await expect(startControlPlane({ apiServerFlags: ["--no-such-flag"] })).rejects.toThrow(
    /kube-apiserver ended during start-up.*unknown flag: --no-such-flag/s,
  );
  expect(processesUsing(temporary)).toEqual([]);
});

test("a port clash is tried again, here without controllers or an audit log", async () => {
  const { etcd, apiServer, kubectl } = await findKubernetes();
  const assets = folder({
    // The first time, it is told to listen twice on one port.
    etcd: `#!/bin/sh
      if [ "$1" != --help ] && mkdir "$0.clashed"; then exec "${etcd}" "$@" "--listen-peer-urls=\${2#*=}"; fi
      exec "${etcd}" "$@"`,
  });
  symlinkSync(apiServer, join(assets, "kube-apiserver"));
  symlinkSync(kubectl, join(assets, "kubectl"));
  setEnvironment({ KUBEBUILDER_ASSETS: assets });

  const plane = await startControlPlane({ audit: false });
  onTestFinished(plane.stop);
  expect(existsSync(join(assets, "etcd.clashed"))).toBe(true);
  expect(await plane.startControllers()).toBeUndefined();
  expect(readFileSync(plane.auditLog, "utf8")).toBe("");
});
