import type { KubeObject } from "../objects/object.ts";
import { mapFields, type FieldPicker } from "./takeover.ts";
import { ourFields, type FieldSet } from "./managed-fields.ts";
import { asObject, getIn, withValue } from "../../util/json.ts";

/** An object that came back from a backup has our annotations, but another field manager owns them. */

/** Both are stored names, and so never change. */
export const OWNED_ANNOTATION = "housekeeper.dev/owned";
export const MANIFEST_HASH_ANNOTATION = "housekeeper.dev/manifest-hash";

export function wasAppliedByUs({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[OWNED_ANNOTATION] !== undefined;
}

export function hasSameManifest(...objects: KubeObject[]): boolean {
  return new Set(objects.map(({ metadata }) => metadata.annotations?.[MANIFEST_HASH_ANNOTATION])).size === 1;
}

/** Where a manifest's own content stands, and others seldom add anything. */
const CONTENT = [["spec", "template", "spec"], ["spec", "ports"], ["data"], ["binaryData"]];

/**
 * Picks the fields that the restorer shares with us. If the manifest has changed since the backup, nothing says any
 * more what the old one set, so with `allContent` its containers, ports and data are taken whole.
 */
export function restoredFields(object: KubeObject, allContent: boolean): FieldPicker {
  const shared = (fields: FieldSet, ours: FieldSet): FieldSet | undefined =>
    mapFields(fields, (key, child) => {
      if (!Object.hasOwn(ours, key)) return undefined;
      return Object.keys(child).length > 0 ? shared(child, asObject(ours[key])) : child;
    });
  return (fields) => {
    if (!getIn(fields, ["f:metadata", "f:annotations", `f:${OWNED_ANNOTATION}`])) return undefined;
    const paths = allContent ? CONTENT.map((path) => path.map((key) => `f:${key}`)) : [];
    const picked = shared(fields, ourFields(object) ?? {}) ?? {};
    const all = paths.reduce((whole, path) => withValue(whole, path, getIn(fields, path)), picked);
    return Object.keys(all).length > 0 ? all : undefined;
  };
}
