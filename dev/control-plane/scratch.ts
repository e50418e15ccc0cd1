import { spawn } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Waits for its standard input to close, then gives the daemons, which are ending too, time to stop writing. */
const REMOVE_WHEN_ORPHANED = `read -r _; sleep 1; rm -rf -- "$1"`;

/** Makes a private temporary directory that goes when this process does, even if it is killed. */
export async function createScratch(): Promise<{ directory: string; remove: () => Promise<void> }> {
  const directory = await mkdtemp(join(tmpdir(), "housekeeper-cluster-"));
  const janitor = spawn("/bin/sh", ["-c", REMOVE_WHEN_ORPHANED, "janitor", directory], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  const ended = new Promise((resolve) => janitor.once("exit", resolve).once("error", resolve));
  return {
    directory,
    async remove() {
      await rm(directory, { recursive: true, force: true });
      janitor.kill();
      await ended;
    },
  };
}
