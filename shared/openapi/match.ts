import type { FeatureSpec } from "../api/feature-service.ts";
import type { KubeObject } from "../kubernetes/objects/object.ts";
import type { ObjectType } from "../kubernetes/objects/resources.ts";
import { groupBy } from "../util/collections.ts";
import { ANY, parsePath } from "../util/field-path.ts";
import { digest } from "../util/json.ts";
import { readDefinitions, type Definition } from "./definition.ts";
import { holdsForDocument, matchingOperations } from "./inheritance.ts";
import { skim } from "./skim.ts";
import { UnreadableError, type TextProblem } from "./unreadable.ts";
import { matcherOf, Walker, type Matcher } from "./walker.ts";
import type { EventSelector } from "./yaml.ts";

/** What the rules found in one definition or object. Of a definition's text, it keeps only short names. */
export interface MatchResult {
  /** Where each feature's rules matched. */
  matches: [feature: string, at: string[]][];
  /** The names under `x-housekeeper.features`. */
  requested: string[];
  /** Features whose rules ran into something that cannot be followed. */
  undecided: [feature: string, cause: string][];
  /** Set if the definition is unreadable. It then has nothing else. */
  problem?: TextProblem;
}

interface CompiledRule extends Matcher {
  feature: string;
}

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
  const all = features.flatMap(({ id, spec }) => (spec.neededWhen ?? []).map((rule) => ({ feature: id, ...rule })));
  const onDefinitions = all.filter((rule) => !rule.object);
  const firstSteps = onDefinitions.map((rule) => parsePath((rule.operation ?? rule.document)?.path ?? "")?.[0]);
  const firstKeys = new Set(firstSteps.filter((step) => typeof step === "string"));
  return {
    operation: all.flatMap(({ feature, operation }) => (operation ? { feature, ...matcherOf(operation) } : [])),
    document: all.flatMap(({ feature, document }) => (document ? { feature, ...matcherOf(document) } : [])),
    object: all.flatMap(({ feature, object }) => (object ? { feature, ...object, ...matcherOf(object) } : [])),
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
  let result: MatchResult;
  try {
    result = evaluate(readDefinitions(text, select), rules);
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error;
    result = unreadable(error.problem);
  }
  // The parser's strings are slices of the text, and would keep all of it in memory.
  return isEmptyResult(result) ? result : structuredClone(result);
}

function evaluate(definitions: Definition[], rules: Rules): MatchResult {
  const found: Found[] = [];
  const undecided = new Map<string, string>();
  for (const { root, operations } of definitions) {
    const attempt = (rule: CompiledRule, places: (walker: Walker) => string[]): void => {
      try {
        for (const at of places(new Walker(root))) found.push({ feature: rule.feature, at });
      } catch (error) {
        if (!(error instanceof UnreadableError)) throw error;
        undecided.set(rule.feature, `the rule on ${rule.path} cannot be tried: ${error.message}`);
      }
    };
    for (const rule of rules.document) {
      attempt(rule, (walker) => (holdsForDocument(walker, root, rule) ? [rule.path] : []));
    }
    for (const rule of rules.operation) {
      attempt(rule, (walker) => matchingOperations(walker, operations, rule).map(({ name }) => name));
    }
  }
  const requested = [...new Set(definitions.flatMap((definition) => definition.requested))];
  return { matches: byFeature(found), requested, undecided: [...undecided] };
}

export function evaluateObject(object: KubeObject, rules: readonly ObjectRule[]): MatchResult {
  const found = rules
    .filter((rule) => new Walker().holds(object, rule.steps, rule))
    .map(({ feature, path }) => ({ feature, at: path }));
  return { matches: byFeature(found), requested: [], undecided: [] };
}

interface Found {
  feature: string;
  at: string;
}

function byFeature(found: Found[]): MatchResult["matches"] {
  const groups = groupBy(found, ({ feature }) => feature);
  return [...groups].map(([feature, places]) => [feature, [...new Set(places.map(({ at }) => at))]]);
}
