// Argo CD's controller listens on every address. So its tests run in a network namespace that has only loopback.
import { join } from "node:path";
import { expect, it } from "vitest";
import { run } from "../../../dev/harness/cli.ts";
import { PACKAGE_ROOT } from "../../../infra/build/package-root.js";
import { findArgoCd } from "./programs.ts";

const isolated = (...command) =>
  run("unshare", ["--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...command]);

it("the manual's Git repository works under the real Argo CD", async (context) => {
  const probe = await isolated("true").catch((error) => ({ status: 1, stderr: error.message }));
  context.skip(probe.status !== 0, `no network namespace can be made here: ${probe.stderr}`);
  // Nothing can be fetched from inside.
  await findArgoCd();
  const vitest = join(PACKAGE_ROOT, "node_modules/vitest/vitest.mjs");
  const config = join(PACKAGE_ROOT, "vitest.isolated.config.ts");
  const { status, stdout, stderr } = await isolated(process.execPath, vitest, "run", "--config", config);
  expect(status, stdout + stderr).toBe(0);
});
