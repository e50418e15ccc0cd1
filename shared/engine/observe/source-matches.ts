import { failureOf, type Listing, type Reader } from "../../reading/reader.ts";
import { type SourceMatch } from "../snapshot/snapshot.ts";
import { matchDefinition, matchObject, type Evaluator } from "./match-object.ts";
import { readsDefinitions } from "../../api/feature-service.ts";
import { isExcluded } from "../../api/settings.ts";
import { kindRef, type KubeObject, versionOf } from "../../kubernetes/objects/object.ts";
import type { Problem, Warning } from "../../api/report.ts";
import { describeTextProblem, type TextProblem } from "../../openapi/document/unreadable.ts";
import { charactersIn, type Evaluated, type SourceCache } from "../../reading/source-cache.ts";
import { digest } from "../../util/json.ts";
import { pointedAtBy } from "../../openapi/walker.ts";
import { failedListIssues, mergeIssues, type Configuration, type ReadIssues } from "../../reading/state.ts";
import { sourceQueries, type BareDefinition, type SourceQuery } from "../../reading/definition-sources.ts";
import { askerDigest } from "../../api/service-report.ts";
import { OVERLAY_WARNING } from "../../openapi/definition.ts";

/** What the rules found in one version of one object. */
interface Matched extends Evaluated {
  matches: SourceMatch[];
  /** Set if there are matches: what it takes to remember the object as an asker. */
  digest?: string;
}

/** For each kind. It bounds what many objects can cause together, as `OBJECT_LIMITS` does for one. */
export const MAX_MATCHES = 100_000;

/** Streams the definitions and the objects that rules name through the rules. Only the results are kept. */
export async function observeSourceMatches(
  reader: Reader,
  { settings, features }: Configuration,
  evaluator: Evaluator,
  bare: readonly BareDefinition[],
  cache: SourceCache,
  passBeganAt?: number,
): Promise<ReadIssues & { sourceMatches: SourceMatch[] }> {
  const readers = features.filter(({ spec }) => readsDefinitions(spec)).map(({ id }) => id);
  const queries = sourceQueries(settings, evaluator.rules);
  // With no feature, definitions give only warnings, so once in a pass is enough.
  const trustedSince = features.length === 0 ? passBeganAt : undefined;
  const lists = await Promise.all(
    queries.map((query) => listMatches(reader, query, evaluator, readers, cache, trustedSince)),
  );
  const all = [
    ...lists.flatMap(({ matches }) => matches),
    ...bare.flatMap((raw) => matchDefinition({ file: raw.file }, raw, evaluator)),
  ];
  const counts = ({ isDefinition, source }: SourceMatch): boolean =>
    !("kind" in source && isExcluded(settings, source, isDefinition));
  const sourceMatches = all.filter((match) => counts(match) && !match.result.isCompanion);
  const problems = sourceMatches.flatMap(problemsOf);
  const warnings = all.flatMap((match) => (counts(match) ? overlayWarning(match) : exclusionWarning(match)));
  return { ...mergeIssues(...lists.map(({ issues }) => issues), { problems, warnings }), sourceMatches };
}

async function listMatches(
  reader: Reader,
  query: SourceQuery,
  evaluator: Evaluator,
  readers: readonly string[],
  cache: SourceCache,
  trustedSince: number | undefined,
): Promise<{ matches: SourceMatch[]; issues: Partial<ReadIssues> }> {
  const { type, plural, labels, sources, rules } = query;
  const { keeper } = evaluator;
  let kept = 0;
  const evaluate = (object: KubeObject): Matched => {
    // What was not evaluated has no version, so that it is never reused.
    if (kept > MAX_MATCHES) return { version: "", matches: [], characters: 0 };
    const matches = matchObject(object, sources, rules, evaluator);
    kept += matches.length;
    const asker = matches.length > 0 ? askerDigest(object) : undefined;
    return { version: versionOf(object), matches, digest: asker, characters: charactersIn(object) };
  };
  const reuse = (earlier: Matched): Matched | undefined => {
    const matches = keeper.keepAgain(earlier.matches);
    return matches && { ...earlier, matches };
  };
  const fingerprint = digest([
    sources.length > 0 && [
      evaluator.rules.fingerprint,
      keeper.wantsEveryDefinition,
      sources.map(({ id }) => id),
      evaluator.clues,
    ],
    rules.map((rule) => [rule.feature, rule.id, rule.isUncertain, pointedAtBy(rule)?.hosts]),
  ]);
  const toList = { type, plural, labels, large: true, checkCrd: true, anyVersion: sources.length === 0 };
  const listed = await cache.list(reader, toList, { purpose: "rules", fingerprint, evaluate, reuse, trustedSince });
  kept = Math.max(
    kept,
    listed.items.reduce((total, { matches }) => total + matches.length, 0),
  );
  const message = `more than ${MAX_MATCHES} of its definitions ask for a feature or are unreadable, and the rest were not read`;
  const listing: Listing<unknown> = kept > MAX_MATCHES ? { items: [], state: "failed", message } : listed;
  const resource = listed.state === "complete" ? listed.resource : undefined;
  return {
    matches: listed.items.flatMap(({ matches, digest: asker = "" }) =>
      matches.map((match) => ({ ...match, origin: resource && { resource, digest: asker } })),
    ),
    issues: listIssues(query, listing, readers),
  };
}

/** `readers` are the features that any definition can bear on. */
function listIssues(
  { type, sources, rules }: SourceQuery,
  listing: Listing<unknown>,
  readers: readonly string[],
): Partial<ReadIssues> {
  const failure = failureOf(listing, type);
  if (failure === undefined) return {};
  const features = [...(sources.length > 0 ? readers : []), ...rules.map(({ feature }) => feature)];
  const named = sources.length > 0 ? "" : ` for the rules of ${[...new Set(features)].join(", ")}`;
  return failedListIssues(kindRef(type), `it could not be listed${named}: ${failure}`, { features, onlyDemand: true });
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
    ...(path && problem.line && { positions: [{ path, line: problem.line, message: problem.reason }] }),
  }));
}

function overlayWarning(match: SourceMatch): Warning[] {
  return match.result.hasOverlay
    ? [{ subject: match.source, reason: "Overlay", message: withKey(match, OVERLAY_WARNING) }]
    : [];
}

function exclusionWarning(match: SourceMatch): Warning[] {
  const asked = new Set([
    ...match.result.matches.flatMap(({ feature, isUncertain }) => (isUncertain ? [] : feature)),
    ...match.result.requested,
  ]);
  const message = `it is readable and asks for ${[...asked].join(", ")}, but is in excludedSources`;
  return asked.size > 0 ? [{ subject: match.source, reason: "ExcludedSource", message: withKey(match, message) }] : [];
}
