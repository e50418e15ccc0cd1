import { UnreadableError, type TextProblem } from "./document/unreadable.ts";
import { noUsage, type Usage } from "./usage.ts";
import { NEEDS_LISTED, type Need } from "../api/report.ts";
import type { ParseOptions } from "./yaml.ts";
import type { CompiledRule, ObjectRule, Rules } from "./rules.ts";
import { readDefinitions, type Definition } from "./definition.ts";
import { MAX_VISITS, pointedAtBy, Walker, type Hit } from "./walker.ts";
import { findInDocument, operationFinder } from "./inheritance.ts";
import { clip } from "../util/text.ts";
import type { KubeObject } from "../kubernetes/objects/object.ts";
import { mayMention } from "../addresses/address-book.ts";
import { ANY, formatPath } from "../util/field-path.ts";
import { groupBy, uniqueBy } from "../util/collections.ts";
import { getIn } from "../util/json.ts";

/** What the rules found in one definition or object. Of a definition's text, it keeps only short names. */
export interface MatchResult {
  matches: FeatureMatch[];
  /** The names under `x-housekeeper.features`. */
  requested: string[];
  /** Features whose rules ran into something that cannot be followed. */
  undecided: [feature: string, cause: string][];
  /** Set if the definition is unreadable. It then has nothing else. */
  problem?: TextProblem;
  /** Set if the text holds an Overlay, which was passed over. */
  hasOverlay?: boolean;
  /** Set if it holds nothing but documents that go with a definition. */
  isCompanion?: boolean;
  usage?: Usage;
}

/** Where one feature's rules matched. */
export interface FeatureMatch {
  feature: string;
  /** Set if they are rules of `unknownWhen`. */
  isUncertain: boolean;
  /** The first few places: as many as a report lists. */
  places: Place[];
  count: number;
  /** The ids of the rules that matched. */
  rules: string[];
}

type Place = Pick<Need, "at" | "field">;

export const MAX_REQUESTED = 200;
/** No feature has a longer name. */
const MAX_NAME_LENGTH = 254;
const MAX_FIELD_LENGTH = 200;

export function unreadable(problem: TextProblem): MatchResult {
  return { matches: [], requested: [], undecided: [], problem };
}

export function isEmptyResult({ matches, requested, undecided, problem, hasOverlay }: MatchResult): boolean {
  return problem === undefined && !hasOverlay && matches.length + requested.length + undecided.length === 0;
}

export interface DefinitionOptions extends Pick<ParseOptions, "select" | "isFile"> {
  /** The namespace of the object that holds the definition. */
  namespace?: string;
}

export function evaluateDefinition(
  text: string,
  rules: Rules,
  { namespace, ...options }: DefinitionOptions = {},
): MatchResult {
  const usage = noUsage();
  let result: MatchResult;
  try {
    const found: Pick<MatchResult, "hasOverlay"> = {};
    const definitions = readDefinitions(text, { ...options, usage, onOverlay: () => (found.hasOverlay = true) });
    result = {
      ...evaluate(definitions, rules, usage, namespace),
      ...found,
      ...(definitions.length === 0 && { isCompanion: true }),
    };
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error;
    result = unreadable(error.problem);
  }
  // The parser's strings are slices of the text, and would keep all of it in memory.
  return { ...(isEmptyResult(result) ? result : structuredClone(result)), usage };
}

function evaluate(definitions: Definition[], rules: Rules, usage: Usage, namespace: string | undefined): MatchResult {
  const found: Found[] = [];
  const undecided = new Map<string, string>();
  for (const rule of [...rules.document, ...rules.operation]) {
    const counter = { visits: 0 };
    const places: Place[] = [];
    // Doubt in one operation must not hide a match in another.
    const attempt = (find: () => Hit | undefined, placeOf: (hit: Hit) => Place): void => {
      try {
        const hit = counter.visits > MAX_VISITS ? undefined : find();
        if (hit) places.push(placeOf(hit));
      } catch (error) {
        if (!(error instanceof UnreadableError)) throw error;
        undecided.set(rule.feature, `the rule on ${rule.path ?? "the whole"} cannot be tried: ${error.message}`);
      }
    };
    for (const { root, operations } of definitions) {
      const walker = new Walker({ definitionRoot: root, namespace, counter });
      if (rules.document.includes(rule))
        attempt(
          () => findInDocument(walker, root, rule),
          (hit) => placeOfHit(rule, hit),
        );
      else {
        const find = operationFinder(walker, rule);
        for (const operation of operations) {
          attempt(
            () => find(operation),
            ({ address }) => ({ at: operation.name, ...(address?.length && { field: fieldAt(address) }) }),
          );
        }
      }
    }
    found.push({ rule, places });
    usage.visits = Math.max(usage.visits, counter.visits);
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
  let text: string | undefined;
  const undecided = new Map<string, string>();
  const found = rules.flatMap((rule) => {
    if (object.apiVersion !== rule.apiVersion && lacksFieldOf(object, rule)) {
      undecided.set(
        rule.feature,
        `it is served as ${object.apiVersion}, and has no ${rule.path} for the rule on ${rule.apiVersion}`,
      );
      return [];
    }
    // Most objects never mention the Service, which one search of their text shows for far less than a walk.
    const service = pointedAtBy(rule);
    if (service && !mayMention((text ??= JSON.stringify(object).toLowerCase()), service)) return [];
    const hit = new Walker({ objectRoot: object, namespace: object.metadata.namespace }).find(object, rule.steps, rule);
    return hit ? { rule, places: [placeOfHit(rule, hit)] } : [];
  });
  return { matches: byFeature(found), requested: [], undecided: [...undecided] };
}

/** A rule follows its kind to another version, in which its field may have moved. */
function lacksFieldOf(object: KubeObject, { steps }: ObjectRule): boolean {
  const end = steps.indexOf(ANY);
  const leading = (end < 0 ? steps : steps.slice(0, end)).map(String);
  return getIn(object, leading) === undefined;
}

function fieldAt(address: readonly PropertyKey[]): string {
  return clip(formatPath(address), MAX_FIELD_LENGTH);
}

function placeOfHit({ path, where }: CompiledRule, { address }: Hit): Place {
  return { at: address?.length ? fieldAt(address) : (path ?? where.at(-1)?.path ?? "the whole") };
}

interface Found {
  rule: CompiledRule;
  places: Place[];
}

function byFeature(found: Found[]): FeatureMatch[] {
  const groups = groupBy(
    found.filter(({ places }) => places.length > 0),
    ({ rule }) => `${rule.feature}\0${rule.isUncertain}`,
  );
  return [...groups.values()].flatMap((group) => {
    const places = uniqueBy(
      group.flatMap((one) => one.places),
      ({ at }) => at,
    );
    const rules = [...new Set(group.map(({ rule }) => rule.id))];
    return group.slice(0, 1).map(({ rule: { feature, isUncertain } }) => ({
      feature,
      isUncertain,
      places: places.slice(0, NEEDS_LISTED),
      count: places.length,
      rules,
    }));
  });
}
