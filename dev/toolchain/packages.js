import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../../infra/build/package-root.js";
import { exclusively } from "./lock.js";
import { runStep } from "./programs.js";

/** Installs the npm packages unless they are already those of the lock file. */
export async function ensurePackages() {
  if (packagesAreCurrent()) return;
  // Two installs at once delete each other's files.
  await exclusively(PACKAGE_ROOT, async () => {
    if (!packagesAreCurrent()) await install();
  });
}

async function install() {
  console.error("Installing the npm packages");
  // No package needs its install script, and ours would build the CLI, which may be what is calling us.
  const command = ["ci", "--ignore-scripts", "--no-audit", "--no-fund"];
  // An npm that runs us passes its own flags down, as in `npm install --global` or `npm pack --dry-run`.
  const whateverTheCallerAsked = ["--include=dev", "--global=false", "--dry-run=false", `--prefix=${PACKAGE_ROOT}`];
  await runStep("npm", [...command, ...whateverTheCallerAsked], { cwd: PACKAGE_ROOT });
}

function packagesAreCurrent() {
  const writtenLastByNpm = join(PACKAGE_ROOT, "node_modules", ".package-lock.json");
  if (!existsSync(writtenLastByNpm)) return false;
  /** @type {Record<string, { version?: string, optional?: boolean }>} */
  const locked = readJson("package-lock.json").packages;
  return Object.entries(locked).every(([folder, { version, optional }]) => {
    if (!folder.startsWith("node_modules/")) return true;
    const manifest = join(folder, "package.json");
    return existsSync(join(PACKAGE_ROOT, manifest)) ? readJson(manifest).version === version : optional;
  });
}

/** @param {string} path */
function readJson(path) {
  return JSON.parse(readFileSync(join(PACKAGE_ROOT, path), "utf8"));
}
