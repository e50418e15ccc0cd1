import pMap from "p-map";
import type { Grid } from "./grid.ts";
import { queriesFor, type Queries } from "./queries.ts";
import type { Answer } from "./reply.ts";
import type { Subject, Way } from "./subject.ts";
import { hasSeveralPods, judge, seriesAbout, type Answers } from "./verdict.ts";

export type Ask = (query: string, byPeriod: boolean) => Promise<Answer>;

export interface Inquiry {
  ask: Ask;
  grid: Grid;
  /** Those that pick this cluster out of a shared store. */
  matchers: string[];
  replicas: Answer;
  clusters: Answer;
}

/** Through the API server, these share its connections with the pass. */
const QUERIES_AT_ONCE = 4;
export const NOT_ASKED: Answer = { query: "", series: new Map() };

/**
 * What Prometheus has on subjects that are measured in one way. Two of the queries cost it more than all the rest, so
 * each is asked only about the subjects whose verdict it could change.
 */
export async function answersOn(
  subjects: readonly Subject[],
  way: Way,
  { ask, grid, matchers, replicas, clusters }: Inquiry,
): Promise<Answers> {
  const { counters, isOwn } = way;
  const queriesOn = (some: readonly Subject[]): Queries =>
    queriesFor(counters, { isOwn, matchers, namespaces: some.map(({ namespace }) => namespace) }, grid);
  const askAll = (all: string[], byPeriod: boolean): Promise<Answer[]> =>
    pMap(all, (query) => ask(query, byPeriod), { concurrency: QUERIES_AT_ONCE });

  const queries = queriesOn(subjects);
  const replicated = subjects.filter((subject) => hasSeveralPods(subject, replicas));
  const [steps, fewest, used] = await Promise.all([
    ask(queries.steps, true),
    replicated.length > 0 ? ask(queriesOn(replicated).fewest, true) : NOT_ASKED,
    askAll(queries.used, true),
  ]);
  const [appeared, rose] = await Promise.all([askAll(queries.appeared, true), askAll(queries.rose, false)]);
  const answers = {
    used,
    appeared,
    rose,
    steps,
    fewest,
    replicas,
    clusters,
    recounted: [],
    caveats: [],
    unlabelled: NOT_ASKED,
  };

  const silent = subjects.filter((subject) => judge(subject, way, answers, grid).state !== "active");
  if (silent.length === 0) return answers;
  const next = queriesOn(silent);
  const isAnyMissing = !isOwn && silent.some((subject) => seriesAbout(subject, way, steps).length === 0);
  const [restarted, caveats, unlabelled] = await Promise.all([
    askAll(next.restarted, false),
    askAll(next.caveats, false),
    isAnyMissing ? ask(next.unlabelled, false) : NOT_ASKED,
  ]);
  const recounts = restarted.flatMap((answer, counter) => {
    const suspects = silent.filter((one) => answer.doubt !== undefined || seriesAbout(one, way, answer).length > 0);
    return suspects.length > 0 ? (queriesOn(suspects).recounted[counter] ?? []) : [];
  });
  return { ...answers, caveats, unlabelled, recounted: await askAll(recounts, false) };
}
