import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";

/** A temporary folder with these files in it, all of them executable. */
export function folder(files: Record<string, string> = {}) {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), "housekeeper-test-")));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), text, { mode: 0o755 });
  }
  return directory;
}

export function tarball(files: Record<string, string>) {
  const archive = join(folder(), "archive.tar.gz");
  execFileSync("tar", ["-czf", archive, "-C", folder(files), ...Object.keys(files)]);
  return readFileSync(archive);
}

export async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export function setEnvironment(variables: Record<string, string | undefined>) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** Gives the test a cache of its own, and collects the progress that filling it prints. */
export function emptyCache() {
  const cache = folder();
  setEnvironment({ HOUSEKEEPER_CACHE: cache });
  const printed: string[] = [];
  const stderr = vi.spyOn(console, "error").mockImplementation((line) => printed.push(line));
  onTestFinished(() => stderr.mockRestore());
  return { cache, printed };
}
