import type { Settings } from "../api/settings.ts";
import type { ObjectType } from "../kubernetes/objects/resources.ts";
import type { ObjectRule, Rules } from "../openapi/rules.ts";
import { definitionSources, type DefinitionSource, type RawDefinition } from "./definition-sources.ts";
import { groupBy } from "../util/collections.ts";

/** A definition from a file, which no object holds. */
export type BareDefinition = RawDefinition & { file: string };

/** One list, which serves every definition source and object rule on its kind. */
export interface SourceQuery {
  type: DefinitionSource["type"];
  plural?: string;
  labels?: Record<string, string>;
  sources: DefinitionSource[];
  rules: ObjectRule[];
}

export function sourceQueries(settings: Settings, rules: Rules): SourceQuery[] {
  const queries: SourceQuery[] = [
    ...definitionSources(settings).map((source) => ({ ...source, sources: [source], rules: [] })),
    ...rules.object.map((rule) => ({ type: typeOf(rule), plural: rule.plural, sources: [], rules: [rule] })),
  ];
  const groups = groupBy(queries, ({ type, labels }) => JSON.stringify([typeOf(type), labels]));
  return [...groups.values()].map((group) =>
    group.reduce((a, b) => ({
      ...a,
      plural: a.plural ?? b.plural,
      sources: [...a.sources, ...b.sources],
      rules: [...a.rules, ...b.rules],
    })),
  );
}

function typeOf({ apiVersion, kind }: ObjectType): ObjectType {
  return { apiVersion, kind };
}
