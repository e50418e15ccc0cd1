import { MINUTE } from "../builders.ts";
import { MemoryTable } from "./memory-table.ts";
import { VERSION } from "../../../shared/api/version.ts";
import { serve } from "../../../shared/aws/fleet/serve.ts";
import { clusterArn } from "../../../shared/aws/fleet/names.ts";
import { dispatch } from "../../../shared/aws/fleet/dispatch.ts";
import { unreachableSummary } from "../../../shared/aws/fleet/summary.ts";
import { addFootprints } from "../../../shared/features/footprint.ts";

// The real dispatcher, guard and merging of messages, over clusters, a queue and a clock that exist only in memory.
export const INTERVAL_MS = 5 * MINUTE;
const GRACE_MS = 15 * MINUTE;
const WORKERS = 50;
/** How long a worker is busy. A dead cluster takes the whole of first contact. */
const BUSY_MS = { healthy: 1_000, dead: 5_000, dropped: 20, killed: 120_000 };
/** The queue's redrive policy. */
const [VISIBILITY_MS, RECEIVES] = [12 * MINUTE, 3];
export const LOCATION = { partition: "aws", region: "us-east-1", account: "111122223333" };

const visibleAt = ({ due, hiddenUntil = due }) => hiddenUntil;

export class SimulatedFleet {
  now = Date.parse("2026-01-01T00:00:00Z");
  table = new MemoryTable();
  /** Each has one feature, `cache`. `passes` are the times at which its passes began. */
  clusters;
  /** The longest that a message has waited for a worker after it was due. */
  longestWaitMs = 0;
  deadLetters = [];
  #messages = [];
  #freeAt = Array.from({ length: WORKERS }, () => 0);
  #byArn;

  constructor(size) {
    this.clusters = Array.from({ length: size }, (_, index) => ({
      arn: clusterArn({ ...LOCATION, name: `c${index}` }),
      isDead: false,
      killsWorker: false,
      isNeeded: true,
      runs: true,
      mark: undefined,
      passes: [],
    }));
    this.#byArn = new Map(this.clusters.map((cluster) => [cluster.arn, cluster]));
  }

  get lost() {
    return this.clusters.filter(({ runs }) => !runs).length;
  }

  async send(wakes) {
    this.#messages.push(...wakes);
    return [];
  }

  dispatch() {
    const discover = async () => [{ location: LOCATION, members: [...this.#byArn.keys()], unknown: [] }];
    return dispatch({ table: this.table, queue: this, now: () => this.now, intervalMs: INTERVAL_MS, discover });
  }

  /** Returns what `dispatch` said in the last tick. */
  async tick(times = 1) {
    let result;
    for (let count = 0; count < times; count++) {
      result = await this.dispatch();
      await this.serveFor(INTERVAL_MS);
    }
    return result;
  }

  /** Lets time pass, in which each message that falls due goes to the first worker that is free. */
  async serveFor(ms) {
    const end = this.now + ms;
    const due = this.#messages.filter((one) => visibleAt(one) < end).toSorted((a, b) => visibleAt(a) - visibleAt(b));
    this.#messages = this.#messages.filter((one) => visibleAt(one) >= end);
    for (const message of due) {
      const worker = this.#freeAt.indexOf(Math.min(...this.#freeAt));
      this.now = Math.max(this.now, visibleAt(message), this.#freeAt[worker]);
      this.longestWaitMs = Math.max(this.longestWaitMs, this.now - visibleAt(message));
      const cluster = this.#byArn.get(message.cluster);
      const pass = (_, readPermits) => this.#pass(cluster, readPermits);
      const served = await serve(message, { table: this.table, now: () => this.now, pass }).catch(() =>
        this.#putBack(message),
      );
      const busy = !served ? "killed" : served !== "Served" ? "dropped" : cluster.isDead ? "dead" : "healthy";
      this.#freeAt[worker] = this.now + BUSY_MS[busy];
    }
    this.now = Math.max(this.now, end);
  }

  #putBack({ cluster, due, receives = 1 }) {
    if (receives === RECEIVES) this.deadLetters.push({ cluster, due });
    else this.#messages.push({ cluster, due, receives: receives + 1, hiddenUntil: this.now + VISIBILITY_MS });
  }

  async #pass(cluster, readPermits) {
    const { now } = this;
    cluster.passes.push(now);
    if (cluster.killsWorker) throw new Error("out of memory");
    if (cluster.isDead) return { summary: unreachableSummary("no answer", now) };
    if (cluster.isNeeded) Object.assign(cluster, { runs: true, mark: undefined });
    else if (cluster.runs) cluster.mark ??= new Date(now).toISOString();
    const isPermitted = (await readPermits()).some(({ mark, expires }) => cluster.mark <= mark && now < expires);
    const removeAt = Date.parse(cluster.mark) + GRACE_MS;
    if (isPermitted && now >= removeAt) Object.assign(cluster, { runs: false, mark: undefined });

    const { isNeeded, runs, mark } = cluster;
    const feature = {
      name: "cache",
      demand: isNeeded ? "Needed" : "Unused",
      state: runs ? "Ready" : "NotInstalled",
      runs,
    };
    const features = [{ ...feature, removeAt: removeAt > now ? new Date(removeAt).toISOString() : undefined }];
    return {
      summary: {
        at: now,
        health: "Healthy",
        version: VERSION,
        problemCount: 0,
        problems: [],
        features,
        saving: addFootprints([]),
      },
      marks: mark ? [{ feature: "cache", oldest: mark, newest: mark, isLoss: true }] : [],
    };
  }
}
