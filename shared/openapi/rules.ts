import { matcherOf, type Matcher } from "./walker.ts";
import type { ObjectType } from "../kubernetes/objects/resources.ts";
import type { EventSelector } from "./yaml.ts";
import { allRules, type FeatureSpec } from "../api/feature-service.ts";
import { ruleId } from "../api/rule.ts";
import { ANY } from "../util/field-path.ts";
import { dialectOf } from "./dialects/index.ts";
import { digest } from "../util/json.ts";
import { skim } from "./skim.ts";
import { isRoute } from "../addresses/routes.ts";
import { groupKindOf, type KubeObject } from "../kubernetes/objects/object.ts";

export interface CompiledRule extends Matcher {
  feature: string;
  id: string;
  /** Set for a rule of `unknownWhen`. */
  isUncertain: boolean;
}

export interface ObjectRule extends CompiledRule, ObjectType {
  plural?: string;
  referenceGrant?: boolean;
}

export interface Rules {
  operation: CompiledRule[];
  document: CompiledRule[];
  object: ObjectRule[];
  /** Equal for two sets of rules that give the same result on every definition. */
  fingerprint: string;
  /** The namespaces that rules on definitions point into. A definition's own namespace matters only if it is one of these. */
  namespaces: ReadonlySet<string>;
  /** Leaves out of a definition what none of these rules can reach. */
  shortCut?: EventSelector;
}

export function compileRules(
  features: readonly { id: string; spec: FeatureSpec; templates?: readonly { manifest: KubeObject }[] }[],
): Rules {
  const all = features.flatMap(({ id: feature, spec, templates = [] }) =>
    allRules(spec).map((rule, index) => {
      const isUncertain = index >= (spec.neededWhen?.length ?? 0);
      const routes = templates.map(({ manifest }) => manifest).filter((one) => isRoute(groupKindOf(one)));
      return { rule, routes, identity: { feature, id: ruleId(rule), isUncertain } };
    }),
  );
  const compiled = (sort: "operation" | "document"): CompiledRule[] =>
    all.flatMap(({ rule, routes, identity }) => (rule[sort] ? { ...identity, ...matcherOf(rule[sort], routes) } : []));
  const [operation, document] = [compiled("operation"), compiled("document")];
  const onDefinitions = [...operation, ...document];

  const firstSteps = new Set(onDefinitions.map(({ steps }) => steps[0] ?? ANY));
  const dialects = [...new Set(onDefinitions.map(({ steps }) => dialectOf(steps)))];
  const isWanted = (key: string): boolean => firstSteps.has(key) || dialects.some(({ readsKey }) => readsKey(key));
  return {
    operation,
    document,
    object: all.flatMap(({ rule: { object }, routes, identity }) =>
      object ? { ...identity, ...object, ...matcherOf(object, routes) } : [],
    ),
    fingerprint: digest(all.filter(({ rule }) => !rule.object)),
    namespaces: new Set(
      onDefinitions.flatMap((rule) => [rule, ...rule.where]).flatMap(({ service }) => service?.namespace ?? []),
    ),
    shortCut: firstSteps.has(ANY) ? undefined : (events, source) => skim(events, source, isWanted),
  };
}
