import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../../../infra/build/package-root.js";
import { run } from "../../support/cli.ts";

export const RELEASE_COMMIT = "35ec825";

const BUNDLE = `
const { bundleCli } = await import("./infra/build/cli-bundle.js");
await bundleCli("cli/main.ts", "dist/cli");`;

/** False in a shallow clone, or in a copy without its history. */
export function hasReleaseCommit() {
  return spawnSync("git", ["cat-file", "-e", RELEASE_COMMIT], { cwd: PACKAGE_ROOT }).status === 0;
}

/** Builds the command of release 0.1.0 from this repository's history. */
export function buildRelease() {
  const folder = mkdtempSync(join(tmpdir(), "housekeeper-release-"));
  const archive = execFileSync("git", ["archive", RELEASE_COMMIT], { cwd: PACKAGE_ROOT, maxBuffer: 2 ** 26 });
  execFileSync("tar", ["-x", "-C", folder], { input: archive });
  symlinkSync(join(PACKAGE_ROOT, "node_modules"), join(folder, "node_modules"));
  execFileSync(process.execPath, ["--input-type=module", "-e", BUNDLE], { cwd: folder });
  return {
    housekeeper: (args, options) => run(process.execPath, [join(folder, "dist/cli/housekeeper.js"), ...args], options),
    remove: () => rmSync(folder, { recursive: true, force: true }),
  };
}
