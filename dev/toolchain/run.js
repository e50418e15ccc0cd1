// Runs a script or a package's command after doing whatever set-up it needs. This file and all that it imports are
// plain JavaScript with no packages, because they run on a fresh clone under Node 20.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { delimiter, join } from "node:path";
import { isatty } from "node:tty";
import { PACKAGE_ROOT } from "../../infra/build/package-root.js";
import { findNode } from "./node.js";
import { ensurePackages } from "./packages.js";
import { findProgram, pathDirectories } from "./programs.js";
import { describeError } from "./fallbacks.js";

const PACKAGE_COMMANDS = join(PACKAGE_ROOT, "node_modules", ".bin");

/**
 * @param {string} target
 * @param {string[]} args
 * @returns {Promise<number>} the exit status
 */
async function run(target, args) {
  const nodeDirectory = await findNode();
  process.env.PATH = [nodeDirectory, PACKAGE_COMMANDS, ...pathDirectories()].join(delimiter);
  // Node comes first: npm silently leaves out optional native packages that want a newer one.
  await ensurePackages();

  if (/\.[jt]s$/.test(target)) return supervise(join(nodeDirectory, "node"), [target, ...args]);
  const command = findProgram(target, [PACKAGE_COMMANDS]);
  if (!command) throw new Error(`${target} is neither a script nor the command of an installed package`);
  return supervise(command, args);
}

/**
 * @param {string} program
 * @param {string[]} args
 * @returns {Promise<number>} the exit status, as a shell would give it
 */
async function supervise(program, args) {
  const child = spawn(program, args, { stdio: "inherit" });
  process.on("SIGTERM", () => child.kill("SIGTERM"));
  process.on("SIGHUP", () => child.kill("SIGHUP"));
  // A terminal sends Ctrl-C to the child as well, and a second one would cut its clean-up short.
  process.on("SIGINT", () => isatty(0) || child.kill("SIGINT"));
  const [code, signal] = await once(child, "exit");
  return code ?? 128 + constants.signals[/** @type {NodeJS.Signals} */ (signal)];
}

const [requested, ...itsArguments] = process.argv.slice(2);
if (requested) {
  process.exitCode = await run(requested, itsArguments).catch((error) => {
    console.error(describeError(error));
    return 1;
  });
} else {
  console.error("Usage: node dev/toolchain/run.js <script.ts | package command> [argument]...");
  process.exitCode = 2;
}
