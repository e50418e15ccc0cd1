import { CLUSTER_LABELS } from "./clusters.ts";
import { ON_PROCESS, type Counter, type Counters } from "./counters.ts";
import { offsetOf, type Grid } from "./grid.ts";

/** The PromQL. Each query asks about all the add-ons of one kind at once, and answers by workload and Service. */

export interface Scope {
  /** Label matchers that every selector gets. */
  matchers: string[];
  /** Where the add-ons are. */
  namespaces: string[];
  /** Set if the selectors already stand for one add-on, so that the answer is not split. */
  isOwn: boolean;
}

export interface Queries {
  /** By period: how far each counter rose, and how high each gauge stood. */
  used: string[];
  /** By period: series that are above zero and were not there before. A counter is often born with its first use. */
  appeared: string[];
  /** By counter and slice of the window: counts above zero in a process that started inside it. They may equal those before. */
  recounted: string[][];
  /** For the window: a cheap test for each counter, which finds every series that those could. */
  restarted: string[];
  /** For the window: how far each counter rose, across gaps too. */
  rose: string[];
  /** By period: the steps in which anything reported, and the fewest replicas that did in any of them. */
  steps: string;
  fewest: string;
  /** For the last period: the processes to which each caveat applies. */
  caveats: string[];
  /** For the window's end: reports that lack the labels which would say whose they are. */
  unlabelled: string;
}

/** In Prometheus 2.42, `timestamp` takes a time that grows with the square of the range, so it is given parts. */
const SLICES = 7;
/** A longer list of namespaces is left out of the queries, which must fit in a URL. */
const MAX_NAMESPACES_LENGTH = 300;
/** A Deployment's pod, a StatefulSet's, or any other. Prometheus anchors this at both ends. */
const POD_NAME = "(.+)-[0-9a-f]{5,10}-[0-9a-z]{5}|(.+)-[0-9]{1,4}|.*";

/** PromQL's strings are written as JSON's are, so a name stays text. */
export function matcherOf(label: string, operator: "=" | "=~", value: string): string {
  return `${label}${operator}${JSON.stringify(value)}`;
}

export function namespaceMatchers(namespaces: readonly string[]): string[] {
  const pattern = [...new Set(namespaces)]
    .toSorted()
    .map((name) => name.replace(/[^\w-]/g, "\\$&"))
    .join("|");
  return pattern.length > MAX_NAMESPACES_LENGTH ? [] : [matcherOf("namespace", "=~", pattern)];
}

export function narrowed(selector: string, matchers: readonly string[]): string {
  const [, name, inner = ""] = /^([^{]*)(?:\{(.*)\})?$/s.exec(selector) ?? [];
  const all = [inner.trim(), ...matchers].filter(Boolean);
  return all.length > 0 ? `${name}{${all.join(",")}}` : selector;
}

/** How to write the parts of a query within one scope. */
interface Writer {
  select: (selector: string) => string;
  /** Aggregates to one series for each add-on. */
  by: (operation: string, expression: string) => string;
}

export function queriesFor(counters: Counters, { matchers, namespaces, isOwn }: Scope, grid: Grid): Queries {
  const inScope = isOwn ? matchers : [...matchers, ...namespaceMatchers(namespaces)];
  const select: Writer["select"] = (selector) => narrowed(selector, inScope);
  const by: Writer["by"] = (operation, expression) =>
    isOwn
      ? `${operation}(${expression})`
      : `${operation} by (namespace, workload, service) (${withWorkload(expression)})`;
  const lately = (selector: string): string => `max_over_time(${select(selector)}[${grid.period + grid.step}s])`;
  const without = (...lacking: string[]): string => narrowed(counters.alive, [...matchers, ...lacking]);
  return {
    ...useQueries(counters, { select, by }, grid),
    ...coverageQueries(counters, isOwn, select, grid),
    caveats: (counters.caveats ?? []).map(({ when, unless }) => {
      const excuse = unless ? ` unless ${ON_PROCESS} (${unless.map(lately).join(` and ${ON_PROCESS} `)})` : "";
      return by("count", `${lately(when)} > 0${excuse}`);
    }),
    unlabelled: `count by (namespace) (${without('namespace=""')} or ${without('pod=""', 'service=""')})`,
  };
}

function useQueries(
  { counters, gauges = [], alive, started, aliveResets }: Counters,
  { select, by }: Writer,
  grid: Grid,
): Pick<Queries, "used" | "appeared" | "recounted" | "restarted" | "rose"> {
  const { period, step, start, end } = grid;
  const window = `[${end - start}s]`;
  const inPeriod = `[${period}s]${offsetOf(grid)}`;
  const withOverlap = `[${period + step}s]${offsetOf(grid)}`;
  const beforePeriod = `[${step}s]${offsetOf(grid, period)}`;
  /** What `read` makes of a counter, in the processes that meet its condition in `range`. */
  const reading = (counter: Counter, range: string, read: (selector: string) => string): string => {
    if (typeof counter === "string") return read(select(counter));
    return `${read(select(counter.series))} ${counter.where((name, selector) => `${name}(${select(selector)}${range})`)}`;
  };
  const each = (operation: string, range: string, read: (selector: string) => string): string[] =>
    counters.map((counter) => by(operation, reading(counter, range, read)));

  const { metric = "process_start_time_seconds", minus } = started ?? {};
  const startedAt = `max by (namespace, pod, instance) (${select(metric)}${minus ? ` - ${select(minus)}` : ""})`;
  const lastStart = `max_over_time(${minus ? `${startedAt}[${end - start}s:${step}s]` : select(metric) + window})`;
  const fellIn = (range: string): string => `resets(${select(alive)}${range}) > 0`;
  const hasRestarted = aliveResets ? fellIn(window) : `${lastStart} > ${start}`;
  // A use that comes more than a period after the restart is found as a series that appeared.
  const sinceStart = (one: string): string =>
    aliveResets
      ? `${one} > 0 and ${ON_PROCESS} ${fellIn(`[${period + 2 * step}s]`)}`
      : `(timestamp(${one}) and ${one} > 0) >= ${ON_PROCESS} group_left () (${startedAt} > ${start})`;
  const length = Math.ceil((end - start) / SLICES);
  const slices = Array.from(
    { length: SLICES },
    (_, index) => `[${length}s:${step}s]${index > 0 ? ` offset ${index * length}s` : ""}`,
  );
  const inSlice = (counter: Counter, slice: string): string =>
    reading(counter, window, (one) => `max_over_time((${sinceStart(one)})${slice})`);

  return {
    used: [
      ...each("sum", withOverlap, (one) => `increase(${one}${withOverlap})`),
      ...gauges.map((gauge) => by("sum", `max_over_time(${select(gauge)}${inPeriod})`)),
    ],
    appeared: each(
      "sum",
      inPeriod,
      (one) => `max_over_time(${one}${inPeriod}) > 0 unless max_over_time(${one}${beforePeriod})`,
    ),
    recounted: counters.map((counter) => slices.map((slice) => by("count", inSlice(counter, slice)))),
    restarted: each("count", window, (one) => `max_over_time(${one}${window}) > 0 and ${ON_PROCESS} ${hasRestarted}`),
    rose: each("sum", window, (one) => `increase(${one}${window})`),
  };
}

function coverageQueries(
  { alive, witness }: Counters,
  isOwn: boolean,
  select: Writer["select"],
  grid: Grid,
): Pick<Queries, "steps" | "fewest"> {
  const { period, step } = grid;
  const inStep = (selector: string): string => `max_over_time(${select(selector)}[${step}s])`;
  const reports = witness ? witnessed(inStep(alive), inStep(witness)) : inStep(alive);
  // A pod that is scraped twice is one replica. So each job counts apart, and by pod where it names one.
  const groups = [...(isOwn ? [] : ["namespace", "workload", "via"]), "job", ...CLUSTER_LABELS].join(", ");
  const byService = `label_replace(label_replace(${withWorkload(reports)}, "via", "$1", "service", "(.*)"), "via", "", "workload", ".+")`;
  const named = isOwn ? reports : byService;
  const replicas = `label_replace(label_replace(${named}, "replica", "$1", "instance", "(.*)"), "replica", "$1", "pod", "(.+)")`;
  const inEachStep = (series: string): string =>
    `count by (${groups}) (${series})[${period}s:${step}s]${offsetOf(grid)}`;
  return {
    steps: `count_over_time(${inEachStep(named)})`,
    fewest: `min_over_time(${inEachStep(`count by (${groups}, replica) (${replicas})`)})`,
  };
}

/** Each replica must have the counter, unless another program counts for them all, as a gateway does. */
function witnessed(reports: string, witness: string): string {
  return `${reports} and ${ON_PROCESS} ${witness} or ${reports} and on () (${witness} unless ${ON_PROCESS} ${reports})`;
}

/** By period: how many replicas each workload was meant to have, where kube-state-metrics is there to say. */
export function replicasQuery(matchers: readonly string[], grid: Grid): string {
  const wanted = (metric: string, label: string): string =>
    `max by (namespace, workload) (label_replace(max_over_time(${narrowed(metric, matchers)}[${grid.period}s]${offsetOf(grid)}), "workload", "$1", "${label}", "(.*)"))`;
  return `${wanted("kube_deployment_spec_replicas", "deployment")} or ${wanted("kube_statefulset_replicas", "statefulset")}`;
}

/** Pods come and go, so each series is labelled with the workload that its pod is named after. */
function withWorkload(expression: string): string {
  return `label_replace(${expression}, "workload", "$1$2", "pod", "${POD_NAME}")`;
}
