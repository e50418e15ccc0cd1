import {
  describeObject,
  groupOf,
  isKubeObject,
  keyOf,
  withoutNullMetadata,
  type KubeObject,
} from "../../../shared/kubernetes/objects/object.ts";
import type { Warning } from "../../../shared/api/report.ts";
import { API_VERSION, GROUP, OWN_RESOURCES } from "../../../shared/api/names.ts";
import { DIALECTS } from "../../../shared/openapi/dialects/index.ts";
import type { UserFile } from "./user-file.ts";
import { UnreadableError } from "../../../shared/openapi/document/unreadable.ts";
import { isObject, nestedObjects, sameJson, type JsonObject } from "../../../shared/util/json.ts";
import { checkExpandedSize, parseDocuments } from "../../../shared/openapi/yaml.ts";
import { isTagged } from "../../../shared/openapi/document/yaml-schema.ts";
import { isNamespaced } from "./known-kinds.ts";
import { clip, didYouMean } from "../../../shared/util/text.ts";
import { isInstallable, isPolicy, isSettings } from "../catalog/choose-features.ts";
import type { BareDefinition } from "../../../shared/reading/definition-sources.ts";
import { companionKindOf } from "../../../shared/openapi/definition.ts";

/** Where an object stands: in which text, and under which path from the list of its documents. */
export interface Origin {
  file: string;
  text: string;
  path: PropertyKey[];
  object: KubeObject;
  /** Set if the file names no namespace and none was given, so that `default` is assumed. */
  isNamespaceAssumed?: boolean;
}

export interface Contents {
  objects: KubeObject[];
  /** Bare definitions, and whatever could not be read: it may have been a definition. */
  definitions: BareDefinition[];
  origins: Map<string, Origin>;
  /** The files that were named, and hold no document. */
  empty: string[];
  warnings: Warning[];
}

const DEFINITION_KEYS = ["openapi", "swagger", "paths", "info", "x-kusk", "x-housekeeper"];
const OWN_KINDS = OWN_RESOURCES.map(({ kind }) => kind);
/** A misspelling of one of these kinds is an error. Skipping the object would make it seem to ask for nothing. */
const KINDS_THAT_MATTER = ["API", "ConfigMap", "StaticRoute", ...OWN_KINDS];
const SOURCE_GROUPS = [
  "",
  ...DIALECTS.flatMap(({ sources }) => sources.map(({ resource }) => groupOf(resource.apiVersion))),
];

/** Sorts the documents of the user's files into definitions and manifests. */
export function contentsOf(files: readonly UserFile[], namespace?: string): Contents {
  const contents: Contents = { objects: [], definitions: [], origins: new Map(), empty: [], warnings: [] };
  for (const userFile of files) {
    const { file, warnings = [] } = userFile;
    contents.warnings.push(
      ...warnings.map((message): Warning => ({ subject: { file }, reason: "SkippedFile", message })),
    );
    try {
      if ("problem" in userFile) throw new UnreadableError(userFile.problem);
      addFile(contents, userFile, namespace);
    } catch (error) {
      if (!(error instanceof UnreadableError)) throw error;
      contents.definitions.push({ file, problem: error.problem });
    }
  }
  return contents;
}

function looksLikeDefinition(document: unknown): boolean {
  if (!isObject(document)) return !Array.isArray(document);
  const isPostmanCollection = Array.isArray(document.item) && !("paths" in document);
  if (companionKindOf(document)) return true;
  return !("kind" in document) && !isPostmanCollection && DEFINITION_KEYS.some((key) => key in document);
}

function addFile(contents: Contents, { file, text, named }: UserFile & { text: string }, namespace?: string): void {
  const documents = [...parseDocuments(text, { isDefinition: true, isFile: true }).entries()].filter(
    ([, document]) => document !== null,
  );
  if (named && documents.length === 0) contents.empty.push(file);
  if (documents.every(([, document]) => looksLikeDefinition(document))) {
    contents.definitions.push({ file, text });
    return;
  }
  checkExpandedSize(documents, text);
  const add = (document: unknown, path: PropertyKey[], where: string): void => {
    const refuse = (cause: string): void =>
      void contents.definitions.push({ file, problem: { reason: where + cause } });
    if (looksLikeDefinition(document)) {
      contents.definitions.push({ file, key: where.replace(/: $/, ""), text: JSON.stringify(document) });
    } else if (isList(document)) {
      document.items.forEach((item, index) =>
        add(typedItem(document, item), [...path, "items", index], `${where}item ${index + 1}: `),
      );
    } else if (isKubeObject(document) && nestedObjects(document).some(isTagged)) {
      refuse(`${describeObject(document)} has a YAML tag that Kubernetes does not know`);
    } else if (isKubeObject(document)) {
      const object = withNamespace(withoutNullMetadata(document), namespace);
      const isNamespaceAssumed = !namespace && !document.metadata.namespace && isNamespaced(object) !== false;
      const cause = addObject(contents, { file, text, path, object, isNamespaceAssumed });
      if (cause) refuse(cause);
    } else if (isObject(document) && KINDS_THAT_MATTER.includes(String(document.kind))) {
      refuse(`a ${String(document.kind)} needs apiVersion and metadata.name`);
    } else if (named) {
      refuse(whyUnknown(document));
    } else {
      const message = `${where}passed over: ${whyUnknown(document)}`;
      contents.warnings.push({ subject: { file }, reason: "SkippedFile", message });
    }
  };
  for (const [index, document] of documents)
    add(document, [index], documents.length > 1 ? `document ${index + 1}: ` : "");
}

function whyUnknown(document: unknown): string {
  const lacksKind = isObject(document) && document.apiVersion && document.metadata && !document.kind;
  return `it is neither an OpenAPI definition nor a Kubernetes manifest${lacksKind ? ", since it has no kind" : ""}`;
}

function isList(document: unknown): document is JsonObject & { items: unknown[] } {
  return isObject(document) && String(document.kind).endsWith("List") && Array.isArray(document.items);
}

/** The items of a list straight from the API server do not name their type. */
function typedItem({ apiVersion, kind }: JsonObject, item: unknown): unknown {
  return isObject(item) && kind !== "List" ? { apiVersion, kind: String(kind).replace(/List$/, ""), ...item } : item;
}

/** An object of a kind whose scope is not known stays as it is written. */
function withNamespace(object: KubeObject, given: string | undefined): KubeObject {
  const { namespace: written, ...metadata } = object.metadata;
  const namespace = written || given || (isNamespaced(object) ? "default" : undefined);
  return { ...object, metadata: namespace && isNamespaced(object) !== false ? { ...metadata, namespace } : metadata };
}

/** Returns why the object cannot be used, if it cannot. */
function addObject({ objects, origins }: Contents, origin: Origin): string | undefined {
  const { object } = origin;
  const spelling = object.kind.normalize("NFKC").replace(/\W/g, "").toLowerCase();
  const meant = KINDS_THAT_MATTER.find((kind) => kind !== object.kind && kind.toLowerCase() === spelling);
  const isOurGroup = groupOf(object.apiVersion) === GROUP;
  if (isOurGroup ? !OWN_KINDS.includes(object.kind) : meant && SOURCE_GROUPS.includes(groupOf(object.apiVersion))) {
    return `${object.apiVersion} has no kind "${clip(object.kind, 60)}"${didYouMean(meant ?? object.kind, KINDS_THAT_MATTER)}`;
  }
  if (OWN_KINDS.includes(object.kind) && !isOurGroup) {
    return `${describeObject(object)} must have apiVersion ${API_VERSION}`;
  }
  const earlier = origins.get(keyOf(object));
  if (earlier && sameJson(earlier.object, object)) return undefined;
  if (earlier && isInstallable(object)) return `${describeObject(object)} is also in ${earlier.file}, and differs`;
  origins.set(keyOf(object), earlier ?? origin);
  objects.push(object);
  return undefined;
}

/** A policy means nothing without namespaces, so such files are previewed against the cluster. */
export function holdsOnlyPolicies({ objects, definitions }: Contents): boolean {
  return definitions.length === 0 && objects.some(isPolicy) && objects.every((one) => isPolicy(one) || isSettings(one));
}
