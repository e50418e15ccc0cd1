import { readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { condaEnvironment } from "../../../dev/toolchain/conda.js";
import { findKubernetes } from "../../../dev/toolchain/kubernetes.ts";
import { findNode } from "../../../dev/toolchain/node.js";
import { emptyCache, folder, setEnvironment } from "./support.ts";

const ENVTEST = { etcd: "", "kube-apiserver": "", kubectl: "" };
const COMPLETE = { ...ENVTEST, "kube-controller-manager": "" };
const FAILING = "#!/bin/sh\nexit 3\n";

/** Stands in for conda: `create --yes --prefix DIRECTORY ...` copies in some programs and notes how it was called. */
const installerOf = (programs) =>
  `#!/bin/sh\n/bin/mkdir "$4" && /bin/cp -R "${folder(programs)}" "$4/bin" && echo "$0 $*" > "$4/bin/call"\n`;
const callThatMade = (bin) => readFileSync(join(bin, "call"), "utf8").trim();

function machine({ path = [], assets }: { path?: string[]; assets?: string }) {
  emptyCache();
  setEnvironment({ PATH: path.join(delimiter), KUBEBUILDER_ASSETS: assets });
}

beforeEach(() => void vi.stubGlobal("fetch", () => Promise.reject(new Error("offline"))));
afterEach(() => void vi.unstubAllGlobals());

test("KUBEBUILDER_ASSETS comes before PATH, and need not have a controller manager", async () => {
  const assets = folder(ENVTEST);
  machine({ assets, path: [folder(COMPLETE)] });
  expect(await findKubernetes()).toEqual({
    etcd: join(assets, "etcd"),
    apiServer: join(assets, "kube-apiserver"),
    kubectl: join(assets, "kubectl"),
    controllerManager: undefined,
  });
});

test("PATH comes before conda, and the kubectl beside the API server before an earlier one", async () => {
  const server = folder(COMPLETE);
  machine({ path: [folder({ kubectl: "", micromamba: installerOf(COMPLETE) }), server] });
  expect(await findKubernetes()).toMatchObject({
    kubectl: join(server, "kubectl"),
    controllerManager: join(server, "kube-controller-manager"),
  });
});

test("with only a kubectl on PATH, all of it comes from conda-forge and no other channel", async () => {
  machine({ path: [folder({ kubectl: "", micromamba: installerOf(COMPLETE), conda: installerOf(COMPLETE) })] });
  expect(callThatMade(dirname((await findKubernetes()).kubectl))).toMatch(
    /\/micromamba create --yes --prefix \S+ --override-channels --channel conda-forge kubernetes-server/,
  );
});

test("an installer that fails gives way to the next", async () => {
  machine({ path: [folder({ micromamba: FAILING, conda: installerOf({}) })] });
  expect(callThatMade(await condaEnvironment("tool", ["tool"]))).toMatch(/\/conda create/);
});

test("a cached environment needs no installer, but other packages make another environment", async () => {
  machine({ path: [folder({ mamba: installerOf({}) })] });
  const bin = await condaEnvironment("tool", ["tool=1"]);
  setEnvironment({ PATH: "" });
  expect(await condaEnvironment("tool", ["tool=1"])).toBe(bin);
  await expect(condaEnvironment("tool", ["tool=2"])).rejects.toThrow("could not install tool=2");
});

test("when no way gives a control plane, the message has each cause and what to install", async () => {
  machine({ assets: folder({ "kube-apiserver": "" }), path: [folder({ mamba: FAILING })] });
  const message = await findKubernetes().catch((error) => error.message);
  expect(message.split("\n")).toEqual([
    "Could not get a Kubernetes control plane.",
    "  KUBEBUILDER_ASSETS: etcd is not there",
    "  PATH: kube-apiserver is not there",
    expect.stringMatching(/conda-forge: .*micromamba is not on PATH; mamba ended with status 3/),
    expect.stringMatching(/envtest: could not download https:.*\.tar\.gz: offline/),
    expect.stringContaining("Install micromamba, mamba or conda"),
  ]);
});

test("a Node that is new enough is used as it is, and an old one gives way to conda-forge's", async () => {
  machine({ path: [folder({ micromamba: installerOf({}) })] });
  expect(await findNode("24.0.0")).toBe(dirname(process.execPath));
  expect(callThatMade(await findNode("20.19.0"))).toMatch(/conda-forge nodejs=24$/);
});

test("when no way gives Node 24, the message says what to install", async () => {
  machine({});
  await expect(findNode("22.1.0")).rejects.toThrow(/this is 22\.1\.0.*nodejs\.org: offline\nInstall Node 24/s);
});
