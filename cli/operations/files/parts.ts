import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, parse, relative, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import {
  identifiersIn,
  locateIn,
  resolved,
  tokenOf,
  type Identifiers,
} from "../../../shared/openapi/document/identifiers.ts";
import { UnreadableError } from "../../../shared/openapi/document/unreadable.ts";
import { isTagged } from "../../../shared/openapi/document/yaml-schema.ts";
import { decodeText, hasDataExtension } from "../../../shared/openapi/text.ts";
import { checkExpandedSize, FILE_LIMITS, parseDocuments } from "../../../shared/openapi/yaml.ts";
import { getOrInsert } from "../../../shared/util/collections.ts";
import { messageOf } from "../../../shared/util/errors.ts";
import { asObject, getIn, nestedObjects, textOf, type JsonObject } from "../../../shared/util/json.ts";
import { clip } from "../../../shared/util/text.ts";

/** A reference that must not be followed is hidden from the library under this key. */
export const HIDDEN = "\0ref";
/** Once every reference is a pointer, these would only change what the pointers are relative to. */
const IDENTIFIERS = ["$id", "$anchor"];
/** How many files beside a definition are looked at for the `$id` or `$self` that a reference names. */
const MAX_SEARCHED = 2_000;

/** A reference that stays as it is, and why. */
export interface Unfollowed {
  message: string;
  isRemote: boolean;
}

export function documentsIn(text: string): unknown[] {
  const documents = parseDocuments(text, { isDefinition: true, isFile: true });
  checkExpandedSize(documents, text);
  return documents.filter((document) => document !== null);
}

/**
 * Reads every file that a definition leads to, and makes each reference a file and a pointer. So the library that joins
 * them opens nothing itself, and needs to know no other sort of reference.
 */
export class PartReader {
  readonly contents = new Map<string, unknown>();
  /** The real paths of the files that it has read. */
  readonly parts = new Set<string>();
  readonly unfollowed: Unfollowed[] = [];
  readonly #boundary: string;
  readonly #file: string;
  readonly #root: JsonObject;
  readonly #identifiers = new Map<string, Identifiers>();
  /** By a file and a pointer: the name under which a discriminator's mapping finds it. */
  readonly #mapped = new Map<string, string>();
  #declared: Map<string, string> | undefined;
  #bytes = 0;

  constructor(boundary: string, file: string, root: JsonObject) {
    [this.#boundary, this.#file, this.#root] = [boundary, file, root];
    this.#add(file, root);
    const mappings: [JsonObject, string, string][] = [];
    for (const [path, content] of this.contents) {
      for (const node of new Set(nestedObjects(content))) {
        const target = typeof node.$ref === "string" ? this.#follow(node.$ref, node, path) : null;
        if (target) node.$ref = target;
        else if (target === undefined) hide(node);
        const mapping = asObject(getIn(node, ["discriminator", "mapping"]));
        for (const [key, value] of Object.entries(mapping)) {
          // Any other value is the name of a schema.
          const isReference = typeof value === "string" && (/[/#]/.test(value) || hasDataExtension(value));
          const mapped = isReference && this.#follow(value, node, path);
          if (mapped) mappings.push([mapping, key, mapped]);
        }
      }
    }
    for (const [mapping, key, target] of mappings) mapping[key] = this.#asComponent(target);
    for (const { bases } of this.#identifiers.values())
      for (const node of bases.keys())
        for (const key of IDENTIFIERS) if (textOf(getIn(node, [key]))) Reflect.deleteProperty(node, key);
  }

  #add(path: string, content: unknown): void {
    this.contents.set(path, content);
    this.#identifiers.set(path, identifiersIn(content, pathToFileURL(path).href));
  }

  /** The reference as a file's URL and a pointer. Undefined if it is not followed. */
  #follow(written: string, holder: JsonObject, from: string): string | undefined {
    const [reference, fileUri] = [written.replaceAll("\\", "/"), pathToFileURL(from).href];
    const byBase = isTagged(holder)
      ? undefined
      : resolved(reference, this.#identifiers.get(from)?.bases.get(holder) ?? fileUri);
    const isLocal = reference.startsWith("#");
    const inPlace = byBase && this.#named(from, byBase);
    if (inPlace ?? isLocal) return inPlace ?? `${fileUri}${reference}`;

    const isRemote = isTagged(holder) || /^([a-z][-+.\w]*:|\/\/)/i.test(reference);
    // Many a file gives itself an address on the web, and still refers to its neighbours by their paths.
    const beside = isRemote ? undefined : resolved(reference, fileUri);
    const path = beside && pathOf(beside.uri);
    const cause = path ? this.#whyNotRead(path) : "it is no file on this disk";
    const declaring = byBase && (cause || byBase.uri !== beside?.uri) ? this.#fileDeclaring(byBase.uri) : undefined;
    const declared = declaring && byBase && this.#named(this.#read(declaring), byBase);
    if (declared) return declared;
    if (path && beside && !cause) return this.#named(this.#read(path), beside) ?? `${beside.uri}#${beside.fragment}`;

    const shown = isRemote ? written.replace(/\/\/[^/]*@|\?.*/g, "") : written;
    this.unfollowed.push({
      message: `the $ref to ${clip(shown, 200)} in ${relative(".", from)} is not followed: ${cause}`,
      isRemote,
    });
    return undefined;
  }

  #named(path: string, { uri, fragment }: { uri: string; fragment: string }): string | undefined {
    const [known, fileUri] = [this.#identifiers.get(path), pathToFileURL(path).href];
    // A file answers to its path, whatever else it calls itself.
    const own = uri === fileUri ? known?.bases.get(asObject(this.contents.get(path))) : undefined;
    const found = known && locateIn(known, { uri: own ?? uri, fragment });
    return found && `${fileUri}#${found.pointer}`;
  }

  /** The file beside the definition, or below it, that gives itself or one of its schemas this URI. */
  #fileDeclaring(uri: string): string | undefined {
    this.#declared ??= new Map(
      [...this.contents.keys(), ...filesUnder(dirname(this.#file))]
        .flatMap((path) => {
          const known = this.#identifiers.get(path) ?? (this.#whyNotRead(path) ? undefined : identifiersOfFile(path));
          return [...(known?.named.keys() ?? [])].map((name) => [name, path] as const);
        })
        .toReversed(),
    );
    return this.#declared.get(uri);
  }

  /** The library moves what references lead to, and would leave a mapping behind. So the mapping names a component. */
  #asComponent(target: string): string {
    const own = `${pathToFileURL(this.#file).href}#`;
    if (target.startsWith(own)) return target.slice(own.length - 1);
    return getOrInsert(this.#mapped, target, () => {
      const components = (this.#root.components = asObject(this.#root.components));
      const isOpen = !components.$ref && !getIn(components, ["schemas", "$ref"]);
      const [holder, field, pointer] = isOpen
        ? [components, "schemas", "#/components/schemas"]
        : [this.#root, "x-schemas", "#/x-schemas"];
      const schemas = (holder[field] = asObject(holder[field]));
      const stem = parse(target.replace(/#$/, "")).name.replace(/[^\w.-]/g, "_");
      let name = Object.keys(schemas).find((one) => getIn(schemas, [one, "$ref"]) === target);
      for (let count = 1; name === undefined; count++)
        name = [count > 1 ? `${stem}${count}` : stem].find((one) => !(one in schemas));
      schemas[name] ??= { $ref: target };
      return `${pointer}/${tokenOf(name)}`;
    });
  }

  #whyNotRead(path: string): string | undefined {
    const isOutside = (one: string): boolean => {
      const fromBoundary = relative(this.#boundary, one);
      return fromBoundary.split(sep)[0] === ".." || isAbsolute(fromBoundary);
    };
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return "there is no such file";
    return isOutside(realpathSync(path)) ? `it leads out of ${this.#boundary}` : undefined;
  }

  #read(path: string): string {
    if (this.contents.has(path)) return path;
    this.#bytes += statSync(path).size;
    if (this.#bytes > FILE_LIMITS.characters)
      throw new UnreadableError(`its files together have more than ${FILE_LIMITS.characters} bytes`);
    try {
      const text = decodeText(readFileSync(path));
      this.#add(path, hasDataExtension(path) ? (documentsIn(text)[0] ?? {}) : text);
      this.parts.add(realpathSync(path));
      return path;
    } catch (error) {
      throw new UnreadableError(`${relative(".", path)}: ${messageOf(error)}`);
    }
  }
}

function hide(node: JsonObject): void {
  node[HIDDEN] = node.$ref;
  Reflect.deleteProperty(node, "$ref");
}

function pathOf(uri: string): string | undefined {
  try {
    return fileURLToPath(uri);
  } catch {
    return undefined;
  }
}

/** Hidden entries and `node_modules` are passed over, and no link to a folder is followed. */
function filesUnder(top: string): string[] {
  const [folders, files] = [[top], new Array<string>()];
  for (const folder of folders) {
    if (files.length + folders.length > MAX_SEARCHED) break;
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
      if (entry.isDirectory()) folders.push(join(folder, entry.name));
      else if (hasDataExtension(entry.name)) files.push(join(folder, entry.name));
    }
  }
  return files.slice(0, MAX_SEARCHED).toSorted();
}

/** A file that nothing refers to may be anything, so one that cannot be read declares nothing. */
function identifiersOfFile(path: string): Identifiers | undefined {
  try {
    const text = statSync(path).size > FILE_LIMITS.characters ? "" : decodeText(readFileSync(path));
    return /\$(id|self)\b/.test(text) ? identifiersIn(documentsIn(text)[0], pathToFileURL(path).href) : undefined;
  } catch {
    return undefined;
  }
}
