import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { FILE_LIMITS } from "../../../shared/openapi/yaml.ts";
import { decodeText, hasDataExtension } from "../../../shared/openapi/text.ts";
import { UnreadableError } from "../../../shared/openapi/document/unreadable.ts";
import { messageOf } from "../../../shared/util/errors.ts";
import { withReferencesFollowed } from "./references.ts";
import type { UserFile } from "./user-file.ts";

/** UTF-16 takes two bytes for a character, and UTF-8 up to three. */
const MAX_BYTES = 3 * FILE_LIMITS.characters;

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file or folder",
  EACCES: "permission to read it is denied",
  ELOOP: "it is a link that leads in a circle",
};

/**
 * Reads files, folders and `-` for standard input. Hidden entries and `node_modules` are passed over. A definition of
 * many files comes back as one.
 */
export async function readUserFiles(paths: readonly string[]): Promise<UserFile[]> {
  const seen = new Set<string>();
  const visit = async (file: string, named: boolean): Promise<UserFile[]> => {
    try {
      if (file === "-") return [{ file: "(standard input)", named, text: decodeText(await buffer(process.stdin)) }];
      const status = await stat(file);
      if (!named && !status.isDirectory() && !(status.isFile() && hasDataExtension(file))) return [];
      // A pipe, as from a shell's process substitution, has no real path.
      const identity = status.isFIFO() ? file : await realpath(file);
      if (seen.has(identity)) return [];
      seen.add(identity);
      if (status.isDirectory()) return await visitFolder(file, named);
      if (status.size > MAX_BYTES)
        throw new UnreadableError(`it has ${status.size} bytes, and the limit is ${FILE_LIMITS.characters} characters`);
      return [{ file, named, text: decodeText(await readFile(file)) }];
    } catch (error) {
      const code = error instanceof Error && "code" in error ? String(error.code) : "";
      const isStrayLink = !named && code === "ENOENT" && !hasDataExtension(file);
      return isStrayLink ? [] : [{ file, named, problem: CAUSES[code] ?? messageOf(error) }];
    }
  };
  const visitFolder = async (folder: string, named: boolean): Promise<UserFile[]> => {
    const before = seen.size;
    const found: UserFile[] = [];
    for (const entry of (await readdir(folder)).toSorted()) {
      if (!entry.startsWith(".") && entry !== "node_modules") found.push(...(await visit(join(folder, entry), false)));
    }
    const isEmpty = named && found.length === 0 && seen.size === before && paths.length === 1;
    return isEmpty ? [{ file: folder, named, problem: "it holds no .yaml, .yml or .json file" }] : found;
  };

  const given = new Map<UserFile, string>();
  for (const path of paths) for (const file of await visit(path, true)) given.set(file, path);
  return withReferencesFollowed(given);
}
