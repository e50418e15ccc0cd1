// The ways in which a request is broken, and the loop that breaks each request of a pass in turn.
import { expect } from "vitest";
import { status } from "../../support/proxy.ts";
import { nameOf, numbering } from "./busy-pass.ts";
import { watchedClient } from "./watched-client.ts";

export const MATRIX_TIMEOUT_MS = 300_000;
const HANG_TIMEOUT_MS = 30;

const FAULTS = {
  401: () => status(401, "Unauthorized"),
  403: () => status(403, "Forbidden"),
  409: () => status(409, "Conflict"),
  410: () => status(410, "Expired"),
  429: () => ({ ...status(429, "TooManyRequests"), headers: { "retry-after": "0" } }),
  500: () => status(500, "InternalError"),
  Hang: () => "hang",
  "Cut body": async (forward) => ({ ...(await forward()), cut: true }),
  "Lost answer": (forward) => forward().then(() => "drop"),
};

/**
 * Runs a pass in which `target` is broken, and with it the transport's retries, until the engine has met the fault.
 * If `lasting`, it stays broken for the rest of the pass. `met` is how often the engine met it.
 */
async function passWithFault(cluster, target, fault, lasting = false) {
  const number = numbering();
  // Events go side by side to one address, and differ only in their bodies.
  const broken = new Set();
  let met = 0;
  cluster.proxy.intercept = (request, forward) =>
    nameOf(request) === target.name && broken.has(request.body) ? FAULTS[fault](forward) : undefined;

  const client = watchedClient(cluster, async (request, send) => {
    const { name, turn } = number({ ...request, query: new Map(Object.entries(request.query ?? {})) });
    if (name !== target.name || (lasting ? turn < target.turn : turn !== target.turn)) return send(request);
    const body = JSON.stringify(request.body) ?? "";
    broken.add(body);
    try {
      // Only the request that hangs is short of time, so a busy machine breaks no other.
      return await send(fault === "Hang" ? { ...request, timeoutMs: HANG_TIMEOUT_MS } : request);
    } catch (error) {
      met++;
      throw error;
    } finally {
      broken.delete(body);
    }
  });
  const report = await cluster.pass({}, client);
  return { report, met };
}

export async function expectRecoveryFromEach(cluster, scene, targets, fault, lasting = false) {
  for (const target of targets) {
    const label = `${fault} at ${target.name}, turn ${target.turn}`;
    await scene.rewind();
    const { report, met } = await passWithFault(cluster, target, fault, lasting);
    expect(met, label).toBeGreaterThan(0);
    if (report.problems.length === 0 && !report.deferred) await scene.expectFinished(`${label}, said to be done`);
    await scene.expectRecovery(label);
  }
}
