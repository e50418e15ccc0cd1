import type { Levels } from "./dialects/dialect.ts";
import { digest, isObject, textOf, type JsonObject } from "../util/json.ts";
import { parseDocuments, type ParseOptions } from "./yaml.ts";
import { noUsage, type Usage } from "./usage.ts";
import { UnreadableError } from "./document/unreadable.ts";
import { clip } from "../util/text.ts";
import { readingsOf } from "./document/references.ts";

export interface Operation {
  /** Such as `POST /orders`. */
  name: string;
  levels: Levels;
}

export interface Definition {
  root: JsonObject;
  operations: Operation[];
  /** The names under `x-housekeeper.features`. */
  requested: string[];
}

/** In all the documents of one text. */
export const MAX_OPERATIONS = 50_000;

const METHODS = new Set(["get", "put", "post", "delete", "options", "head", "patch", "trace", "connect", "query"]);

/** Azure lists operations that differ only in their query under the second. */
export const PATHS_KEYS = ["paths", "x-ms-paths"];
const MAPS_OF_OPERATIONS = ["additionalOperations", "x-oai-additionalOperations"];
/** A path item's own fields, and those of an operation, which stand there when its indentation has slipped. */
const NOT_METHODS = new Set(
  "parameters servers summary description responses requestBody callbacks externalDocs security tags".split(" "),
);
const MAX_PATH_LENGTH = 190;

/** Tools add methods that the standard lacks, such as `purge` or `x-amazon-apigateway-any-method`. */
function isOperation(key: string, value: unknown): boolean {
  if (isMethod(key)) return true;
  if (!isObject(value) || !mayHoldOperations(key) || MAPS_OF_OPERATIONS.includes(key)) return false;
  return !key.startsWith("x-") || key.endsWith("any-method") || "responses" in value;
}

export function mayHoldOperations(key: string): boolean {
  return !NOT_METHODS.has(key);
}

export function isMethod(key: string): boolean {
  return METHODS.has(key.toLowerCase());
}

/**
 * Each document of a text. One that is not a definition makes the text unreadable, since it may be a damaged
 * definition.
 */
export function readDefinitions(text: string, options: ParseOptions & { onOverlay?: () => void } = {}): Definition[] {
  const { usage = noUsage() } = options;
  const documents = parseDocuments(text, { ...options, usage, isDefinition: true }).filter(
    (document) => document !== null,
  );
  if (documents.length === 0) throw new UnreadableError("it is empty");
  return documents.flatMap((document, index) => {
    if (companionKindOf(document) === "overlay") options.onOverlay?.();
    if (companionKindOf(document)) return [];
    return documents.length > 1
      ? within(`document ${index + 1}`, () => readDefinition(document, usage))
      : readDefinition(document, usage);
  });
}

/** Documents that teams keep beside their definitions, by the field that has their version. */
export const COMPANIONS = ["arazzo", "asyncapi", "overlay"] as const;

export const OVERLAY_WARNING =
  "passed over: it is an Overlay, which may change what a definition asks for; apply it to that definition first";

export function companionKindOf(root: unknown): (typeof COMPANIONS)[number] | undefined {
  if (!isObject(root) || "openapi" in root || "swagger" in root || "paths" in root) return undefined;
  return COMPANIONS.find((field) => typeof root[field] === "number" || /^\d/.test(textOf(root[field])));
}

function readDefinition(root: unknown, usage: Usage): Definition {
  const version = isObject(root) ? (root.openapi ?? root.swagger) : undefined;
  if (!isObject(root) || (typeof version !== "string" && typeof version !== "number")) {
    throw new UnreadableError(
      'it is not an OpenAPI definition: there is no "openapi" or "swagger" version at its root',
    );
  }
  if (!/^[23](\.|$)/.test(String(version))) {
    throw new UnreadableError(`its version is ${clip(String(version), 20)}; Swagger 2.0 and OpenAPI 3.x can be read`);
  }
  return { root, operations: operationsOf(root, usage), requested: requestedFeatures(root) };
}

function within<T>(place: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof UnreadableError ? new UnreadableError(`${clip(place, 120)}: ${error.message}`) : error;
  }
}

function operationsOf(root: JsonObject, usage: Usage): Operation[] {
  const mappings = (place: string, node: unknown): JsonObject[] =>
    within(place, () =>
      readingsOf(root, node ?? {}).map((reading) => {
        // PHP and Lua write an empty mapping as an empty list.
        if (Array.isArray(reading) && reading.length === 0) return {};
        if (!isObject(reading)) throw new UnreadableError("it must be a mapping");
        return reading;
      }),
    );
  const entriesUnder = (node: JsonObject, keys: string[], place?: string): [string, unknown][] =>
    keys
      .flatMap((key) => ((node[key] ?? null) !== null ? mappings(place ?? key, node[key]) : []))
      .flatMap((map) => Object.entries(map));

  const operations: Operation[] = [];
  for (const [whole, node] of entriesUnder(root, PATHS_KEYS)) {
    if (whole.startsWith("x-")) continue;
    // The digest keeps two long paths with one beginning apart.
    const path =
      whole.length > MAX_PATH_LENGTH ? `${clip(whole, MAX_PATH_LENGTH - 9)} ${digest(whole, 8)}` : whole.toWellFormed();
    for (const item of mappings(`path ${path}`, node)) {
      const methods = Object.entries(item).filter(([key, value]) => isOperation(key, value));
      for (const [method, operation] of [...methods, ...entriesUnder(item, MAPS_OF_OPERATIONS, `path ${path}`)]) {
        const name = `${method.endsWith("any-method") ? "ANY" : clip(method, 40).toUpperCase()} ${path}`;
        for (const reading of mappings(name, operation)) {
          if (++usage.operations > MAX_OPERATIONS)
            throw new UnreadableError(`it has more than ${MAX_OPERATIONS} operations`);
          operations.push({ name, levels: [reading, item, root] });
        }
      }
    }
  }
  return operations;
}

/** A slip here would read as "asks for nothing", so anything but the exact form is refused. */
function requestedFeatures(root: JsonObject): string[] {
  const extension = root["x-housekeeper"] ?? {};
  const names: unknown = isObject(extension) && (extension.features ?? []);
  const exact = isObject(extension) && Object.keys(extension).every((key) => key === "features");
  if (exact && Array.isArray(names) && names.every((name) => typeof name === "string")) return [...new Set(names)];
  throw new UnreadableError("x-housekeeper must have the form { features: [name, ...] }");
}
