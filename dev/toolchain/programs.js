import { spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, constants, statSync } from "node:fs";
import { basename, delimiter, resolve } from "node:path";

export function pathDirectories() {
  return (process.env.PATH ?? "").split(delimiter).filter(Boolean);
}

/**
 * @param {string} name
 * @param {string[]} [directories] PATH, unless given
 * @returns {string | undefined}
 */
export function findProgram(name, directories = pathDirectories()) {
  return directories.map((directory) => resolve(directory, name)).find(isExecutable);
}

/** @param {string} path */
function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/**
 * Runs a set-up step. All that it prints goes to stderr, which leaves stdout to the command being set up.
 *
 * @param {string} program
 * @param {string[]} args
 * @param {import("node:child_process").SpawnOptions} [options]
 */
export async function runStep(program, args, options) {
  const [code, signal] = await once(spawn(program, args, { stdio: ["ignore", 2, 2], ...options }), "exit");
  if (code !== 0) throw new Error(`${basename(program)} ended with ${signal ?? `status ${code}`}`);
}
