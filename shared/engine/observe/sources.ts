import { LABEL } from "../../api/names.ts";
import type { Settings, Source } from "../../api/settings.ts";
import type { KubeObject, ObjectRef } from "../../kubernetes/objects/object.ts";
import { CONFIG_MAPS, type ObjectType, type Resource } from "../../kubernetes/objects/resources.ts";
import { decodeText, hasDataExtension, Unreadable } from "../../openapi/text.ts";
import { parseFieldPath } from "../../util/field-path.ts";
import { asObject, getIn, isObject } from "../../util/json.ts";

/** A definition's text as an object holds it, or why there is none. */
export type RawDefinition = { key?: string } & ({ text: string } | { problem: string });

export interface DefinitionSource {
  type: ObjectType | Resource;
  labels?: Record<string, string>;
  definitionsIn(object: KubeObject): RawDefinition[];
}

export const KUSK_APIS: Resource = {
  apiVersion: "gateway.kusk.io/v1alpha1",
  kind: "API",
  plural: "apis",
  namespaced: true,
};

export function definitionSources(settings: Settings): DefinitionSource[] {
  return [
    { type: KUSK_APIS, definitionsIn: (object) => inField(object, { path: "spec.spec" }) },
    { type: CONFIG_MAPS, labels: { [LABEL.openapi]: "true" }, definitionsIn: inConfigMap },
    ...settings.sources.map((source) => ({
      type: { apiVersion: source.apiVersion, kind: source.kind },
      labels: source.labels,
      definitionsIn: (object: KubeObject) => inField(object, source).map((held) => ({ ...held, key: source.path })),
    })),
  ];
}

export function isExcluded({ excludedSources }: Settings, source: ObjectRef): boolean {
  return excludedSources.some(
    ({ group = source.group, kind, namespace = "", name }) =>
      group === source.group && kind === source.kind && namespace === source.namespace && name === source.name,
  );
}

function inField(object: KubeObject, { path, optional }: Pick<Source, "path" | "optional">): RawDefinition[] {
  const value = getIn(object, parseFieldPath(path) ?? []) ?? undefined;
  if (typeof value === "string") return [{ text: value }];
  if (isObject(value)) return [{ text: JSON.stringify(value) }];
  if (value === undefined) return optional ? [] : [{ problem: `it has no ${path}` }];
  return [{ problem: `${path} is neither text nor a mapping` }];
}

function inConfigMap(object: KubeObject): RawDefinition[] {
  const entries = [
    ...Object.entries(asObject(object.data)).map(([key, value]) => ({ key, value, binary: false })),
    ...Object.entries(asObject(object.binaryData)).map(([key, value]) => ({ key, value, binary: true })),
  ];
  const definitions = entries.filter(({ key }) => hasDataExtension(key));
  if (entries.length > 0 && definitions.length === 0) {
    return [{ problem: `it is labelled ${LABEL.openapi}, but none of its keys ends in .yaml, .yml or .json` }];
  }
  return definitions.map(({ key, value, binary }) => {
    if (typeof value !== "string") return { key, problem: "the value is not text" };
    try {
      return { key, text: binary ? decodeText(Buffer.from(value, "base64")) : value };
    } catch (error) {
      if (error instanceof Unreadable) return { key, problem: error.message };
      throw error;
    }
  });
}
