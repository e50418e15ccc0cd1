import * as http from "node:http";
import * as https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import type { Daemon } from "./daemon.ts";

const PATIENCE_MS = 90_000;
const PROBE_TIMEOUT_MS = 5_000;
const POLL_INTERVAL_MS = 50;

/** Waits for `starting` to be ready. Fails with the log of whichever of `all` ends first. */
export async function waitUntilReady(starting: Daemon, all: Daemon[], isReady: () => Promise<boolean>): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const ready = await isReady();
    const ended = all.find((daemon) => !daemon.isRunning());
    if (ended) throw failure(ended, "ended during start-up");
    if (ready) return;
    if (Date.now() > deadline) throw failure(starting, `was not ready after ${PATIENCE_MS / 1000} s`);
    await sleep(POLL_INTERVAL_MS);
  }
}

function failure(daemon: Daemon, what: string): Error {
  return new Error(`${daemon.name} ${what}. The end of its log:\n${daemon.logTail()}`);
}

export function answersOk(url: string, options: https.RequestOptions = {}): Promise<boolean> {
  const { get } = url.startsWith("https:") ? https : http;
  return new Promise((resolve) => {
    get(url, { ...options, agent: false, signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) }, (response) => {
      resolve(response.resume().statusCode === 200);
    }).on("error", () => resolve(false));
  });
}
