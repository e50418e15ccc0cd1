import { addresses, FIELD_MANAGER, isOurEntry, ourFields, unite, type FieldSet } from "./managed-fields.ts";
import type { KubeObject, ManagedFieldsEntry } from "../objects/object.ts";
import { asArray, asObject, getIn, isObject, own } from "../../util/json.ts";

/** Picks from another manager's fields those that are to become ours. */
export type FieldPicker = (fields: FieldSet, entry: ManagedFieldsEntry) => FieldSet | undefined;

/**
 * The object's `managedFields` with the picked fields moved to us, so that our next apply can remove them.
 * `unowned` are fields that no manager has. Undefined if there is nothing to take.
 */
export function withFieldsTakenOver(
  live: KubeObject,
  pick: FieldPicker,
  unowned: readonly FieldSet[] = [],
): ManagedFieldsEntry[] | undefined {
  const taken = [...unowned];
  const others = (live.metadata.managedFields ?? [])
    .filter((entry) => !isOurEntry(entry))
    .flatMap((entry) => {
      const picked = entry.subresource ? undefined : pick(entry.fieldsV1 ?? {}, entry);
      if (!picked) return entry;
      taken.push(picked);
      const fieldsV1 = subtract(entry.fieldsV1 ?? {}, picked);
      return fieldsV1 ? { ...entry, fieldsV1 } : [];
    });
  if (taken.length === 0) return undefined;
  const fieldsV1 = taken.reduce(unite, ourFields(live) ?? {});
  return [
    ...others,
    { manager: FIELD_MANAGER, operation: "Apply", apiVersion: live.apiVersion, fieldsType: "FieldsV1", fieldsV1 },
  ];
}

/** Maps a node's children, and prunes what comes out empty. */
export function mapFields(
  fields: FieldSet,
  map: (key: string, child: FieldSet) => FieldSet | undefined,
): FieldSet | undefined {
  const entries = Object.entries(fields).map(([key, child]) => [key, map(key, asObject(child))] as const);
  const kept = entries.filter(([, child]) => child);
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

function subtract(fields: FieldSet, picked: FieldSet): FieldSet | undefined {
  return mapFields(fields, (key, child) => (key in picked ? subtract(child, asObject(picked[key])) : child));
}

/**
 * Fields where merging a person's edit with our manifest can be invalid: two ports of one name, two handlers in a
 * probe.
 */
const EXCLUSIVE = [
  "ports",
  "env",
  "volumes",
  "livenessProbe",
  "readinessProbe",
  "startupProbe",
  "strategy",
  "updateStrategy",
];

/** Picks the hand edits that made the server refuse our apply, given the fields that it blamed. */
export function clashingFields(manifest: KubeObject, live: KubeObject, blamed: readonly string[]): FieldPicker {
  const units = EXCLUSIVE.filter((unit) => blamed.some((field) => field.split(/[.[]/).includes(unit)));
  const counterpart = (key: string, wanted: unknown, actual: unknown): [unknown, unknown] => {
    if (key.startsWith("f:")) return [own(asObject(wanted), key.slice(2)), own(asObject(actual), key.slice(2))];
    const item = asArray(actual).find((candidate) => addresses(key, candidate));
    return [isObject(item) ? asArray(wanted).find((one) => isObject(one) && one.name === item.name) : undefined, item];
  };
  const walk = (fields: FieldSet, wanted: unknown, actual: unknown, inUnit: boolean): FieldSet | undefined =>
    mapFields(fields, (key, child) => {
      const [ours, theirs] = counterpart(key, wanted, actual);
      if (ours === undefined) return undefined;
      const isUnit = inUnit || units.includes(key.slice(2));
      return isUnit && !Array.isArray(ours) ? child : walk(child, ours, theirs, isUnit);
    });
  return (fields) => walk(fields, manifest, live, false);
}

/**
 * The blamed fields that the server filled in by default and the manifest does not set. A Deployment's `rollingUpdate`
 * is one: it is invalid beside `type: Recreate`, and an apply leaves it in place because nobody owns it.
 */
export function staleDefaults(manifest: KubeObject, live: KubeObject, blamed: readonly string[]): FieldSet[] {
  const fieldsOf = (value: unknown): FieldSet =>
    isObject(value)
      ? { ".": {}, ...Object.fromEntries(Object.entries(value).map(([key, child]) => [`f:${key}`, fieldsOf(child)])) }
      : {};
  const isOwned = (path: string[]): boolean =>
    live.metadata.managedFields?.some(({ fieldsV1 }) =>
      getIn(
        fieldsV1,
        path.map((key) => `f:${key}`),
      ),
    ) ?? false;
  return blamed
    .map((field) => field.split("."))
    .filter((path) => getIn(manifest, path) === undefined && getIn(live, path) !== undefined && !isOwned(path))
    .map((path) => path.reduceRight((child, key) => ({ [`f:${key}`]: child }), fieldsOf(getIn(live, path))));
}
