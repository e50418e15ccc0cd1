import { mapStrings } from "../util/json.ts";

/** What the manifests of a per-definition feature may hold. Any other `${...}` is the manifest's own text. */
export const INSTANCE = "${instance}";
export const DEFINITION = "${definition}";

export interface Placeholders {
  instance: string;
  "source.name": string;
  "source.namespace": string;
  definition: string;
}

const PLACEHOLDER = /\$\{(instance|source\.name|source\.namespace|definition)\}/g;

export function hasPlaceholder(value: unknown): boolean {
  return JSON.stringify(value ?? null).search(PLACEHOLDER) >= 0;
}

export function misspeltPlaceholder(value: unknown): string | undefined {
  return /\$\{(?:source|instance|definition)\.\w*\}/.exec(JSON.stringify(value).replace(PLACEHOLDER, ""))?.[0];
}

/** One pass over parsed values: what is filled in is never read again, as YAML or for placeholders. */
export function fillPlaceholders<T>(template: T, values: Placeholders): T {
  return mapStrings(template, (text) => text.replace(PLACEHOLDER, (_, name: keyof Placeholders) => values[name]));
}
