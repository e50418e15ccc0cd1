import { asArray, asObject, isObject, own } from "../../util/json.ts";
import type { KubeObject } from "../objects/object.ts";
import { fieldOf, hasChildren, isOurEntry, itemFields, ourFields, type FieldSet } from "./managed-fields.ts";

/**
 * Whether someone has taken or removed a field that we applied. Values are not compared: defaults and
 * admission change those, and leave us the field, whereas a person's edit takes it from us.
 */
export function hasDrifted(manifest: KubeObject, live: KubeObject): boolean {
  const { apiVersion: _apiVersion, kind: _kind, metadata, ...body } = manifest;
  const { name: _name, namespace: _namespace, ...labelsAndAnnotations } = metadata;
  const others = (live.metadata.managedFields ?? []).filter((entry) => !isOurEntry(entry));
  return !covers(
    { ...body, metadata: labelsAndAnnotations },
    live,
    ourFields(live),
    others.map(({ fieldsV1 }) => fieldsV1 ?? {}),
  );
}

/** The server records no owner for an empty value, so it cannot show drift. */
function isBlank(value: unknown): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return isObject(value) ? Object.values(value).every(isBlank) : value === null || value === undefined;
}

function covers(wanted: unknown, live: unknown, ours: FieldSet | undefined, others: FieldSet[]): boolean {
  if (isBlank(wanted)) return true;
  if (!ours) return false;
  if (typeof wanted !== "object") return true;

  if (!hasChildren(ours)) {
    // Either we own the value whole, or it is merged by key and we have lost every key.
    if (others.some(hasChildren)) return false;
    if (Array.isArray(wanted)) return asArray(live).length > 0;
    return Object.entries(asObject(wanted)).every(([key, value]) => !value || isBlank(value) || key in asObject(live));
  }
  if (Array.isArray(wanted)) {
    return wanted.every((item) =>
      Object.keys(ours).some((key) => {
        const one = { [key]: ours[key] };
        const liveItem = asArray(live).find((candidate) => itemFields(one, candidate).length > 0);
        const theirs = others.map((fields) => asObject(fields[key]));
        return itemFields(one, item).some((fields) => covers(item, liveItem, fields, theirs));
      }),
    );
  }
  return Object.entries(asObject(wanted)).every(([key, value]) => {
    const theirs = others.map((fields) => fieldOf(fields, key) ?? {});
    return covers(value, own(asObject(live), key), fieldOf(ours, key), theirs);
  });
}
