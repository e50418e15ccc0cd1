import { hash } from "node:crypto";

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

export function asArray(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** For a field that anyone may have filled with anything. `String` would throw on `{ toString: 1 }`. */
export function textOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}

export function objectsIn(value: unknown): JsonObject[] {
  return asArray(value).filter(isObject);
}

/** Keys come from users, and `constructor` must not find the prototype's. */
export function own<T>(object: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return object && Object.hasOwn(object, key) ? object[key] : undefined;
}

export function getIn(value: unknown, path: readonly string[]): unknown {
  let current = value;
  for (const key of path) {
    if (!isObject(current)) return undefined;
    current = own(current, key);
  }
  return current;
}

/** A copy with the value at `path` replaced, or removed if it is undefined. */
export function withValue<T extends object>(object: T, path: readonly string[], value: unknown): T {
  const [key, ...rest] = path;
  if (key === undefined || (value === undefined && getIn(object, path) === undefined)) return object;
  const child = rest.length === 0 ? value : withValue(asObject(getIn(object, [key])), rest, value);
  const copy = { ...object, [key]: child };
  if (child === undefined) Reflect.deleteProperty(copy, key);
  return copy;
}

/** Every mapping inside a value, the value included, in the order in which they are written. Any depth is safe. */
export function nestedObjects(value: unknown): JsonObject[] {
  const found: JsonObject[] = [];
  for (const stack = [value]; stack.length > 0;) {
    const node = stack.pop();
    if (typeof node !== "object" || node === null) continue;
    if (isObject(node)) found.push(node);
    for (const child of Object.values(node).toReversed()) if (typeof child === "object") stack.push(child);
  }
  return found;
}

export function isNestedDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((child) => isNestedDeeperThan(levels - 1, child));
}

/** A deep copy as it would be sent: keys whose value is undefined are left out. */
export function jsonClone<T>(value: T): T {
  return JSON.parse(JSON.stringify(value));
}

/** A copy with every string value passed through `change`. Keys stay as they are. */
export function mapStrings<T>(value: T, change: (text: string) => string): T {
  return JSON.parse(JSON.stringify(value), (_key, item: unknown) => (typeof item === "string" ? change(item) : item));
}

function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  if (!isObject(value)) return JSON.stringify(value ?? null);
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return `{${keys
    .toSorted()
    .map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`)
    .join()}}`;
}

export function sameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a))
    return Array.isArray(b) && a.length === b.length && a.every((item, at) => sameJson(item, b[at]));
  if (!isObject(a) || !isObject(b)) return canonical(a) === canonical(b);
  let unmatched = 0;
  for (const key in b) if (b[key] !== undefined) unmatched++;
  for (const key in a) {
    const value = a[key];
    if (value === undefined) continue;
    const other = own(b, key);
    if (other === undefined || !sameJson(value, other)) return false;
    unmatched--;
  }
  return unmatched === 0;
}

/** A digest that does not depend on the order of keys. */
export function digest(value: unknown, length = 32): string {
  return hash("sha256", canonical(value)).slice(0, length);
}

/** A copy in which each object is what `rewrite` gives for it. Where that is nothing, its values are visited in turn. */
export function rewritten(value: unknown, rewrite: (object: object) => object | undefined): unknown {
  if (Array.isArray(value)) return value.map((item) => rewritten(item, rewrite));
  if (typeof value !== "object" || value === null) return value;
  return (
    rewrite(value) ?? Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, rewritten(inner, rewrite)]))
  );
}
