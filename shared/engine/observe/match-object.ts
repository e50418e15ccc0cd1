import type { ObjectRule, Rules } from "../../openapi/rules.ts";
import {
  evaluateObject,
  isEmptyResult,
  unreadable,
  type DefinitionOptions,
  type FeatureMatch,
  type MatchResult,
} from "../../openapi/match.ts";
import { TextKeeper } from "./text-keeper.ts";
import { refOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import type { DefinitionSource, RawDefinition } from "../../reading/definition-sources.ts";
import { isBookkeeping, type SourceMatch } from "../snapshot/snapshot.ts";
import { pointedAtBy } from "../../openapi/walker.ts";
import { featureOf, isOurs, unitIdOf } from "../../features/ownership.ts";
import { releaseIdentityOf } from "../../kubernetes/objects/release.ts";
import { NEEDS_LISTED, type Subject } from "../../api/report.ts";
import { OBJECT_LIMITS, ObjectBudget } from "../../openapi/object-budget.ts";
import { sortedBy } from "../../util/collections.ts";
import { sparedBy, type Clues } from "./clues.ts";
import { SEARCH_LIMITS } from "../../add-ons/limits.ts";
import { searchedPartOf } from "../../addresses/fields.ts";
import { messageOf } from "../../util/errors.ts";
import { isNestedDeeperThan } from "../../util/json.ts";
import { clip } from "../../util/text.ts";

export interface Evaluator {
  rules: Rules;
  evaluate: (text: string, holder: DefinitionOptions) => MatchResult;
  keeper: TextKeeper;
  clues: readonly Clues[];
}

/** What the rules find in one object. Whatever goes wrong with it is that object's problem, and does not end the list. */
export function matchObject(...given: Parameters<typeof matchReadable>): SourceMatch[] {
  const [object, sources, rules] = given;
  if (object.metadata.deletionTimestamp) return [];
  let reason = `it is nested more than ${SEARCH_LIMITS.nesting} levels deep`;
  try {
    if (!isNestedDeeperThan(SEARCH_LIMITS.nesting, searchedPartOf(object))) return matchReadable(...given);
  } catch (error) {
    reason = `reading it failed with "${clip(messageOf(error), 100)}"`;
  }
  const undecided = rules.map(({ feature }): [string, string] => [feature, reason]);
  const result = { ...unreadable({ reason }), undecided, ...(sources.length === 0 && { problem: undefined }) };
  // As a definition, it can be listed in excludedSources.
  return [{ source: refOf(object), uid: object.metadata.uid, isDefinition: true, result }];
}

/** In each definition that it holds, and in the object itself. */
function matchReadable(
  object: KubeObject,
  sources: readonly DefinitionSource[],
  rules: readonly ObjectRule[],
  evaluator: Evaluator,
): SourceMatch[] {
  const source = refOf(object);
  const definitions = sources.flatMap((from) =>
    from.definitionsIn(object).map((raw) => ({ ...raw, sourceId: from.id })),
  );
  const matches = withFewPlaces(
    matchDefinitions(
      source,
      sortedBy(definitions, ({ key = "" }) => key),
      evaluator,
    ),
  );
  const result = evaluateObject(object, isBookkeeping(object) ? rules.filter((rule) => !pointedAtBy(rule)) : rules);
  if (!isEmptyResult(result)) matches.push({ source, isDefinition: false, result });
  const owner = isOurs(object) ? unitIdOf(object) : undefined;
  const release = matches.length > 0 ? releaseIdentityOf(object) : undefined;
  const spares = matches.some((match) => match.result.problem) ? sparedIn(object, definitions, evaluator) : [];
  return matches.map((match) => ({
    ...match,
    ...(spares.length > 0 && { spares }),
    uid: object.metadata.uid,
    ...(owner?.instance && { madeBy: featureOf(object) }),
    ...(release && { release }),
  }));
}

/** Bytes that cannot be decoded may hold anything. */
function sparedIn(object: KubeObject, definitions: readonly RawDefinition[], { clues }: Evaluator): string[] {
  if (clues.length === 0 || (object.binaryData && definitions.some((raw) => "problem" in raw))) return [];
  const decoded = definitions.flatMap((raw) => ("text" in raw && raw.path?.[0] === "binaryData" ? raw.text : []));
  const { metadata, binaryData: _binaryData, ...content } = object;
  return sparedBy([JSON.stringify([content, metadata.annotations]), ...decoded].join("\n"), clues);
}

/** Past a limit the object as a whole is unreadable. What was read until then still counts, so installing goes on. */
function matchDefinitions(source: Subject, definitions: readonly RawDefinition[], evaluator: Evaluator): SourceMatch[] {
  const refusal = (reason: string): SourceMatch[] => matchDefinition(source, { problem: { reason } }, evaluator);
  if (definitions.length > OBJECT_LIMITS.definitions) {
    return refusal(
      `it holds ${definitions.length} definitions, and the limit is ${OBJECT_LIMITS.definitions}; split it`,
    );
  }
  const budget = new ObjectBudget(definitions.flatMap((raw) => ("text" in raw ? raw.text : [])));
  const matches: SourceMatch[] = [];
  for (const raw of definitions) {
    const tooLarge = "text" in raw && budget.admit(raw.text);
    if (tooLarge) return [...matches, ...refusal(tooLarge)];
    const result = resultOf(source, raw, evaluator);
    const exceeded = budget.spend(result.usage);
    if (exceeded) return [...matches, ...refusal(exceeded)];
    matches.push(...matchDefinition(source, raw, evaluator, result));
  }
  return matches;
}

function resultOf(source: Subject, raw: RawDefinition, { evaluate }: Evaluator): MatchResult {
  const holder = "kind" in source ? { namespace: source.namespace } : { isFile: true };
  return "text" in raw ? evaluate(raw.text, holder) : unreadable(raw.problem);
}

export function matchDefinition(
  source: Subject,
  raw: RawDefinition,
  evaluator: Evaluator,
  result = resultOf(source, raw, evaluator),
): SourceMatch[] {
  const { key, path, sourceId } = raw;
  if (isEmptyResult(result) && (result.isCompanion || !evaluator.keeper.wantsEveryDefinition)) return [];
  const match: SourceMatch = { source, key, path, sourceId, isDefinition: true, result };
  return ["text" in raw ? { ...match, text: evaluator.keeper.keep(match, raw.text) } : match];
}

/** A report lists only the first few places, so an object's later definitions keep one each. They are still counted. */
function withFewPlaces(matches: SourceMatch[]): SourceMatch[] {
  const listed = new Map<string, number>();
  const shortened = (match: FeatureMatch): FeatureMatch => {
    const before = listed.get(match.feature) ?? 0;
    listed.set(match.feature, before + match.places.length);
    return before < NEEDS_LISTED ? match : { ...match, places: match.places.slice(0, 1) };
  };
  return sortedBy(matches, ({ key = "" }) => key).map((match) => ({
    ...match,
    result: { ...match.result, matches: match.result.matches.map(shortened) },
  }));
}
