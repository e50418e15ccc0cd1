import { createHash } from "node:crypto";
import { join } from "node:path";
import { cached } from "./cache.js";
import { findProgram, runStep } from "./programs.js";
import { describeError } from "./fallbacks.js";

const INSTALLERS = ["micromamba", "mamba", "conda"];

/**
 * Installs packages from conda-forge into the cache, once for each list of packages.
 *
 * @param {string} name
 * @param {string[]} packages such as `nodejs=24`
 * @returns {Promise<string>} the environment's `bin` directory
 */
export async function condaEnvironment(name, packages) {
  const contents = createHash("sha256").update(packages.join(" ")).digest("hex").slice(0, 8);
  const attempt = (/** @type {string} */ installer) =>
    cached(`${name}-${process.platform}-${process.arch}-${contents}`, (prefix) => create(installer, prefix, packages));

  const failures = [];
  for (const installer of INSTALLERS) {
    try {
      return join(await attempt(installer), "bin");
    } catch (error) {
      failures.push(describeError(error));
    }
  }
  throw new Error(`could not install ${packages.join(", ")} (${failures.join("; ")})`);
}

/**
 * @param {string} installer
 * @param {string} prefix
 * @param {string[]} packages
 */
async function create(installer, prefix, packages) {
  const program = findProgram(installer);
  if (!program) throw new Error(`${installer} is not on PATH`);
  console.error(`Installing ${packages.join(", ")} from conda-forge with ${installer}`);
  const onlyCondaForge = ["--override-channels", "--channel", "conda-forge"];
  await runStep(program, ["create", "--yes", "--prefix", prefix, ...onlyCondaForge, ...packages]);
}
