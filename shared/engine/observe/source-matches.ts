import { POSITIONS, type Problem, type Subject, type Warning } from "../../api/report.ts";
import type { Settings } from "../../api/settings.ts";
import { kindRef, refOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import type { ObjectType } from "../../kubernetes/objects/resources.ts";
import {
  evaluateObject,
  isEmptyResult,
  unreadable,
  type MatchResult,
  type ObjectRule,
  type Rules,
} from "../../openapi/match.ts";
import { describeTextProblem, type TextProblem } from "../../openapi/unreadable.ts";
import { groupBy } from "../../util/collections.ts";
import { isOurs, ownerOf } from "../features/ownership.ts";
import { failureOf, type Listing, type Reader } from "./reader.ts";
import { failedListIssues, mergeIssues, type ReadIssues, type SourceMatch } from "./snapshot.ts";
import { definitionSources, isExcluded, type DefinitionSource, type RawDefinition } from "./sources.ts";
import type { TextKeeper } from "./text-keeper.ts";

export interface Evaluator {
  rules: Rules;
  evaluate: (text: string) => MatchResult;
  keeper: TextKeeper;
}

/** A definition from a file, which no object holds. */
export type BareDefinition = RawDefinition & { file: string };

/** One list, which serves every definition source and object rule on its kind. */
interface SourceQuery {
  type: DefinitionSource["type"];
  labels?: Record<string, string>;
  sources: DefinitionSource[];
  rules: ObjectRule[];
}

/** Streams the definitions and the objects that rules name through the rules. Only the results are kept. */
export async function observeSourceMatches(
  reader: Reader,
  settings: Settings,
  evaluator: Evaluator,
  bare: readonly BareDefinition[],
): Promise<ReadIssues & { sourceMatches: SourceMatch[] }> {
  const lists = await Promise.all(
    sourceQueries(settings, evaluator.rules).map(async (query) => {
      const { type, labels } = query;
      const listing = await reader.list({ type, labels, large: true, checkCrd: true }, (object) =>
        matchObject(object, query, evaluator),
      );
      return { matches: listing.items.flat(), issues: listIssues(query, listing) };
    }),
  );
  const all = [
    ...lists.flatMap(({ matches }) => matches),
    ...bare.flatMap((raw) => matchDefinition({ file: raw.file }, raw, evaluator)),
  ];
  const counts = ({ isDefinition, source }: SourceMatch): boolean =>
    !(isDefinition && "kind" in source && isExcluded(settings, source));
  const sourceMatches = all.filter(counts);
  const problems = sourceMatches.flatMap(problemsOf);
  const warnings = all.filter((match) => !counts(match)).flatMap(exclusionWarning);
  return { ...mergeIssues(...lists.map(({ issues }) => issues), { problems, warnings }), sourceMatches };
}

function sourceQueries(settings: Settings, rules: Rules): SourceQuery[] {
  const queries: SourceQuery[] = [
    ...definitionSources(settings).map((source) => ({ ...source, sources: [source], rules: [] })),
    ...rules.object.map((rule) => ({ type: typeOf(rule), sources: [], rules: [rule] })),
  ];
  const groups = groupBy(queries, ({ type, labels }) => JSON.stringify([typeOf(type), labels]));
  return [...groups.values()].map((group) =>
    group.reduce((a, b) => ({ ...a, sources: [...a.sources, ...b.sources], rules: [...a.rules, ...b.rules] })),
  );
}

function typeOf({ apiVersion, kind }: ObjectType): ObjectType {
  return { apiVersion, kind };
}

function listIssues({ type, sources, rules }: SourceQuery, listing: Listing<unknown>): Partial<ReadIssues> {
  const failure = failureOf(listing, type);
  if (failure === undefined) return {};
  const features = sources.length > 0 ? "all" : rules.map(({ feature }) => feature);
  const named = features === "all" ? "" : ` for the rules of ${[...new Set(features)].join(", ")}`;
  return failedListIssues(kindRef(type), `it could not be listed${named}: ${failure}`, { features, onlyDemand: true });
}

function matchObject(
  object: KubeObject,
  { sources, rules }: SourceQuery,
  evaluator: Evaluator,
): SourceMatch[] | undefined {
  if (object.metadata.deletionTimestamp) return undefined;
  const source = refOf(object);
  const matches = sources
    .flatMap((from) => from.definitionsIn(object))
    .flatMap((raw) => matchDefinition(source, raw, evaluator));
  const result = evaluateObject(object, rules);
  if (!isEmptyResult(result)) matches.push({ source, isDefinition: false, result });
  if (matches.length === 0) return undefined;
  const owner = isOurs(object) ? ownerOf(object) : undefined;
  return owner?.instance ? matches.map((match) => ({ ...match, madeBy: owner.feature })) : matches;
}

function matchDefinition(source: Subject, raw: RawDefinition, { evaluate, keeper }: Evaluator): SourceMatch[] {
  const result = "text" in raw ? evaluate(raw.text) : unreadable(raw.problem);
  const match: SourceMatch = { source, key: raw.key, path: raw.path, isDefinition: true, result };
  if (isEmptyResult(result) && !keeper.wantsEveryDefinition) return [];
  return ["text" in raw && keeper.wantsText(match) ? { ...match, text: raw.text } : match];
}

function withKey({ key }: SourceMatch, message: string): string {
  return key === undefined ? message : `${key}: ${message}`;
}

function problemsOf(match: SourceMatch): Problem[] {
  const { source: subject, path, result } = match;
  const causes = new Set(result.undecided.map(([, cause]) => cause));
  const problems: TextProblem[] = result.problem ? [result.problem] : [...causes].map((reason) => ({ reason }));
  return problems.map((problem) => ({
    subject,
    reason: "UnreadableDefinition",
    message: withKey(match, describeTextProblem(problem)),
    ...(path && problem.line && { [POSITIONS]: [{ path, line: problem.line, message: problem.reason }] }),
  }));
}

function exclusionWarning(match: SourceMatch): Warning[] {
  const asked = new Set([...match.result.matches.map(([feature]) => feature), ...match.result.requested]);
  const message = `it is readable and asks for ${[...asked].join(", ")}, but is in excludedSources`;
  return asked.size > 0 ? [{ subject: match.source, reason: "ExcludedSource", message: withKey(match, message) }] : [];
}
