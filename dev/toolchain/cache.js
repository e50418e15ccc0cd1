import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readlink, rm, stat, symlink } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";

const ABANDONED_AFTER_MS = 24 * 60 * 60 * 1000;

export function cacheDirectory() {
  const { HOUSEKEEPER_CACHE, XDG_CACHE_HOME } = process.env;
  return resolve(HOUSEKEEPER_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "housekeeper"));
}

/**
 * Gives the cache's directory of this name, calling `fill` to make it the first time.
 *
 * Each attempt fills a directory of its own and publishes it with a symbolic link. That is atomic, leaves no lock
 * behind when interrupted, and suits conda environments, which break when they are renamed.
 *
 * @param {string} name
 * @param {(directory: string) => Promise<void>} fill is given a path that does not exist yet
 * @returns {Promise<string>}
 */
export async function cached(name, fill) {
  const cache = cacheDirectory();
  const entry = join(cache, name);
  const wasLinked = await readlink(entry).catch(() => undefined);
  if (existsSync(entry)) return entry;
  if (wasLinked) await rm(entry, { force: true });

  await mkdir(join(cache, "store"), { recursive: true });
  await removeAbandonedAttempts(cache);
  const attempt = await mkdtemp(join(cache, "store", `${name}-`));
  try {
    await fill(join(attempt, "files"));
    await symlink(join("store", basename(attempt), "files"), entry);
  } catch (error) {
    await rm(attempt, { recursive: true, force: true });
    const publishedByAnotherRun = existsSync(entry);
    if (!publishedByAnotherRun) throw error;
  }
  return entry;
}

/** @param {string} cache */
async function removeAbandonedAttempts(cache) {
  const links = await Promise.all((await readdir(cache)).map((name) => readlink(join(cache, name)).catch(() => "")));
  for (const name of await readdir(join(cache, "store"))) {
    if (links.includes(join("store", name, "files"))) continue;
    const attempt = join(cache, "store", name);
    const status = await stat(attempt).catch(() => undefined);
    if (status && Date.now() - status.mtimeMs > ABANDONED_AFTER_MS) await rm(attempt, { recursive: true, force: true });
  }
}
