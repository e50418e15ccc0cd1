import * as z from "zod";
import { isKubeObject, keyOf, type KubeObject } from "../kubernetes/objects/object.ts";
import { digest } from "../util/json.ts";

export const SAVED_COPY_DAYS = 30;
export const SAVED_COPY_PREFIX = "housekeeper-saved-";

export const savedCopySchema = z.object({
  version: z.literal(1),
  savedAt: z.iso.datetime(),
  object: z.custom<KubeObject>(isKubeObject),
});

export type SavedCopy = z.infer<typeof savedCopySchema>;

/** Each feature has one such ConfigMap, so that RBAC can list them by name and the functions can write no other. */
export function savedCopiesName(feature: string): string {
  return SAVED_COPY_PREFIX + feature.toLowerCase().replaceAll("/", ".");
}

export function savedCopyKey(object: KubeObject): string {
  const readable = `${object.kind}.${object.metadata.name}`.replace(/[^\w.-]/g, "-").slice(0, 200);
  return `${readable}.${digest(keyOf(object), 8)}.json`;
}
