import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { isObject, nestedObjects, type JsonObject } from "../../../shared/util/json.ts";
import type { UserFile } from "./user-file.ts";
import { UnreadableError } from "../../../shared/openapi/document/unreadable.ts";
import { checkExpandedSize, FILE_LIMITS, parseDocuments } from "../../../shared/openapi/yaml.ts";
import { clip } from "../../../shared/util/text.ts";
import { messageOf } from "../../../shared/util/errors.ts";
import { isTagged } from "../../../shared/openapi/document/yaml-schema.ts";
import { decodeText, hasDataExtension } from "../../../shared/openapi/text.ts";

/** Joins a definition that is kept as many files, by following its relative `$ref`s on disk. */

export interface Bundle {
  definition: JsonObject;
  /** The real paths of the files that went into it. */
  parts: Set<string>;
  /** The references that stay as they are, and why. */
  unfollowed: { message: string; isRemote: boolean }[];
}

const MAY_BE_SPLIT = /\$ref["']?\s*:\s*["']?[^#"'\s]/;
const MAY_BE_DEFINITION = /\b(openapi|swagger)["']?\s*:/;
/** A reference that must not be followed is hidden from the library under this key. */
const HIDDEN = "\0ref";
const MAX_WARNINGS = 5;

/** `files` has, for each file, the path that the user gave and under which it was found. */
export async function withReferencesFollowed(files: ReadonlyMap<UserFile, string>): Promise<UserFile[]> {
  const parts = new Set<string>();
  const joined: UserFile[] = [];
  for (const [userFile, given] of files) {
    const { file, named } = userFile;
    try {
      const bundle =
        "text" in userFile && existsSync(file) ? await bundleDefinition(file, userFile.text, given) : undefined;
      for (const part of bundle?.parts ?? []) parts.add(part);
      const warnings = bundle?.unfollowed
        .filter(({ isRemote }) => !isRemote)
        .slice(0, MAX_WARNINGS)
        .map(({ message }) => message);
      joined.push({ ...userFile, warnings, ...(bundle?.parts.size && { text: JSON.stringify(bundle.definition) }) });
    } catch (error) {
      if (!(error instanceof UnreadableError)) throw error;
      joined.push({ file, named, problem: error.message });
    }
  }
  const isOnlyPart = (userFile: UserFile): boolean =>
    "text" in userFile &&
    parts.size > 0 &&
    existsSync(userFile.file) &&
    parts.has(realpathSync(userFile.file)) &&
    !rootOf(userFile.text);
  return joined.filter((userFile) => !isOnlyPart(userFile));
}

/** The one definition in a text. What else it may be, or why it is unreadable, is for the reader of the text to say. */
function rootOf(text: string): JsonObject | undefined {
  try {
    const documents = MAY_BE_DEFINITION.test(text) ? documentsIn(text) : [];
    const [root] = documents;
    return documents.length === 1 && isObject(root) && (root.openapi ?? root.swagger) && !isObject(root.openapi)
      ? root
      : undefined;
  } catch (error) {
    if (error instanceof UnreadableError) return undefined;
    throw error;
  }
}

function documentsIn(text: string): unknown[] {
  const documents = parseDocuments(text, { isDefinition: true, isFile: true });
  checkExpandedSize(documents, text);
  return documents.filter((document) => document !== null);
}

/** Undefined if the text is no definition, or refers to no other file. */
export async function bundleDefinition(file: string, text: string, given: string): Promise<Bundle | undefined> {
  const root = MAY_BE_SPLIT.test(text) && statSync(file).isFile() ? rootOf(text) : undefined;
  if (!root) return undefined;
  const reader = new PartReader(boundaryOf(given), resolve(file), root);
  const { parts, unfollowed } = reader;
  if (parts.size === 0) return { definition: unhidden(root), parts, unfollowed };

  const { bundle } = await import("@apidevtools/json-schema-ref-parser");
  const pathOfUrl = (url: string): string => (url.startsWith("file:") ? fileURLToPath(url) : decodeURIComponent(url));
  try {
    const definition = await bundle(pathToFileURL(resolve(file)).href, root, {
      resolve: { http: false, file: { order: 1, canRead: true, read: () => "part" } },
      parse: {
        json: false,
        yaml: false,
        text: false,
        binary: false,
        part: {
          order: 1,
          allowEmpty: true,
          canParse: true,
          parse: ({ url }: { url: string }) => reader.contents.get(resolve(pathOfUrl(url))),
        },
      },
    });
    return { definition: unhidden(definition), parts, unfollowed };
  } catch (error) {
    throw new UnreadableError(`its files cannot be joined: ${clip(messageOf(error), 300)}`);
  }
}

function unhidden(definition: object): JsonObject {
  return JSON.parse(JSON.stringify(definition).replaceAll(JSON.stringify(HIDDEN), '"$ref"'));
}

/** The repository that holds the given path, else the given folder, or the given file's. */
function boundaryOf(given: string): string {
  const real = realpathSync(given);
  const folder = statSync(real).isDirectory() ? real : dirname(real);
  for (let above = folder; above !== dirname(above); above = dirname(above)) {
    if (existsSync(join(above, ".git"))) return above;
  }
  return folder;
}

/** Reads every file that a definition leads to, before the library sees any. So the library opens nothing itself. */
class PartReader {
  readonly contents = new Map<string, unknown>();
  readonly parts = new Set<string>();
  readonly unfollowed: Bundle["unfollowed"] = [];
  readonly #boundary: string;
  #bytes = 0;

  constructor(boundary: string, file: string, root: JsonObject) {
    this.#boundary = boundary;
    this.contents.set(file, root);
    for (const [path, content] of this.contents) {
      for (const node of nestedObjects(content)) if (typeof node.$ref === "string") this.#follow(node, node.$ref, path);
    }
  }

  #follow(node: JsonObject, reference: string, from: string): void {
    if (reference.startsWith("#")) return;
    const isRemote = isTagged(node) || /^([a-z][-+.\w]*:|\/\/)/i.test(reference);
    const path = isRemote ? undefined : pathFrom(from, reference);
    const cause = path === undefined ? "it is no file on this disk" : this.#whyNotRead(path);
    if (path !== undefined && !cause) return this.#read(path);
    const shown = isRemote ? reference.replace(/\/\/[^/]*@|\?.*/g, "") : reference;
    this.unfollowed.push({
      message: `the $ref to ${clip(shown, 200)} in ${relative(".", from)} is not followed: ${cause}`,
      isRemote,
    });
    node[HIDDEN] = reference;
    return void Reflect.deleteProperty(node, "$ref");
  }

  #whyNotRead(path: string): string | undefined {
    const isOutside = (one: string): boolean => {
      const fromBoundary = relative(this.#boundary, one);
      return fromBoundary.split(sep)[0] === ".." || isAbsolute(fromBoundary);
    };
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return "there is no such file";
    return isOutside(realpathSync(path)) ? `it leads out of ${this.#boundary}` : undefined;
  }

  #read(path: string): void {
    if (this.contents.has(path)) return;
    this.#bytes += statSync(path).size;
    if (this.#bytes > FILE_LIMITS.characters)
      throw new UnreadableError(`its files together have more than ${FILE_LIMITS.characters} bytes`);
    try {
      const text = decodeText(readFileSync(path));
      this.contents.set(path, hasDataExtension(path) ? (documentsIn(text)[0] ?? {}) : text);
      this.parts.add(realpathSync(path));
    } catch (error) {
      throw new UnreadableError(`${relative(".", path)}: ${messageOf(error)}`);
    }
  }
}

function pathFrom(file: string, reference: string): string | undefined {
  try {
    return fileURLToPath(new URL(reference.replaceAll("\\", "/"), pathToFileURL(file)));
  } catch {
    return undefined;
  }
}
