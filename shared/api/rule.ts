import * as z from "zod";
import { apiVersion, kind, path, strict } from "./validation.ts";
import { digest } from "../util/json.ts";

export const SERVICE_ADDRESS = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?\/[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;

const test = {
  path: path
    .optional()
    .describe('Dotted path. ["a.b/c"] quotes a key; * and [*] mean any key or element. Unset is the whole.'),
  equals: z.unknown().optional().describe("The value to find. An object matches as a subset."),
  oneOf: z
    .array(z.unknown())
    .min(1, "must list at least one value")
    .optional()
    .describe("Like equals, with alternatives."),
  unless: z.unknown().optional().describe("A value that does not count. An object matches as a subset."),
  pointsAt: z
    .string()
    .refine((text) => SERVICE_ADDRESS.test(text), "must be a Service, as NAMESPACE/NAME")
    .optional()
    .describe("A Service, as NAMESPACE/NAME, whose address must stand at or below the path."),
};

const condition = {
  ...test,
  where: z.array(strict(test)).optional().describe("More conditions that must hold, with paths from this one's."),
};

const objectRule = strict({
  apiVersion,
  kind,
  plural: z
    .string()
    .refine((text) => /^[a-z][-a-z0-9]*$/.test(text), "must be a plural resource name, such as middlewares")
    .optional()
    .describe("With this, the kind's CRD may be absent although its group is served."),
  ...condition,
  referenceGrant: z
    .boolean()
    .optional()
    .describe("A reference from another namespace works only with a ReferenceGrant."),
});

const ruleSchema = strict({
  operation: strict(condition).optional().describe("Tried on each operation of each definition."),
  document: strict(condition).optional().describe("Tried on the root of each definition."),
  object: objectRule.optional().describe("Tried on each object of a kind."),
}).refine((rule) => Object.keys(rule).length === 1, "must have exactly one of operation, document and object");

export const neededWhenSchema = z.array(ruleSchema).describe("Any one rule is enough to make the feature needed.");
export const unknownWhenSchema = z.array(ruleSchema).describe("A match makes the feature Unknown instead of Unused.");

export type Rule = z.infer<typeof ruleSchema>;

/** Identifies a rule by what it says. It is stored in the memory, so never change it. */
export function ruleId(rule: Rule): string {
  return digest(rule, 12);
}

export type Condition = NonNullable<Rule["document"]>;
