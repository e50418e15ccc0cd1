// Runs before every test file, so that no test, and no process it starts, can find a developer's cluster or account.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { cacheDirectory } from "../../dev/toolchain/cache.js";

const DEVELOPERS_OWN = /^(AWS_.*|KUBERNETES_.*|KUBERC|XDG_.*_HOME|(HTTPS?|ALL|NO)_PROXY|NODE_USE_ENV_PROXY)$/i;

const toolCache = cacheDirectory();
const home = mkdtempSync(join(tmpdir(), "housekeeper-home-"));
afterAll(() => rmSync(home, { recursive: true, force: true }));

function emptyFile(name: string) {
  writeFileSync(join(home, name), "");
  return join(home, name);
}

for (const name of Object.keys(process.env)) if (DEVELOPERS_OWN.test(name)) delete process.env[name];

Object.assign(process.env, {
  HOUSEKEEPER_CACHE: toolCache,
  HOME: home,
  KUBECONFIG: emptyFile("kubeconfig"),
  AWS_CONFIG_FILE: emptyFile("aws-config"),
  AWS_SHARED_CREDENTIALS_FILE: emptyFile("aws-credentials"),
  AWS_ACCESS_KEY_ID: "testing",
  AWS_SECRET_ACCESS_KEY: "testing",
  AWS_REGION: "us-east-1",
  AWS_EC2_METADATA_DISABLED: "true",
  // The API server then spends less of the two cores on collecting garbage.
  GOGC: "400",
});
