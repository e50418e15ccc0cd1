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
 * Runs a set-up step. What it prints is shown only if it fails, and on stderr, since stdout is the command's being set up.
 *
 * @param {string} program
 * @param {string[]} args
 * @param {import("node:child_process").SpawnOptions} [options]
 */
export async function runStep(program, args, options) {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"], ...options });
  /** @type {Buffer[]} */
  const output = [];
  for (const stream of [child.stdout, child.stderr]) stream?.on("data", (chunk) => output.push(chunk));
  const [code, signal] = await once(child, "close");
  if (code === 0) return;
  process.stderr.write(Buffer.concat(output));
  throw new Error(`${basename(program)} ended with ${signal ?? `status ${code}`}`);
}
