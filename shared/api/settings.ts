import * as z from "zod";
import * as v from "./validation.ts";
import { SYSTEM_NAMESPACE } from "./names.ts";
import { digest } from "../util/json.ts";
import type { ObjectRef } from "../kubernetes/objects/object.ts";

const sourceSchema = v.strict({
  apiVersion: v.apiVersion,
  kind: v.kind,
  path: v.fieldPath.describe("The field that holds the definition, as text or as an object."),
  labels: v.stringMap.optional().describe("Read only the objects that have these labels."),
  optional: z.boolean().optional().describe("An object without the field is no problem."),
});

const exclusionSchema = v
  .strict({
    group: z.string().optional(),
    kind: z.string().optional(),
    namespace: z.string().optional(),
    name: z.string().optional(),
  })
  .refine(
    (entry) =>
      (entry.kind !== undefined && entry.name !== undefined) || (entry.namespace && Object.keys(entry).length === 1),
    "must have a kind and a name, or only a namespace",
  );

export const settingsSchema = v.strict({
  sources: z.array(sourceSchema).default([]).describe("More kinds and fields that hold definitions."),
  excludedSources: z
    .array(exclusionSchema)
    .default([])
    .describe("Objects whose definitions do not count, and namespaces in which nothing counts."),
  ignoredApiGroups: z
    .array(z.string().regex(/^[a-z0-9][-a-z0-9]*(\.[a-z0-9][-a-z0-9]*)+$/, "must be an API group such as example.com"))
    .optional()
    .describe("API groups that are not searched for callers, such as one whose server is down for good."),
  gracePeriod: v.duration.default("15m").describe("How long an unused object stays."),
  maxRemovals: v.count
    .default(20)
    .describe("With more instances of one group due than this, automatic passes remove none of them."),
  suspend: z.boolean().default(false).describe("Observe and report only."),
  // It has no default, because `install` keeps a fleet's `true` unless the new settings say `false`.
  removalsNeedPermit: z.boolean().optional().describe("Automatic passes remove only what a fleet has permitted."),
  flagNamespace: v.dnsLabel.default(SYSTEM_NAMESPACE).describe("The one namespace where a FlagService is valid."),
});

export type Settings = z.infer<typeof settingsSchema>;
export type Source = z.infer<typeof sourceSchema>;

/** Identifies a source by what it says. It is stored in the memory, so never change it. */
export function sourceId(source: Source): string {
  return digest(source, 12);
}

export function defaultSettings(): Settings {
  return settingsSchema.parse({});
}

/** An entry that names an object excludes its definitions. One with only a namespace also excludes the policies there. */
export function isExcluded({ excludedSources }: Settings, source: ObjectRef, isDefinition = true): boolean {
  return excludedSources.some(({ group = source.group, kind, namespace = "", name }) =>
    name === undefined
      ? namespace === source.namespace
      : isDefinition &&
        group === source.group &&
        kind === source.kind &&
        namespace === source.namespace &&
        name === source.name,
  );
}
