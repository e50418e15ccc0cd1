import { gunzipSync } from "node:zlib";
import { UnreadableError, type TextProblem } from "../openapi/document/unreadable.ts";
import { CONFIG_MAPS, type ObjectType, type Resource } from "../kubernetes/objects/resources.ts";
import type { KubeObject } from "../kubernetes/objects/object.ts";
import { sourceId, type Settings, type Source } from "../api/settings.ts";
import { DIALECTS } from "../openapi/dialects/index.ts";
import { LABEL } from "../api/names.ts";
import { parseFieldPath } from "../util/field-path.ts";
import { asObject, getIn, isObject } from "../util/json.ts";
import { decodeText, hasDataExtension } from "../openapi/text.ts";
import { LIMITS } from "../openapi/yaml.ts";
import { messageOf } from "../util/errors.ts";
import type { ObjectRule, Rules } from "../openapi/rules.ts";
import { groupBy } from "../util/collections.ts";

/** A definition as an object or a file holds it: its text, or why there is none. */
export type RawDefinition = {
  /** Tells the definitions of one source apart: a ConfigMap's key, or a configured source's field. */
  key?: string;
  /** The field that holds it. */
  path?: string[];
  sourceId?: string;
} & ({ text: string } | { problem: TextProblem });

export interface DefinitionSource {
  type: ObjectType | Resource;
  labels?: Record<string, string>;
  /** Set for a source from the settings. */
  id?: string;
  /** Whether the definition stands in the object's status, whose changes are otherwise ignored. */
  isInStatus?: boolean;
  definitionsIn(object: KubeObject): RawDefinition[];
}

export function definitionSources(settings: Settings): DefinitionSource[] {
  return [
    ...DIALECTS.flatMap(({ sources }) => sources).map(({ resource, path }) => ({
      type: resource,
      definitionsIn: (object: KubeObject) => inField(object, { path }),
    })),
    { type: CONFIG_MAPS, labels: { [LABEL.openapi]: "true" }, definitionsIn: inConfigMap },
    ...settings.sources.map((source) => ({
      type: { apiVersion: source.apiVersion, kind: source.kind },
      labels: source.labels,
      id: sourceId(source),
      isInStatus: parseFieldPath(source.path)?.[0] === "status",
      definitionsIn: (object: KubeObject) => inField(object, source).map((raw) => ({ ...raw, key: source.path })),
    })),
  ];
}

function inField(object: KubeObject, source: Pick<Source, "path" | "optional">): RawDefinition[] {
  const path = parseFieldPath(source.path) ?? [];
  const value = getIn(object, path) ?? undefined;
  if (typeof value === "string") return [{ path, text: value }];
  if (isObject(value)) return [{ path, text: JSON.stringify(value) }];
  if (value === undefined) return source.optional ? [] : [{ problem: { reason: `it has no ${source.path}` } }];
  return [{ problem: { reason: `${source.path} is neither text nor a mapping` } }];
}

function inConfigMap(object: KubeObject): RawDefinition[] {
  const entries = ["data", "binaryData"].flatMap((field) =>
    Object.entries(asObject(object[field])).map(([key, value]) => ({ field, key, value })),
  );
  const isGzipped = ({ field, key }: (typeof entries)[number]): boolean => field === "binaryData" && /\.gz$/i.test(key);
  const definitions = entries.filter((entry) =>
    hasDataExtension(isGzipped(entry) ? entry.key.slice(0, -3) : entry.key),
  );
  if (entries.length > 0 && definitions.length === 0) {
    const reason = `it is labelled ${LABEL.openapi}, but none of its keys ends in .yaml, .yml or .json`;
    return [{ problem: { reason } }];
  }
  const inflate = inflater();
  return definitions.map((entry) => {
    const { field, key, value } = entry;
    const path = [field, key];
    if (typeof value !== "string") return { key, problem: { reason: "the value is not text" } };
    if (field === "data") return { key, path, text: value };
    try {
      const bytes = Buffer.from(value, "base64");
      return { key, path, text: decodeText(isGzipped(entry) ? inflate(bytes) : bytes) };
    } catch (error) {
      if (error instanceof UnreadableError) return { key, path, problem: error.problem };
      throw error;
    }
  });
}

/** The keys of one object share the size limit, since a few kilobytes can inflate to many megabytes. */
function inflater(): (bytes: Buffer) => Buffer {
  let left: number = LIMITS.characters;
  return (bytes) => {
    try {
      const inflated = gunzipSync(bytes, { maxOutputLength: Math.max(left, 1) });
      left -= inflated.length;
      return inflated;
    } catch (error) {
      if (!(error instanceof RangeError)) throw new UnreadableError(`it is not valid gzip: ${messageOf(error)}`);
      left = 0;
      throw new UnreadableError(
        `the object's gzipped keys inflate to more than the limit of ${LIMITS.characters} bytes`,
      );
    }
  };
}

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
