import * as z from "zod";
import { SYSTEM_NAMESPACE } from "./names.ts";
import * as v from "./validation.ts";

const sourceSchema = v.strict({
  apiVersion: v.apiVersion,
  kind: v.kind,
  path: v.fieldPath.describe("The field that holds the definition, as text or as an object."),
  labels: v.stringMap.optional().describe("Read only the objects that have these labels."),
  optional: z.boolean().optional().describe("An object without the field is no problem."),
});

const exclusionSchema = v.strict({
  group: z.string().optional(),
  kind: z.string(),
  namespace: z.string().optional(),
  name: z.string(),
});

export const settingsSchema = v.strict({
  sources: z.array(sourceSchema).default([]).describe("More kinds and fields that hold definitions."),
  excludedSources: z.array(exclusionSchema).default([]).describe("Objects whose definitions do not count."),
  gracePeriod: v.duration.default("15m").describe("How long an unused object stays."),
  maxRemovals: v.count.default(20).describe("With more instances due than this, automatic passes remove none."),
  suspend: z.boolean().default(false).describe("Observe and report only."),
  flagNamespace: v.dnsLabel.default(SYSTEM_NAMESPACE).describe("The one namespace where a FlagService is valid."),
});

export type Settings = z.infer<typeof settingsSchema>;
export type Source = z.infer<typeof sourceSchema>;

export function defaultSettings(): Settings {
  return settingsSchema.parse({});
}
