import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { cp, mkdtemp, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { StackOptions, FleetOptions } from "../../../infra/stack/options.ts";
import { PACKAGE_ROOT } from "../../../infra/build/package-root.js";
import { InputError } from "../../../shared/util/errors.ts";

const SERVICE_FILES = ["serverless.yml", "dist/stack.cjs", "dist/functions"];

export const OUTPUT_FOLDER = ".serverless";

export interface ServerlessRun {
  /** `package` leaves its result in the working directory's `OUTPUT_FOLDER`. */
  command: "package" | "deploy" | "remove";
  options: StackOptions | FleetOptions;
  region?: string;
  /** By default ours. */
  env?: NodeJS.ProcessEnv;
}

/**
 * Runs Serverless on a copy of the prebuilt service. It writes beside serverless.yml, and an installed
 * package may be read-only or in use for another cluster. All that it prints goes to stderr.
 */
export async function runServerless(run: ServerlessRun, signal: AbortSignal): Promise<void> {
  const { command, options, region, env } = run;
  const missing = SERVICE_FILES.find((file) => !existsSync(join(PACKAGE_ROOT, file)));
  if (missing) throw new InputError(`${join(PACKAGE_ROOT, missing)} is missing: run \`npm run build\``);

  const osls = createRequire(join(PACKAGE_ROOT, "package.json")).resolve("osls/bin/serverless.js");
  const flags = ["--param", `options=${JSON.stringify(options)}`, ...(region ? ["--region", region] : [])];
  const copy = await mkdtemp(join(tmpdir(), "housekeeper-stack-"));
  try {
    await Promise.all(SERVICE_FILES.map((file) => cp(join(PACKAGE_ROOT, file), join(copy, file), { recursive: true })));
    const child = spawn(process.execPath, [osls, command, ...flags], {
      cwd: copy,
      env,
      stdio: ["inherit", 2, 2],
      signal,
    });
    const [status]: unknown[] = await once(child, "exit");
    if (status !== 0) throw new InputError(`\`osls ${command}\` failed; its own message is above`);
    if (command === "package") {
      await rm(OUTPUT_FOLDER, { recursive: true, force: true });
      await cp(join(copy, OUTPUT_FOLDER), OUTPUT_FOLDER, { recursive: true });
    }
  } finally {
    await rm(copy, { recursive: true, force: true });
  }
}
