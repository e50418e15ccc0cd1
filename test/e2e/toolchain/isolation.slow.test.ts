import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PACKAGE_ROOT } from "../../../infra/build/package-root.js";
import { folder } from "./support.ts";

test("a test sees nothing of a developer's cluster, account or proxy, but finds the tool cache", () => {
  const home = folder({ ".kube/config": "their cluster" });
  const theirs = {
    HOME: home,
    KUBECONFIG: join(home, ".kube/config"),
    KUBERNETES_SERVICE_HOST: "theirs",
    AWS_PROFILE: "theirs",
    AWS_ACCESS_KEY_ID: "theirs",
    AWS_SESSION_TOKEN: "theirs",
    HTTPS_PROXY: "theirs",
    http_proxy: "theirs",
  };
  const project = folder({
    "vitest.config.mjs": `export default { test: { globals: true, setupFiles: ["${PACKAGE_ROOT}/test/support/isolate.ts"] } };`,
    "look.test.mjs": `
      import { readFileSync } from "node:fs";
      test("looks", () => {
        const kubeconfig = readFileSync(process.env.KUBECONFIG, "utf8");
        console.log("SEEN", JSON.stringify({ ...process.env, kubeconfig }));
      });`,
  });
  const { stdout } = spawnSync(join(PACKAGE_ROOT, "node_modules/.bin/vitest"), ["run", "--reporter=default"], {
    cwd: project,
    encoding: "utf8",
    env: { PATH: process.env.PATH, ...theirs },
  });

  const seen = JSON.parse(/SEEN (.*)/.exec(stdout)![1]);
  expect(Object.keys(theirs).filter((name) => seen[name] === theirs[name])).toEqual([]);
  expect(seen).toMatchObject({
    kubeconfig: "",
    AWS_EC2_METADATA_DISABLED: "true",
    HOUSEKEEPER_CACHE: join(home, ".cache/housekeeper"),
  });
});
