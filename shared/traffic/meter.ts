import { LRUCache } from "lru-cache";
import type { Traffic } from "../api/traffic.ts";
import { getOrInsert, groupBy, sortedBy } from "../util/collections.ts";
import { digest } from "../util/json.ts";
import type { Prometheus } from "./prometheus.ts";
import { answersOn, NOT_ASKED, type Ask, type Inquiry } from "./answers.ts";
import { CLUSTERS_QUERY, mayBeAnotherCluster, SHARED_STORE } from "./clusters.ts";
import { ISTIO } from "./counters.ts";
import { aligned, gridOf, type Grid } from "./grid.ts";
import { matcherOf, namespaceMatchers, replicasQuery } from "./queries.ts";
import type { Subject } from "./subject.ts";
import { judge, unknown } from "./verdict.ts";
import type { Answer } from "./reply.ts";

/** For all the queries together. */
const DEADLINE_MS = 20_000;
/** Silence is trusted only for the rest of a pass. Any other answer keeps the add-on, so it can stand for longer. */
const KEPT_MS = { quiet: 30_000, other: 300_000 };
const MAX_KEPT = 10_000;
const NO_COUNTERS = "Housekeeper knows no counters for it; give the feature's traffic a counter and alive";

interface Attempt {
  traffic: Map<Subject, Traffic>;
  failure?: string;
  /** Set if the store ran any query at other times than ours. */
  isShifted?: boolean;
}

/** Measures add-ons' traffic. The number of queries grows with the kinds of add-on, and not with their number. */
export class TrafficMeter {
  readonly #prometheus: Pick<Prometheus, "ask" | "close">;
  readonly #matchers: string[];
  readonly #deadlineMs: number;
  readonly #known = new LRUCache<string, { traffic: Promise<Traffic>; until: number }>({ max: MAX_KEPT });
  /** Why the last measurement could not ask Prometheus, or got only part of an answer. */
  failure: string | undefined;

  constructor(
    prometheus: Pick<Prometheus, "ask" | "close">,
    labels: readonly [string, string][] = [],
    deadlineMs = DEADLINE_MS,
  ) {
    this.#prometheus = prometheus;
    this.#matchers = labels.map(([name, value]) => matcherOf(name, "=", value));
    this.#deadlineMs = deadlineMs;
  }

  close(): void {
    this.#prometheus.close();
  }

  /** It never rejects. An answer is kept for a while, so that the rounds of a pass, and the passes of a watch, share it. */
  async measure(subjects: readonly Subject[], now: number): Promise<Map<Subject, Traffic>> {
    const keyed = subjects.map((subject) => ({ subject, key: digest(subject) }));
    const wanted = new Set(
      keyed.filter(({ key }) => (this.#known.get(key)?.until ?? 0) <= now).map(({ subject }) => subject),
    );
    const fresh = this.#measure([...wanted], now);
    const entries = keyed.map(async ({ subject, key }): Promise<[Subject, Traffic]> => {
      const kept = wanted.has(subject) ? undefined : this.#known.get(key);
      if (kept) return [subject, await kept.traffic];
      const entry = {
        traffic: fresh.then((all) => all.get(subject) ?? unknown(subject.window, NO_COUNTERS)),
        until: Infinity,
      };
      this.#known.set(key, entry);
      const traffic = await entry.traffic;
      entry.until = now + (traffic.state === "quiet" ? KEPT_MS.quiet : KEPT_MS.other);
      return [subject, traffic];
    });
    return new Map(await Promise.all(entries));
  }

  async #measure(subjects: readonly Subject[], now: number): Promise<Map<Subject, Traffic>> {
    const results = new Map<Subject, Traffic>();
    if (subjects.length === 0) return results;
    const signal = AbortSignal.timeout(this.#deadlineMs);
    this.failure = undefined;
    for (const [window, group] of groupBy(subjects, (subject) => subject.window)) {
      const grid = gridOf(window, now);
      const first = await this.#attempt(grid, group, signal);
      const { traffic, failure } = first.isShifted ? await this.#attempt(aligned(grid), group, signal) : first;
      this.failure ??= failure;
      for (const [subject, one] of traffic) results.set(subject, one);
    }
    return results;
  }

  async #attempt(grid: Grid, subjects: readonly Subject[], signal: AbortSignal): Promise<Attempt> {
    const outcome: Omit<Attempt, "traffic"> = {};
    // All the namespaces behind one gateway ask whether that has reported.
    const asked = new Map<string, Promise<Answer>>();
    const ask: Ask = async (query, byPeriod) => {
      const send = (): Promise<Answer> => this.#prometheus.ask(query, grid, { byPeriod, signal });
      const answer = await getOrInsert(asked, `${byPeriod}${query}`, send);
      outcome.failure ??= answer.doubt;
      outcome.isShifted ||= answer.isShifted;
      return answer;
    };
    const matchers = this.#matchers;
    const inNamespaces = [...matchers, ...namespaceMatchers(subjects.map(({ namespace }) => namespace))];
    const [replicas, clusters] = await Promise.all([
      ask(replicasQuery(inNamespaces, grid), true),
      matchers.length === 0 ? ask(CLUSTERS_QUERY, false) : NOT_ASKED,
    ]);
    // If Prometheus cannot be reached, there is no point in asking it more.
    const failure = [replicas, clusters].find(({ hasFailed }) => hasFailed)?.doubt;
    const obstacle = failure ?? (mayBeAnotherCluster(clusters, []) ? SHARED_STORE : undefined);
    const traffic = obstacle
      ? new Map(subjects.map((subject) => [subject, unknown(subject.window, obstacle)]))
      : await judgeAll(subjects, { ask, grid, matchers, replicas, clusters });
    return { ...outcome, traffic };
  }
}

async function judgeAll(subjects: readonly Subject[], inquiry: Inquiry): Promise<Map<Subject, Traffic>> {
  const results = new Map<Subject, Traffic>();
  // The second way is tried only where the first gave no answer.
  for (const rank of [0, 1]) {
    const open = subjects.flatMap((subject) => {
      const way = subject.ways[rank];
      return way && (results.get(subject)?.state ?? "unknown") === "unknown" ? { subject, way } : [];
    });
    // Each namespace behind a gateway has queries of its own. If time runs out, it must not always be for the same ones.
    const inTurn = sortedBy(open, ({ subject }) =>
      subject.kind === "Namespace" ? digest([subject, inquiry.grid]) : "",
    );
    for (const group of groupBy(inTurn, ({ way }) => JSON.stringify(way.counters)).values()) {
      if (!group[0]) continue;
      const alike = group.map(({ subject }) => subject);
      const answers = await answersOn(alike, group[0].way, inquiry);
      for (const { subject, way } of group) {
        const traffic = judge(subject, way, answers, inquiry.grid);
        // Istio never shows silence, so the advice about an add-on's own counters is the one that helps.
        const isOutsideMesh =
          way.counters === ISTIO && traffic.history.length > 0 && traffic.history.every((count) => count === null);
        if (traffic.state !== "unknown" || !(isOutsideMesh || results.has(subject))) results.set(subject, traffic);
      }
    }
  }
  return results;
}
