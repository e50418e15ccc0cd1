import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";

/** Long enough for the server to finish what the last run left it to do. */
const SETTLE_MS = 400;

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export async function timed(act, settleMs = SETTLE_MS) {
  await sleep(settleMs);
  const start = performance.now();
  const result = await act();
  return { ms: performance.now() - start, result };
}

/** Runs a whole process, which must exit as `expected`. With `discard`, nothing is spent on its output. */
export async function execute(program, args, { env = {}, discard = false, expected = 0 } = {}) {
  const child = spawn(program, args, {
    env: { ...process.env, ...env },
    stdio: ["ignore", discard ? "ignore" : "pipe", "pipe"],
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name]?.on("data", (chunk) => (output[name] += chunk));
  const [status] = await once(child, "close");
  assert.equal(status, expected, `${program} ${args.join(" ")}: ${output.stderr}${output.stdout.slice(-2000)}`);
  return output.stdout;
}

/** The environment under which a Node process notes its peak memory, and the way to read it. */
export function memoryProbe(file) {
  const probe = pathToFileURL(join(import.meta.dirname, "memory-probe.js"));
  return {
    env: { NODE_OPTIONS: `--import=${probe}`, PEAK_MEMORY_FILE: file },
    megabytes: () => (Number(readFileSync(file, "utf8")) * 1024) / 1e6,
  };
}

/** The samples of each thing measured, by name. */
export class Samples {
  #values = new Map();

  add(name, value) {
    this.#values.set(name, [...(this.#values.get(name) ?? []), value]);
  }

  median(name) {
    return median(this.#values.get(name));
  }

  most(name) {
    return Math.max(...this.#values.get(name));
  }

  /** The median, with the least and the most. */
  time(name) {
    const shown = (ms) => ms.toFixed(ms < 10 ? 1 : 0);
    return `${shown(this.median(name))} ms (${shown(Math.min(...this.#values.get(name)))}-${shown(this.most(name))})`;
  }
}

/** A line of the table. Without a `limit` it is there for information. */
export function row(work, measured, beside, value, limit, unit = "x") {
  const figure = value === undefined ? "" : `${unit === "x" ? value.toFixed(2) : Math.round(value * 10) / 10}${unit}`;
  const verdict = limit === undefined ? "" : `${value <= limit ? "holds" : "MISSED"}: at most ${limit}${unit}`;
  return [work, measured, beside, figure, verdict];
}
