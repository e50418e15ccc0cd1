import type { KubeObject } from "../kubernetes/objects/object.ts";
import { asObject, mapStrings } from "../util/json.ts";

/** What the manifests of a feature with instances may hold. Any other `${...}` is the manifest's own text. */
export const INSTANCE = "${instance}";
export const DEFINITION = "${definition}";

export const SOURCE_NAME = "${source.name}";
export const SOURCE_NAMESPACE = "${source.namespace}";

export interface Placeholders {
  instance: string;
  "source.name": string;
  "source.namespace": string;
  /** As UTF-8. */
  definition?: Buffer;
}

const PLACEHOLDER = /\$\{(instance|source\.name|source\.namespace|definition)\}/g;

export function hasPlaceholder(value: unknown): boolean {
  return JSON.stringify(value ?? null).search(PLACEHOLDER) >= 0;
}

export function misspeltPlaceholder(value: unknown): string | undefined {
  return /\$\{(?:source|instance|definition)\.\w*\}/.exec(JSON.stringify(value).replace(PLACEHOLDER, ""))?.[0];
}

/** One pass over parsed values: what is filled in is never read again, as YAML or for placeholders. */
export function fillPlaceholders(manifest: KubeObject, { definition, ...names }: Placeholders): KubeObject {
  const filled = mapStrings(manifest, (text) =>
    text.replace(PLACEHOLDER, (whole, name: keyof Placeholders) => (name === "definition" ? whole : names[name])),
  );
  // Decoded only when it is read. A hundred definitions held as strings would take several times their size in heap.
  for (const [key, value] of Object.entries(asObject(filled.data))) {
    if (value === DEFINITION) Object.defineProperty(filled.data, key, { get: () => definition?.toString() });
  }
  return filled;
}
