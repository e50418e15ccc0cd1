import { createHash } from "node:crypto";
import { mkdir, readlink, rm, symlink } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cacheDirectory } from "./cache.js";

const POLL_INTERVAL_MS = 200;

/**
 * Does `work` while no other process on this machine works on `subject`. The lock is a symbolic link to its holder's
 * process id, so it appears whole, and one whose holder was killed can be told from one that is held.
 *
 * @param {string} subject
 * @param {() => Promise<void>} work
 */
export async function exclusively(subject, work) {
  const lock = join(cacheDirectory(), `lock-${createHash("sha256").update(subject).digest("hex").slice(0, 16)}`);
  await mkdir(cacheDirectory(), { recursive: true });
  let waitingFor = "";
  while (!(await take(lock))) {
    const holder = await readlink(lock).catch(() => "");
    if (holder && !isRunning(Number(holder))) await rm(lock, { force: true });
    else if (holder && holder !== waitingFor) console.error(`Waiting for process ${holder}, which holds ${lock}`);
    waitingFor = holder;
    await sleep(POLL_INTERVAL_MS);
  }
  try {
    await work();
  } finally {
    await rm(lock, { force: true });
  }
}

/** @param {string} lock */
function take(lock) {
  return symlink(String(process.pid), lock).then(
    () => true,
    (error) => (error.code === "EEXIST" ? false : Promise.reject(error)),
  );
}

/** @param {number} pid */
function isRunning(pid) {
  try {
    return pid !== process.pid && process.kill(pid, 0);
  } catch {
    return false;
  }
}
