import { groupBy } from "../util/collections.ts";
import { asArray, asObject, getIn, objectsIn, type JsonObject } from "../util/json.ts";

/** From a store's JSON to an `Answer`. */

export interface Series {
  labels: Record<string, string | undefined>;
  /** By period, or one for the whole window. It has holes where there was no result. */
  values: (number | undefined)[];
}

export interface Answer {
  query: string;
  /** By namespace. The series of a feature's own selectors stand under "". */
  series: ReadonlyMap<string, Series[]>;
  /** Why the answer is missing or may be partial. What it does show is still true. */
  doubt?: string;
  /** Set if there was no answer at all. */
  hasFailed?: boolean;
  /** Set if that is because the store ran the query at other times than ours. */
  isShifted?: boolean;
}

const CLOCK = "housekeeper_clock";
const SHIFTED =
  "Prometheus answered for other times than it was asked about; give the address of the querier behind its front end or cache";

/** Adds a series whose values are the times at which the query ran. So even an empty result says what it covers. */
export function withClock(query: string): string {
  return `(${query}) or label_replace(vector(time()), "${CLOCK}", "1", "", "")`;
}

/** `times` are those that were asked for. `quote` makes the store's own words fit to print. */
export function answerIn(body: JsonObject, times: number[], quote: (text: string) => string): Omit<Answer, "query"> {
  const result = getIn(body, ["data", "result"]);
  if (body.status !== "success" || !Array.isArray(result)) throw new Error("the answer is JSON, but not Prometheus's");
  const all = objectsIn(result).map((one) => seriesOf(one, times));
  const clock = all.find(({ labels }) => labels[CLOCK]);
  const series = all.filter((one) => one !== clock);

  const isSpoilt = series.some(({ values }) => values.some((value) => !Number.isFinite(value)));
  const hasHistogram = objectsIn(result).some(({ histogram, histograms }) => histogram ?? histograms);
  const cause = isSpoilt || hasHistogram ? "a value is not a number" : warningIn(body);
  const doubt = cause && `Prometheus's answer may be partial (${quote(cause)}); put that right`;

  // An index of -1 is a sample at a time that we did not ask about.
  if (all.some(({ values }) => (-1) in values) || times.some((time, index) => clock?.values[index] !== time))
    return { series: new Map(), hasFailed: true, isShifted: true, doubt: doubt ?? SHIFTED };
  return { series: groupBy(series, ({ labels }) => labels.namespace ?? ""), ...(doubt && { doubt }) };
}

function seriesOf({ metric, value, values }: JsonObject, times: number[]): Series {
  const byPeriod: Series["values"] = [];
  for (const [time, count] of (value ? [value] : asArray(values)).map(asArray))
    byPeriod[times.indexOf(Number(time))] = Number(count);
  return { labels: asObject(metric) as Series["labels"], values: byPeriod };
}

/** Prometheus 2.53 and Thanos put remarks on the query among the warnings. Only one about samples left out matters. */
function warningIn({ isPartial, warnings, infos }: JsonObject): string | undefined {
  if (isPartial === true) return "some stores did not answer";
  const textsOf = (list: unknown): string[] => [list ?? []].flat().map((one) => JSON.stringify(one));
  const dropsSamples = (text: string): boolean => /\b(ignored|omitted|incompatible)\b/.test(text);
  return (
    textsOf(warnings).find((text) => !text.startsWith('"PromQL info:') || dropsSamples(text)) ??
    textsOf(infos).find(dropsSamples)
  );
}
