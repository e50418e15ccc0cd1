import { isObject, type JsonObject } from "../util/json.ts";
import { parseDocuments, type EventSelector } from "./yaml.ts";
import { noUsage, type Usage } from "./usage.ts";
import { UnreadableError } from "./unreadable.ts";
import { clip } from "../util/text.ts";
import { readingsOf } from "./references.ts";

export interface Operation {
  /** Such as `POST /orders`. */
  name: string;
  /** The operation, its path item and the root: nearest first. */
  levels: JsonObject[];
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

export function isMethod(key: string): boolean {
  return METHODS.has(key.toLowerCase());
}

/**
 * Each document of a text. One that is not a definition makes the text unreadable, since it may be a damaged
 * definition.
 */
export function readDefinitions(text: string, select?: EventSelector, usage = noUsage()): Definition[] {
  const documents = parseDocuments(text, select, usage).filter((document) => document !== null);
  if (documents.length === 0) throw new UnreadableError("it is empty");
  return documents.map((document, index) =>
    documents.length > 1
      ? within(`document ${index + 1}`, () => readDefinition(document, usage))
      : readDefinition(document, usage),
  );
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
        if (!isObject(reading)) throw new UnreadableError("it must be a mapping");
        return reading;
      }),
    );

  const operations: Operation[] = [];
  for (const [path, node] of mappings("paths", root.paths).flatMap((paths) => Object.entries(paths))) {
    if (path.startsWith("x-")) continue;
    for (const item of mappings(`path ${path}`, node)) {
      const additional = item.additionalOperations ? mappings(`path ${path}`, item.additionalOperations) : [];
      const methods = Object.entries(item).filter(([key]) => isMethod(key));
      for (const [method, operation] of [...methods, ...additional.flatMap((more) => Object.entries(more))]) {
        const name = clip(`${method.toUpperCase()} ${path}`, 200);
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
