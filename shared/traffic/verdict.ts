import type { Traffic } from "../api/traffic.ts";
import { toSeconds } from "../util/duration.ts";
import { own } from "../util/json.ts";
import { counted } from "../util/text.ts";
import { mayBeAnotherCluster, SHARED_STORE } from "./clusters.ts";
import type { Grid } from "./grid.ts";
import type { Answer, Series } from "./reply.ts";
import type { Subject, Way } from "./subject.ts";

/** From Prometheus's answers to `active`, `quiet` or `unknown`. Missing data is never quiet. */

export interface Answers {
  used: Answer[];
  appeared: Answer[];
  recounted: Answer[];
  rose: Answer[];
  steps: Answer;
  fewest: Answer;
  replicas: Answer;
  clusters: Answer;
  caveats: Answer[];
  unlabelled: Answer;
}

/** A pod takes this long to start, and to be found and scraped. */
const WAKING_SECONDS = 600;

export function judge(subject: Subject, way: Way, answers: Answers, grid: Grid): Traffic {
  const { window } = subject;
  const periods = Array.from({ length: grid.periods }, (_, index) => index);
  const about = (answer: Answer): Series[] => seriesAbout(subject, way, answer);
  const total = (answer: Answer, period: number): number =>
    about(answer).reduce((sum, { values }) => sum + (values[period] ?? 0), 0);
  const steps = about(answers.steps);
  if (mayBeAnotherCluster(answers.clusters, steps)) return unknown(window, SHARED_STORE);

  const reports = { steps, fewest: about(answers.fewest), recorded: recordedReplicas(subject, answers.replicas) };
  const gaps = periods.map((period) => gapIn(period, subject, reports, grid));
  // After a gap, an old count looks new.
  const isWatched = (period: number): boolean => !gaps[period] && !gaps[period - 1];
  const appearedIn = (answer: Answer, period: number): number => (isWatched(period) ? total(answer, period) : 0);
  const findings = [
    ...answers.used.map((answer) => ({ answer, counts: periods.map((period) => total(answer, period)) })),
    ...answers.appeared.map((answer) => ({ answer, counts: periods.map((period) => appearedIn(answer, period)) })),
  ];
  const history = periods.map((period) => {
    const count = Math.ceil(Math.max(0, ...findings.map(({ counts }) => counts[period] ?? 0)));
    return count > 0 || !gaps[period] ? count : null;
  });
  const checks = (answer: Answer, result: string): Traffic["checks"] => [{ query: answer.query, result }];

  const use = findings.find(({ counts }) => counts.some((count) => count > 0));
  if (use) {
    const last = history.findLastIndex((count) => Boolean(count));
    const result = `above zero in ${use.counts.filter(Boolean).length} of ${counted(grid.periods, "period")}`;
    const reason = `it was used after ${timeOf(grid.start + last * grid.period - grid.step)}`;
    return { state: "active", window, reason, checks: checks(use.answer, result), history };
  }
  const undated = [...answers.recounted, ...answers.rose].find((answer) => total(answer, 0) > 0);
  if (undated) {
    const reason = "it was used inside the window, after a restart or during a gap in the data";
    return { state: "active", window, reason, checks: checks(undated, String(Math.ceil(total(undated, 0)))), history };
  }

  const doubt = Object.values(answers)
    .flat()
    .find((answer: Answer) => answer.doubt)?.doubt;
  if (doubt) return unknown(window, doubt);
  const coverage = checks(
    answers.steps,
    `complete in ${gaps.filter((gap) => !gap).length} of ${counted(grid.periods, "period")}`,
  );
  const caveat = way.counters.caveats?.[answers.caveats.findIndex((answer) => total(answer, 0) > 0)];
  const incomplete = steps.length === 0 ? whyMissing(subject, way, answers.unlabelled) : whyIncomplete(gaps, way, grid);
  const cause = way.blindBecause ?? caveat?.cause ?? incomplete;
  if (cause) return { state: "unknown", window, reason: cause, checks: coverage, history };
  const silence = answers.used.slice(0, 1).flatMap((answer) => checks(answer, "zero in every period"));
  const reason = `nothing used it in ${window}, and every replica reported throughout`;
  return { state: "quiet", window, reason, checks: [...silence, ...coverage], history };
}

export function unknown(window: string, reason: string): Traffic {
  return { state: "unknown", window, reason, checks: [], history: [] };
}

/** An add-on is active if any of its workloads is, and quiet only if all are. */
export function combined(window: string, parts: readonly Traffic[]): Traffic {
  const [first] = ["active", "unknown", "quiet"].flatMap((state) => parts.filter((part) => part.state === state));
  if (!first) return unknown(window, "none of its pods runs, so it reports nothing");
  const history = first.history.map((_, period) => {
    const counts = parts.map((part) => part.history[period] ?? null);
    const sum = counts.reduce<number>((all, count) => all + (count ?? 0), 0);
    return sum === 0 && counts.includes(null) ? null : sum;
  });
  return { ...first, history };
}

export function seriesAbout(subject: Subject, { isOwn }: Way, { series }: Answer): Series[] {
  return (series.get(isOwn ? "" : subject.namespace) ?? []).filter(({ labels }) => isOwn || isOf(subject, labels));
}

/** If there was never more than one pod, any report shows that all reported, and nobody need count them. */
export function hasSeveralPods(subject: Subject, replicas: Answer): boolean {
  return [subject.replicas, ...Object.values(subject.services), ...recordedReplicas(subject, replicas)].some(
    (count = 0) => count > 1,
  );
}

function recordedReplicas({ namespace, name }: Subject, replicas: Answer): Series["values"] {
  return replicas.series.get(namespace)?.find(({ labels }) => labels.workload === name)?.values ?? [];
}

function isOf({ name, services }: Subject, { workload, service, via }: Series["labels"]): boolean {
  return workload === name || own(services, service ?? via ?? "") !== undefined;
}

type Gap = "silence" | "replica" | undefined;

/** One job that saw every replica in every step is enough. */
function gapIn(
  period: number,
  subject: Subject,
  { steps, fewest, recorded }: { steps: Series[]; fewest: Series[]; recorded: Series["values"] },
  grid: Grid,
): Gap {
  const awake = stepsAwake(period, subject, grid);
  if (awake === 0) return undefined;
  const replicas = Math.max(recorded[period] ?? subject.replicas, period === grid.periods - 1 ? subject.replicas : 1);
  const throughout = steps.filter(({ values }) => (values[period] ?? 0) >= awake);
  if (throughout.length === 0) return "silence";
  const isWhole = ({ labels }: Series): boolean => {
    const others = labels.via ? (own(subject.services, labels.via) ?? Infinity) - subject.replicas : 0;
    const tally = fewest.find((series) => JSON.stringify(series.labels) === JSON.stringify(labels));
    return (tally?.values[period] ?? 1) >= replicas + others;
  };
  return throughout.some(isWhole) ? undefined : "replica";
}

/** While we had it asleep, nobody could use it. */
function stepsAwake(period: number, { sleeps }: Subject, { start, period: length, step }: Grid): number {
  const first = Math.ceil((start + period * length) / step) * step;
  const times = Array.from({ length: length / step }, (_, index) => first + index * step);
  return times.filter(
    (time) => !sleeps.some(({ from, to }) => time >= from / 1000 && time <= to / 1000 + WAKING_SECONDS),
  ).length;
}

function whyMissing(
  { name, namespace }: Subject,
  { counters: { alive, witness }, isOwn }: Way,
  unlabelled: Answer,
): string {
  if (isOwn && !witness) return `Prometheus has no series ${alive}; check it, and have ${name} scraped`;
  if (witness)
    return `Prometheus never has both ${alive} and ${witness}; check them, and choose a counter that exists before the first use`;
  return unlabelled.series.has("") || unlabelled.series.has(namespace)
    ? `no series ${alive} names ${name}, and some lack the labels namespace and pod; if those are its exporter's, have the scrape add both, or else turn on its metrics`
    : `Prometheus has no series ${alive} from ${name}; turn on its metrics or its exporter, and have them scraped with the labels namespace and pod`;
}

function whyIncomplete(gaps: readonly Gap[], { counters: { witness } }: Way, grid: Grid): string | undefined {
  const gap = describeGaps(gaps, grid);
  return gap && witness ? `${gap} (a replica reports only while ${witness} exists)` : gap;
}

function describeGaps(gaps: readonly Gap[], grid: Grid): string | undefined {
  const first = gaps.findIndex(Boolean);
  if (first < 0) return undefined;
  const last = gaps.findLastIndex(Boolean);
  const [from, to] = [first, last + 1].map((period) => timeOf(grid.start + period * grid.period));
  if (gaps.includes("replica"))
    return `not every replica reported between ${from} and ${to}; have them all scraped, and wait`;
  const isTooShort = first === 0 && gaps.slice(0, last).every(Boolean);
  return isTooShort
    ? `its data is complete only from ${to}; wait, keep Prometheus's data for longer, or shorten the window`
    : `its data has a gap between ${from} and ${to}; wait until that has left the window, or shorten it`;
}

function timeOf(seconds: number): string {
  return toSeconds(new Date(seconds * 1000).toISOString());
}
