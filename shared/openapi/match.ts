import { UnreadableError, type TextProblem } from "./unreadable.ts";
import { noUsage, type Usage } from "./usage.ts";
import { matcherOf, Walker, type Matcher } from "./walker.ts";
import type { ObjectType } from "../kubernetes/objects/resources.ts";
import type { EventSelector } from "./yaml.ts";
import type { FeatureSpec } from "../api/feature-service.ts";
import { ruleId } from "../api/rule.ts";
import { ANY, parsePath } from "../util/field-path.ts";
import { digest } from "../util/json.ts";
import { skim } from "./skim.ts";
import { readDefinitions, type Definition } from "./definition.ts";
import { holdsForDocument, matchingOperations } from "./inheritance.ts";
import { clip } from "../util/text.ts";
import type { KubeObject } from "../kubernetes/objects/object.ts";
import { groupBy } from "../util/collections.ts";
import { NEEDS_LISTED } from "../api/report.ts";

/** What the rules found in one definition or object. Of a definition's text, it keeps only short names. */
export interface MatchResult {
  matches: FeatureMatch[];
  /** The names under `x-housekeeper.features`. */
  requested: string[];
  /** Features whose rules ran into something that cannot be followed. */
  undecided: [feature: string, cause: string][];
  /** Set if the definition is unreadable. It then has nothing else. */
  problem?: TextProblem;
  usage?: Usage;
}

/** Where one feature's rules matched. */
export interface FeatureMatch {
  feature: string;
  /** The first few places: as many as a report lists. */
  places: string[];
  count: number;
  /** The ids of the rules that matched. */
  rules: string[];
}

interface CompiledRule extends Matcher {
  feature: string;
  id: string;
}

export const MAX_REQUESTED = 200;
/** No feature has a longer name. */
const MAX_NAME_LENGTH = 254;

export interface ObjectRule extends CompiledRule, ObjectType {}

export interface Rules {
  operation: CompiledRule[];
  document: CompiledRule[];
  object: ObjectRule[];
  /** Equal for two sets of rules that give the same result on every definition. */
  fingerprint: string;
  /** Leaves out of a definition what none of these rules can reach. */
  shortCut?: EventSelector;
}

export function compileRules(features: readonly { id: string; spec: FeatureSpec }[]): Rules {
  const all = features.flatMap(({ id, spec }) =>
    (spec.neededWhen ?? []).map((rule) => ({ feature: id, id: ruleId(rule), ...rule })),
  );
  const onDefinitions = all.filter((rule) => !rule.object);
  const firstSteps = onDefinitions.map((rule) => parsePath((rule.operation ?? rule.document)?.path ?? "")?.[0]);
  const firstKeys = new Set(firstSteps.filter((step) => typeof step === "string"));
  return {
    operation: all.flatMap(({ feature, id, operation }) => (operation ? { feature, id, ...matcherOf(operation) } : [])),
    document: all.flatMap(({ feature, id, document }) => (document ? { feature, id, ...matcherOf(document) } : [])),
    object: all.flatMap(({ feature, id, object }) => (object ? { feature, id, ...object, ...matcherOf(object) } : [])),
    fingerprint: digest(onDefinitions),
    shortCut: firstSteps.includes(ANY) ? undefined : (events, source) => skim(events, source, firstKeys),
  };
}

export function unreadable(problem: TextProblem): MatchResult {
  return { matches: [], requested: [], undecided: [], problem };
}

export function isEmptyResult({ matches, requested, undecided, problem }: MatchResult): boolean {
  return problem === undefined && matches.length + requested.length + undecided.length === 0;
}

export function evaluateDefinition(text: string, rules: Rules, select?: EventSelector): MatchResult {
  const usage = noUsage();
  let result: MatchResult;
  try {
    result = evaluate(readDefinitions(text, select, usage), rules, usage);
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error;
    result = unreadable(error.problem);
  }
  // The parser's strings are slices of the text, and would keep all of it in memory.
  return { ...(isEmptyResult(result) ? result : structuredClone(result)), usage };
}

function evaluate(definitions: Definition[], rules: Rules, usage: Usage): MatchResult {
  const found: Found[] = [];
  const undecided = new Map<string, string>();
  const attempt = (rule: CompiledRule, placesIn: (definition: Definition, walker: Walker) => string[]): void => {
    const counter = { visits: 0 };
    for (const definition of definitions) {
      try {
        found.push({ rule, places: placesIn(definition, new Walker(definition.root, counter)) });
      } catch (error) {
        if (!(error instanceof UnreadableError)) throw error;
        undecided.set(rule.feature, `the rule on ${rule.path} cannot be tried: ${error.message}`);
      }
    }
    usage.visits = Math.max(usage.visits, counter.visits);
  };
  for (const rule of rules.document) {
    attempt(rule, ({ root }, walker) => (holdsForDocument(walker, root, rule) ? [rule.path] : []));
  }
  for (const rule of rules.operation) {
    attempt(rule, ({ operations }, walker) => matchingOperations(walker, operations, rule).map(({ name }) => name));
  }
  const requested = [...new Set(definitions.flatMap((definition) => definition.requested))];
  if (requested.length > MAX_REQUESTED)
    throw new UnreadableError(`x-housekeeper names more than ${MAX_REQUESTED} features`);
  return {
    matches: byFeature(found),
    requested: requested.map((name) => clip(name, MAX_NAME_LENGTH)),
    undecided: [...undecided],
  };
}

export function evaluateObject(object: KubeObject, rules: readonly ObjectRule[]): MatchResult {
  const found = rules
    .filter((rule) => new Walker().holds(object, rule.steps, rule))
    .map((rule) => ({ rule, places: [rule.path] }));
  return { matches: byFeature(found), requested: [], undecided: [] };
}

interface Found {
  rule: CompiledRule;
  places: string[];
}

function byFeature(found: Found[]): FeatureMatch[] {
  const groups = groupBy(
    found.filter(({ places }) => places.length > 0),
    ({ rule }) => rule.feature,
  );
  return [...groups].map(([feature, group]) => {
    const places = [...new Set(group.flatMap((one) => one.places))];
    const rules = [...new Set(group.map(({ rule }) => rule.id))];
    return { feature, places: places.slice(0, NEEDS_LISTED), count: places.length, rules };
  });
}
