import { asObject, own, textOf } from "../../util/json.ts";

/** Since OpenAPI 3.1, a reference may name a schema by its `$id` or `$anchor`, and since 3.2 a document by its `$self`. */

export interface Located {
  node: unknown;
  /** The JSON Pointer that leads to it from its document's root, as it is written in a URI. */
  pointer: string;
}

export interface Identifiers {
  /** By absolute URI: the document, and each schema with an `$id`. An anchor is that URI, `#` and its name. */
  named: Map<string, Located>;
  /** For each mapping: the URI that a reference in it is relative to. */
  bases: Map<object, string>;
}

/** These hold a user's data, in which a key such as `$id` means nothing. */
const DATA = new Set(["example", "const", "enum", "value", "dataValue"]);
/** The keys under these are names, and no keywords. */
const NAMED = new Set(["properties", "patternProperties", "schemas", "$defs", "definitions", "parameters", "headers"]);

/** `uri` is where the document was found. */
export function identifiersIn(root: unknown, uri: string): Identifiers {
  const found: Identifiers = { named: new Map([[uri, { node: root, pointer: "" }]]), bases: new Map() };
  const visit = (node: unknown, outer: string, pointer: string, holdsNames: boolean): void => {
    // An alias puts one node in many places.
    if (typeof node !== "object" || node === null || found.bases.has(node)) return;
    const { $id, $self, $anchor, $dynamicAnchor } = asObject(node);
    const id = textOf(pointer === "" ? ($self ?? $id) : $id);
    const base = (id && !id.startsWith("#") && resolved(id, outer)?.uri) || outer;
    found.bases.set(node, base);
    const anchors = [$anchor, $dynamicAnchor, id.startsWith("#") && id.slice(1)]
      .filter(textOf)
      .map((name) => `${base}#${textOf(name)}`);
    for (const name of [...(base === outer ? [] : [base]), ...anchors])
      if (!found.named.has(name)) found.named.set(name, { node, pointer });
    for (const [key, child] of Object.entries(node)) {
      const isData = !holdsNames && (DATA.has(key) || (key === "examples" && Array.isArray(child)));
      if (typeof child === "object" && !isData)
        visit(child, base, `${pointer}/${tokenOf(key)}`, !holdsNames && NAMED.has(key));
    }
  };
  visit(root, uri, "", false);
  return found;
}

export function tokenOf(key: string): string {
  return encodeURIComponent(key.toWellFormed().replaceAll("~", "~0").replaceAll("/", "~1"));
}

/** Undefined if it is no URI. */
export function resolved(reference: string, base: string): { uri: string; fragment: string } | undefined {
  const [path = "", ...fragment] = reference.split("#");
  const uri = path ? URL.parse(path, base)?.href : base;
  return uri === undefined ? undefined : { uri, fragment: fragment.join("#") };
}

/** What a reference names within one document. Undefined if that has nothing by this name. */
export function locateIn(
  { named }: Identifiers,
  { uri, fragment }: { uri: string; fragment: string },
): Located | undefined {
  if (fragment && !decoded(fragment).startsWith("/")) return named.get(`${uri}#${decoded(fragment)}`);
  const start = named.get(uri);
  const node = start && atPointer(start.node, fragment);
  return start && node !== undefined ? { node, pointer: start.pointer + fragment } : undefined;
}

export function atPointer(start: unknown, pointer: string): unknown {
  let node = start;
  for (const token of decoded(pointer).split("/").slice(1)) {
    const key = token.replaceAll("~1", "/").replaceAll("~0", "~");
    node = Array.isArray(node) ? node[Number(key)] : own(asObject(node), key);
  }
  return node;
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
