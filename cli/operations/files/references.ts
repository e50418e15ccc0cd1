import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { isObject, type JsonObject } from "../../../shared/util/json.ts";
import type { UserFile } from "./user-file.ts";
import { UnreadableError } from "../../../shared/openapi/document/unreadable.ts";
import { clip } from "../../../shared/util/text.ts";
import { messageOf } from "../../../shared/util/errors.ts";
import { documentsIn, HIDDEN, PartReader, type Unfollowed } from "./parts.ts";

/** Joins a definition that is kept as many files, by following its relative `$ref`s on disk. */

export interface Bundle {
  definition: JsonObject;
  /** The real paths of the files that went into it. */
  parts: Set<string>;
  /** The references that stay as they are, and why. */
  unfollowed: Unfollowed[];
}

const MAY_BE_SPLIT = /\$ref["']?\s*:\s*["']?[^#"'\s]|\bdiscriminator\b/;
const MAY_BE_DEFINITION = /\b(openapi|swagger)["']?\s*:/;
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

/** Undefined if the text is no definition, or refers to no other file. */
export async function bundleDefinition(file: string, text: string, given: string): Promise<Bundle | undefined> {
  const root = MAY_BE_SPLIT.test(text) && statSync(file).isFile() ? rootOf(text) : undefined;
  if (!root) return undefined;
  const reader = new PartReader(boundaryOf(given), resolve(file), root);
  const { parts, unfollowed } = reader;
  if (parts.size === 0) return { definition: rootOf(text) ?? root, parts, unfollowed };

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
